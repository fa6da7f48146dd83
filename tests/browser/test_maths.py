"""Maths and right-to-left text as a browser lays them out, in the app and in the exported page."""

from playwright.sync_api import expect

WIDE = " + ".join(f"a_{{{number}}}" for number in range(40))
ANSWER = rf"""Half is $\frac{{1}}{{2}}$, for $5 or $10, and \(\text{{<b>x</b>}}\) is text.

\[
{WIDE}
\]

Inline too: ${WIDE}$

אני לומד Python היום.

- [x] END"""


def check(page):
    formulas = page.locator(".v-prose math")
    expect(formulas).to_have_count(4)
    above, below = (digit.bounding_box() for digit in formulas.locator("mfrac > mn").all())
    assert above["y"] + above["height"] <= below["y"]
    expect(formulas.locator("mtext")).to_have_text("<b>x</b>")
    expect(page.locator(".v-prose p").first).to_contain_text("for $5 or $10")
    for wide in page.locator(".v-maths").all()[2:]:
        assert wide.evaluate("box => box.scrollWidth > 800 && box.getBoundingClientRect().right <= innerWidth")
    expect(page.locator(".v-prose p", has_text="Python")).to_have_css("direction", "rtl")
    expect(page.locator(".v-prose input")).to_be_checked()


def test_maths_is_typeset_when_streamed_reloaded_and_exported_and_fits_a_phone(model, app, visit, tmp_path):
    tab = visit(app.url, viewport={"width": 390, "height": 800})
    tab.ask(model.play({"text": [ANSWER[at : at + 9] for at in range(0, len(ANSWER), 9)], "rate": 100}), "END")
    check(tab)
    tab.reload()
    check(tab)
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.click("Export")
    (tmp_path / "chat.html").write_bytes(tab.download("Web page"))
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto((tmp_path / "chat.html").as_uri())
    check(tab)
