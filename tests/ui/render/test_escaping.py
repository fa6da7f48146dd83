"""What a model, a tool or a file says never becomes markup, whichever view shows it."""

import json
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from vitrina import Chart, Code, Figure, File, Link, Links, Table
from vitrina.agent.problems import problem
from vitrina.agent.providers.exchanges import exchanges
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
    User,
    turns,
)
from vitrina.ui.render import export, inspection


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
    r"$\text{<img src=x onerror=y>}$",
    r"\(\href{javascript:x}{a}\) $$a<img src=x>b$$",
    "``` <img src=x>\n```",
    '[a](https://a.example "<img src=x>")',
    "| a |\n|---|\n| b<br onclick=x>c | <img src=x> |",
    "<javascript:x> [a](data:text/html,x) [b](JAVA&#83;CRIPT:x)",
    "> " * 120 + "<img src=x>",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text_in_every_view_and_export(text):
    entries = hostile_chat(text)
    (turn,) = turns(entries)
    (step,) = exchanges(entries, turn)
    pages = [
        export.as_html(text, entries),
        MarkdownIt("commonmark").enable("table").render(export.as_markdown(entries, text)),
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
