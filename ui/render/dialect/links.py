"""Links that hide nothing but a web address. Titles and definitions, which CommonMark leaves out, are shown."""

import re

from markdown_it.common.utils import normalizeReference
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

DEFINITION = re.compile(r"^ *\[([^\[\]\\\n^]{1,200})\]: +(?=<?(https?://[^\s<>]+))", re.MULTILINE)


def definitions_rule(state: StateCore) -> None:
    """Lets `[text][1]` use the line `[1]: https://…`, which stays on the page as a list of sources would."""

    def define(found: re.Match[str]) -> str:
        link = {"href": state.md.normalizeLink(found[2]), "title": ""}
        state.env.setdefault("references", {}).setdefault(normalizeReference(found[1]), link)
        return f"&#91;{found[1]}]: "  # the entity keeps the label from becoming a link itself

    for token in state.tokens:
        if token.type == "inline" and "]:" in token.content and "`" not in token.content:
            token.content = DEFINITION.sub(define, token.content)


def labels_rule(state: StateCore) -> None:
    """Shows a link's title after it, an empty link's address, and the brackets around a citation's number."""
    for token in state.tokens:
        if not token.children or "]" not in token.content:
            continue
        shown: list[Token] = []
        opening = token
        for child in token.children:
            if child.type == "link_open":
                opening = child
            elif child.type == "link_close" and shown[-1] is opening:
                shown.append(Token("text", "", 0, content=str(opening.attrs["href"])))
            elif child.type == "link_close" and shown[-2] is opening and shown[-1].content.isdigit():
                shown[-1].content = f"[{shown[-1].content}]"
            shown.append(child)
            titled = {"link_close": opening, "image": child}.get(child.type)
            if titled and titled.attrs.get("title"):
                shown.append(Token("text", "", 0, content=f" ({titled.attrs['title']})"))
        token.children = shown
