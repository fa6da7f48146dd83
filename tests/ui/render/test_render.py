import csv
import io
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from vitrina import Chart, Code, Figure, File, Link, Links, Table
from vitrina.agent import prices
from vitrina.agent.errors import Refused
from vitrina.agent.problems import problem
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.storage.transfer import export_chat, import_chat
from vitrina.agent.transcript import (
    Attachment,
    Call,
    Halt,
    Reply,
    Result,
    Setup,
    Text,
    Thought,
    ToolSpec,
    Usage,
    User,
    turns,
)
from vitrina.ui.render import charts, displays, export, inspection, markdown
from vitrina.ui.render.text import for_terminal

SAMPLE = (Path(__file__).parents[2] / "saved" / "format-1.json").read_bytes()
LINES = [
    "",
    "",
    "Text " * 60,
    "- item",
    "  more",
    "1. one",
    "2. two",
    "```",
    "    code",
    "| a | b |",
    "|---|---|",
    "> q",
    "# H",
    "===",
    "[r]",
    "[r]: https://a.example",
]


def without_seams(segments):
    return re.sub(r'<div class="v-prose">|</div>|\n', "", "".join(segments))


@given(st.lists(st.sampled_from(LINES), max_size=40), st.integers(1, 50), st.sampled_from(["\n", "\r\n"]))
def test_text_that_streams_in_any_chunks_ends_up_as_if_rendered_whole(lines, size, newline):
    text, prose = newline.join(lines), markdown.Prose()
    for end in range(0, len(text), size):
        prose.segments(text[:end], finished=False)
    assert without_seams(prose.segments(text, finished=True)) == without_seams([markdown.render(text)])


def test_what_has_settled_in_a_long_answer_is_not_rendered_again():
    text, prose = "A paragraph of a few words.\n\n" * 200, markdown.Prose()
    early = prose.segments(text[:2000], finished=False)
    late = prose.segments(text, finished=False)
    assert late[0] is early[0] and len(late[-1]) < 200


@pytest.mark.parametrize(
    ("opening", "line"),
    [("Intro.\n\n| a | b |\n|---|---|\n", "| w{} | x |\n"), ("```py\n", "w{} = 1\n\n"), ("", "- w{}\n  - y\n")],
)
def test_one_long_block_streams_in_small_pieces_that_miss_and_repeat_nothing(opening, line):
    text, prose = opening + "".join(map(line.format, range(150))), markdown.Prose()
    for end in range(1, len(text), 37):
        segments = prose.segments(text[:end], finished=False)
        assert re.findall(r"w\d+", "".join(segments)) == re.findall(r"w\d+", text[:end]) and len(segments[-1]) < 2500
    assert prose.segments(text, finished=True) == [markdown.render(text)]


def hostile_chat(text):
    shown = (
        Figure(text, text, text),
        Table([text], [[text]], text),
        Chart("bar", [text], {text: [1]}, text, text, text),
        Code(text, text),
        Links([Link(text, text, text), Link(text, "https://a.example/" + text)]),
        File(text, text),
    )
    parts = Thought(text), Text(text), Call("id", text, json.dumps({text: text, "sql": text}), True)
    return [
        User(text, (Attachment(text, text),)),
        Setup(f"openai:{text}", text, (ToolSpec(text, text, {}),), 1, 1),
        Reply(f"openai:{text}", parts, lesson=text),
        Result("id", "done", text, shown),
        Halt("fault", problem("other", text=text)),
    ]


