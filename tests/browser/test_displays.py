"""Charts, downloads and right-to-left text, as Chromium draws them in the page and in an export."""

import json
from contextlib import ExitStack
from itertools import combinations
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.browser import hard_displays
from tests.browser.conftest import start_app
from tests.browser.hard_displays import ARABIC, AWKWARD, CHARTS
from tests.scripted.model import call
from vitrina.ui.render.charts.looks import COLOURS

# Each line of text in a picture, without the space that a font leaves above and below its letters.
MEASURE = """svg => {
  const box = element => element.getBoundingClientRect().toJSON();
  const lines = [...svg.querySelectorAll("text:not(:has(tspan)), tspan")].filter(line => line.textContent.trim());
  return { frame: box(svg), lines: lines.map(line => {
    const { a, b } = line.getScreenCTM(), found = box(line), scale = Math.hypot(a, b);
    const size = parseFloat(getComputedStyle(line).fontSize) * scale;
    const [start, end] = Math.abs(b) > Math.abs(a) ? ["left", "right"] : ["top", "bottom"];
    const middle = (found[start] + found[end]) / 2;
    return { ...found, [start]: middle - size / 2, [end]: middle + size / 2, size, text: line.textContent };
  }) };
}"""
RESIZED = """width => [...document.querySelectorAll(".stEChartsChart")].every(chart => {
  const drawn = chart.querySelector("svg")?.getBoundingClientRect();
  if (!drawn || drawn.width > width) return false;
  return Math.abs(drawn.width - chart.clientWidth) + Math.abs(drawn.height - chart.clientHeight) < 3;
})"""
# Whether the last character of an element's text is drawn to the left of its first.
RUNS_LEFTWARDS = """element => {
  const text = element.firstChild, left = at => {
    const range = new Range();
    range.setStart(text, at);
    range.setEnd(text, at + 1);
    return range.getBoundingClientRect().left;
  };
  return left(text.length - 1) < left(0);
}"""
SAMPLED = {"one point", "ten lines", "named line", "long line", "daily bars", "scatter"}  # not every x is written out


@pytest.fixture(scope="module")
def shared_app(chromium, model_server, tmp_path_factory):
    environment = model_server.environment | {"VITRINA_TOOL_FILES": hard_displays.__file__}
    with ExitStack() as stack:
        yield start_app(stack, tmp_path_factory.mktemp("displays"), environment)


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    return across > 0 and min(one["bottom"], other["bottom"]) > max(one["top"], other["top"])


def check_labels(pictures):
    expect(pictures).to_have_count(len(CHARTS))
    frames = []
    for (name, chart), picture in zip(CHARTS.items(), pictures.all(), strict=True):
        measured = picture.evaluate(MEASURE)
        frame, lines = measured["frame"], measured["lines"]
        frames.append(frame)
        drawn = "".join("".join(line["text"].split()) for line in lines)
        wanted = [chart.title, chart.x_label, *chart.series, *([] if name in SAMPLED else chart.x)]
        assert not [text for text in wanted if "".join(text.split()) not in drawn], name
        for line in lines:
            assert frame["left"] - 1 <= line["left"] and line["right"] <= frame["right"] + 1, (name, line)
            assert frame["top"] - 1 <= line["top"] and line["bottom"] <= frame["bottom"] + 1, (name, line)
            assert line["size"] >= 11, (name, line)
        assert not [(one["text"], other["text"]) for one, other in combinations(lines, 2) if overlap(one, other)], name
    assert not any(overlap(*pair) for pair in combinations(frames, 2))


def test_every_label_of_a_chart_is_drawn_inside_it_and_clear_of_the_others(model, tab, tmp_path):
    tab.ask(model.play({"calls": [call("hard_charts")]}, "Finished."), "Finished.")
    tab.sidebar.get_by_role("button", name="Rename, export or delete").click()
    (tmp_path / "chat.html").write_bytes(tab.download("Web page"))
    tab.keyboard.press("Escape")
    export = tab.context.new_page()
    export.goto((tmp_path / "chat.html").as_uri())
    for width in (1280, 390):
        for page in (tab, export):
            page.set_viewport_size({"width": width, "height": 720})
        check_labels(export.locator("svg:visible"))
        tab.wait_for_function(RESIZED, arg=width)
        tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        check_labels(tab.get_by_test_id("stEChartsChart").locator("svg"))

    months = tab.get_by_test_id("stEChartsChart").nth(list(CHARTS).index("months"))
    marks = months.locator(f'path[fill="{COLOURS[0]}"]')
    expect(marks).to_have_count(12 + 1)  # the bars, and the sample in the legend
    months.hover()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download as SVG").nth(list(CHARTS).index("months")).click()
    assert "2025" in "".join(ElementTree.parse(download.value.path()).getroot().itertext())
    months.locator("svg").get_by_text("2025").click(force=True)
    expect(marks).to_have_count(0)


def test_a_download_and_a_copy_give_the_same_bytes(model, tab):
    answer = "Finished. 100% 🙂\r\nEnd."
    tab.ask(model.play({"calls": [call("awkward_text")]}, answer), "Finished.")

    def copied(button):
        tab.evaluate("navigator.clipboard.writeText('nothing')")
        button.dispatch_event("click")
        return json.loads(tab.evaluate("navigator.clipboard.readText().then(JSON.stringify)"))

    for name, text in AWKWARD.items():
        with tab.expect_download() as download:
            tab.click(f"Download {name}")
        assert (download.value.suggested_filename, download.value.path().read_bytes()) == (name, text.encode())
    in_each_language = [text for text in AWKWARD.values() for _ in range(3)]
    assert [copied(button) for button in tab.locator(".v-code > .v-button").all()] == in_each_language
    assert copied(tab.footers.get_by_role("button", name="Copy")) == answer


def test_right_to_left_text_reads_in_its_own_direction(model, tab):
    play = model.play({"calls": [call("right_to_left"), call("echo", text=ARABIC)]}, "Finished.")
    tab.ask(f"{ARABIC}\n{play}", "Finished.")
    expect(tab.locator(".v-question .v-text")).to_have_css("direction", "rtl")
    for place in (".v-figure span", ".v-figure small", ".v-note", "th", "td", ".v-row > span", ".v-result"):
        texts = tab.main.locator(place).filter(has_text=ARABIC).all()
        # The exclamation mark ends the text. Left to right, it would be drawn at the right.
        assert texts and all(text.evaluate(RUNS_LEFTWARDS) for text in texts), place
    for place in (".v-figure strong", "td.v-number"):
        assert not tab.main.locator(place).evaluate(RUNS_LEFTWARDS), "-5 must not turn into 5-"
    assert [table.evaluate("table => getComputedStyle(table).direction") for table in tab.locator("table").all()] == [
        "rtl",
        "ltr",
    ]
