"""The parser: markdown-it with this folder's rules, and the HTML for code, maths, links and images."""

from collections.abc import Sequence
from typing import Any

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import escape

from vitrina.ui.render import html, maths
from vitrina.ui.render.dialect import blocks, formulas, links, signs, tables


class _Linkify(LinkifyIt):  # type: ignore[misc]
    def pretest(self, text: str) -> bool:
        """Only web and mail addresses become links. The library's own test for them is half the cost of parsing."""
        return "://" in text or "mailto:" in text.lower()


class Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default", {"breaks": True, "linkify": True, "tasklists": True})
        self.linkify = _Linkify(options={"fuzzy_link": False, "fuzzy_email": False})  # or "notes.md" would be a link
        self.disable(["lheading", "reference"])  # a line of "=" is text, and so is a link's definition

        self.block.ruler.at("table", tables.block_rule, {"alt": ["paragraph"]})
        self.block.ruler.before("table", "nesting", blocks.nesting_rule)
        self.block.ruler.before("paragraph", "formula", formulas.block_rule, {"alt": ["paragraph", "blockquote"]})
        self.inline.ruler.before("escape", "formula", formulas.inline_rule)
        self.inline.ruler.before("escape", "backslash", signs.backslash_rule)
        self.inline.ruler.at("emphasis", signs.emphasis_rule)
        self.core.ruler.before("inline", "definitions", links.definitions_rule)
        self.core.ruler.after("inline", "breaks", tables.breaks_rule)
        self.core.ruler.push("labels", links.labels_rule)
        self.core.ruler.push("numbers", blocks.numbers_rule)
        self.core.ruler.push("direction", blocks.direction_rule)

        rules = {"fence": _code, "code_block": _code, "formula": _formula, "softbreak": _break}
        for name, rule in (rules | {"image": _image, "link_open": _link}).items():
            self.add_render_rule(name, rule)

    def validateLink(self, url: str) -> bool:
        """Anything but a web address stays as it was written, such as `handlers[name](event)`."""
        return bool(html.WEB_ADDRESS.match(url))

    def normalizeLinkText(self, link: str) -> str:
        return link


# These rules return `str`: the renderer adds them to its own HTML, which `Markup` would escape.


def _code(_: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    info = tokens[at].info.strip()
    language = info.partition(" ")[0] if env["highlight"] else ""
    return str(html.optional("div", "v-info", info) + html.code(tokens[at].content.removesuffix("\n"), language))


def _formula(_: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    formula = tokens[at].meta["formula"]
    shown = maths.typeset(formula.latex, formula.display) or html.tag("code", "", formula.source)
    return str(html.tag("span", "v-maths v-display" if formula.display else "v-maths", shown))


def _break(_: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """A displayed formula has a line of its own already."""
    beside = [token.meta["formula"] for token in tokens[max(0, at - 1) : at + 2] if token.type == "formula"]
    return "\n" if any(formula.display for formula in beside) else "<br>\n"


def _image(_: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    label = f"image: {tokens[at].content}" if tokens[at].content else "image"
    return str(escape(f"[{label}] {tokens[at].attrs['src']}"))


def _link(_: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return str(html.link("", str(tokens[at].attrs["href"]))).removesuffix("</a>") or "<a>"