HOSTILE = [
    "<img src=x onerror=y>",
    '"><script>x</script>',
    "![a](http://a.example/x)",
    "javascript:x",
    "[a](javascript:x)",
    "```\n<img src=x>",
    "| a | b |\n|---|---|\n| `x | <img src=x> ` |",
    "' onclick='x",
    '" onclick="x',
    "![a][b]\n\n[b]: http://a.example",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text_in_every_view_and_export(text):
    entries = hostile_chat(text)
    (turn,) = turns(entries)
    (step,) = exchanges(entries, turn)
    pages = [
        export.as_html(text, entries),
        MarkdownIt("commonmark").enable("table").render(export.as_markdown(entries)),
    ]
    pages += [inspection.timeline(turn), inspection.readable_request(step, None), inspection.json_request(step, None)]
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    for page in pages:
        parser.feed(page)
    assert not {tag for tag, _ in found} & {"img", "script"}
    assert not [name for _, attributes in found for name in attributes if name.startswith("on")]
    assert all(attributes["href"].startswith("http") for _, attributes in found if "href" in attributes)


def test_a_table_download_holds_no_formula_and_keeps_its_numbers():
    table = Table(["=A1"], [["=1+1"], [" @SUM(A1)"], ["-2+3"], [-5], ["-5.5"], ["a\n=b"], [None]])
    rows = list(csv.reader(io.StringIO(displays.as_csv(table).removeprefix("\ufeff"))))
    assert [row[0] for row in rows] == ["'=A1", "'=1+1", "' @SUM(A1)", "'-2+3", "-5", "-5.5", "a\n=b", ""]


def test_a_terminal_gets_no_control_sequences():
    assert for_terminal("a\x1b[2Jb\rc\r\nd\te") == "a\\x1b[2Jb\\rc\nd\te"


@given(
    st.sampled_from(["line", "bar", "scatter"]),
    st.lists(st.sampled_from([1, 2.5, "2027-01-01", "2027-13-45", "a", None, True]), max_size=4),
    st.lists(st.sampled_from([None, 0.0, -3.0, 1e12]), max_size=4),
)
def test_any_chart_can_be_drawn(style, x, values):
    chart = Chart(style, x, {"s": values})
    json.dumps(charts.echarts_option(chart), allow_nan=False)
    assert not re.search("nan|inf", charts.svg(chart))


def test_token_parts_add_up_to_what_the_provider_reported():
    entries = import_chat(SAMPLE).history.entries
    for step, total in zip(exchanges(entries, turns(entries)[0]), (100, 200), strict=True):
        parts, tools = step.tokens()
        assert sum(parts.values()) == total and sum(tools.values()) == parts["Tool definitions"]


def test_cost_counts_cached_tokens_at_their_price_and_is_blank_when_unknown():
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(100_000, 10_000)) == pytest.approx(0.3)
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(100_000, 10_000, cache_read=90_000)) < 0.15
    assert prices.cost("bedrock:global.anthropic.claude-sonnet-5-6", Usage(1000)) > 0
    assert prices.cost("openai:unheard-of", Usage(1000)) is prices.cost("compatible:x", Usage(1000)) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda entries: entries.clear(), "empty"),
        (lambda entries: entries.pop(0), "out of order"),
        (lambda entries: entries.pop(1), "out of order"),
        (lambda entries: entries.pop(5), "out of order"),
        (lambda entries: entries.insert(5, entries[5]), "out of order"),
        (lambda entries: entries[0].update(text=" ", attachments=[]), "entry 0"),
        (lambda entries: entries[2]["parts"][2].update(id="call.a:b"), "entry 2"),
        (lambda entries: entries[2].update(left_out=1), "out of order"),
        (lambda entries: entries[2].update(at=float("inf")), "damaged at"),
        (lambda entries: entries[0].update(text=None), r"entries\.0\.user\.text"),
        (lambda entries: entries[0]["attachments"][0]["image"].update(media_type="image/svg+xml"), "media_type"),
    ],
)
def test_a_damaged_export_is_refused_with_its_place(change, words):
    document = json.loads(export_chat(import_chat(SAMPLE)))
    change(document["entries"])
    with pytest.raises(Refused, match=words):
        import_chat(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"[" * 100_000, "not valid JSON"), (b"[]", "not a chat"), (b" " * 20_000_001, "20 MB")],
    ids=range(3),
)
def test_what_is_no_export_is_refused(data, words):
    with pytest.raises(Refused, match=words):
        import_chat(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_survives_a_round_trip_and_being_saved_again(encoding):
    state = import_chat(SAMPLE)
    assert import_chat(export_chat(state).replace("\n", "\r\n").encode(encoding)) == state


def test_odd_figures_in_an_imported_chat_leave_the_cost_blank():
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(1), at=1e18) is None
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(-1, cache_read=9)) is None


def test_the_timeline_leaves_out_waits_for_the_person():
    call = Call("id", "f", whole=True)
    (turn,) = turns([User("Hi"), Reply("m", (call,), at=100, seconds=1), Result("id", "done", "", at=700, seconds=3)])
    assert re.findall(r"left:(.*?);width:(.*?)\"", inspection.timeline(turn)) == [
        ("0.00%", "25.00%"),
        ("25.00%", "75.00%"),
    ]
