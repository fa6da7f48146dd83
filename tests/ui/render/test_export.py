import pytest
from bs4 import BeautifulSoup

from vitrina.agent.continuation import join
from vitrina.agent.transcript import Call, Decision, Nested, Reply, Result, Setup, Text, ToolSpec, User
from vitrina.ui.render import export


def chat(text):
    return [User("Hi"), Reply("openai:m", (Text(text),))]


@pytest.mark.parametrize(
    "text",
    [
        "Here is the data: **5** rows. In JavaScript: use `<img>`.",
        "So $a<b$, $x_1$ and\n\n$$\n\\frac{1}{2}\n$$",
        "```python\nif rows[0]:\n    print('<b>')\n```",
        "| a |\n|---|\n| b<br>c |\n\n[A link](https://a.example)",
    ],
)
def test_a_harmless_answer_is_exported_as_it_was_written(text):
    assert f"## Agent\n\n{text}\n\n" in export.as_markdown(chat(text))


@pytest.mark.parametrize(
    ("text", "exported"),
    [
        ("**A** List<T>, `<b>` and $x_1$\n```\n<i>\n```", "**A** List\\<T>, `<b>` and $x_1$\n```\n<i>\n```"),
        ("![a](https://a.example) [b](data:x)", "!\\[a](https://a.example) [b]\\(data:x)"),
        ("$$a <b c> d$$", "$$a < b c> d$$"),
        ("[1]: https://a.example", "[1]\\: https://a.example"),
        ("Cut off:\n````py\nx =", "Cut off:\n````py\nx =\n````"),
        (r"$\href{javascript:x}{a}$", "```text\n$\\href{javascript:x}{a}$\n```"),
    ],
)
def test_only_what_a_viewer_would_act_on_is_changed(text, exported):
    assert f"## Agent\n\n{exported}\n\n" in export.as_markdown(chat(text))


def test_the_markdown_has_the_chats_title():
    assert export.as_markdown(chat("A"), "Is 2*3 <b>\nsix?").startswith("# Is 2\\*3 \\<b> six?\n\n")


def test_each_reply_is_labelled_as_on_the_page():
    scripted = Reply("tour:weather", (Text("Looking."), Call("id", "look", "{}", True)), lesson="A call.")
    entries = [User("Hi"), scripted, Decision("id", '{"a": 1}'), Result("id", "done", "Found."), chat("Real.")[1]]
    first, second = (
        label.text for label in BeautifulSoup(export.as_html("", entries), "html.parser").select(".v-scripted")
    )
    exported = export.as_markdown(entries)
    places = [exported.index(text) for text in (first, "A call.", "Looking.", '{"a": 1}', "Found.", second, "Real.")]
    assert places == sorted(places)


def test_a_formula_that_was_cut_off_and_started_again_is_exported_once():
    whole = join("So:\n$$\na + b =\nc +", "$$\na + b =\nc + d\n$$")
    assert whole == "So:\n$$\na + b =\nc + d\n$$" and export.as_html("", chat(whole)).count("<math") == 1


@pytest.mark.parametrize(
    ("text", "exported"),
    [
        (r"So \( a^2 \) and \[ b_{1} \]", "So $a^2$ and $$ b_{1} $$"),
        ("|a|b|\n|-|-|\n|$P(A|B)$|`x|y`|", "|a|b|\n|-|-|\n|$P(A\\|B)$|`x\\|y`|"),
        (r"Open C:\Users\_me\*.txt, or `C:\_a`", r"Open C:\Users\\_me\\*.txt, or `C:\_a`"),
    ],
)
def test_what_only_our_parser_forgives_is_exported_in_its_usual_form(text, exported):
    assert f"## Agent\n\n{exported}\n\n" in export.as_markdown(chat(text))


def test_the_page_folds_the_prompt_and_tools_and_shows_them_again_only_where_they_changed():
    look, find = ToolSpec("look", "Look <it> up.", {"type": "object"}), ToolSpec("find", "Find it.", {})
    setups = [("First.", (look,)), ("First.", (look,)), ("First.", (find,)), ("Second.", (find,))]
    entries = []
    for system, tools in setups:
        entries += [User("Hi"), Setup("openai:m", system, tools, 100, 1000), chat("A")[1]]
    folds = BeautifulSoup(export.as_html("", entries), "html.parser").select(".v-setup > details:not([open])")
    assert [list(fold.stripped_strings)[:3] for fold in folds] == [
        ["System prompt", "First."],
        ["Tool definitions (1)", "look", "Look <it> up."],
        ["Tool definitions, changed (1)", "find", "Find it."],
        ["System prompt, changed", "Second."],
    ]
    assert '"type": "object"' in folds[1].text and "No longer offered: look" in folds[2].text


def test_an_export_has_sub_agents_and_what_was_printed_but_no_traceback():
    crash = Result("in", "failed", "Error.", printed="Halfway.", traceback="/home/me/mine.py")
    inner = [
        User("Task"),
        Setup("openai:m", "Help.", (), 100, 1000),
        Reply("openai:m", (Call("in", "look", "{}", True),)),
    ]
    nested = [Nested("out", entry) for entry in [*inner, crash, chat("It broke.")[1]]]
    entries = [
        User("Hi"),
        Reply("openai:m", (Call("out", "helper", "{}", True),)),
        *nested,
        Result("out", "done", "Ok."),
    ]
    markdown, page = export.as_markdown(entries), export.as_html("", entries)
    texts = "Start of the sub-agent helper", "look {}", "Halfway.", "It broke.", "End of the sub-agent", "Ok."
    assert sorted(texts, key=markdown.index) == list(texts) and "System prompt of helper" in page
    assert "/home/me" not in markdown + page + str([export.without_traceback(entry) for entry in entries])
