"""The list of all tools, as the model reads them when it chooses one."""

from collections.abc import Collection, Mapping, Sequence

from markupsafe import Markup

from vitrina.agent import rewording
from vitrina.agent.config import Config
from vitrina.agent.context import tool_tokens
from vitrina.agent.paging import read_result
from vitrina.agent.tool import Tool
from vitrina.ui.render import html


def table(
    groups: Mapping[str, Sequence[Tool]], config: Config, on: Collection[str], owner: bool, words: str = ""
) -> Markup:
    """With `words`, only the tools that mention any of them."""
    wanted, bodies = words.casefold().replace(",", " ").split(), []
    for title, group in {**groups, "Comes with any other": [read_result]}.items():
        found = [tool for tool in group if not wanted or _mentions(rewording.reworded(tool, config), wanted)]
        if found:
            heading = html.tag("tr", "", html.tag("th", "v-group", title, colspan=5, scope="rowgroup"))
            rows = [_row(tool, config, tool.name in on, owner) for tool in found]
            bodies.append(html.tag("tbody", "", heading, *rows))
    if not bodies:
        return html.note("No tool mentions any of those words.")
    columns = html.tags("th", [""] * 5, ["Tool", "What the model is told", "State", "Asks first", "Tokens"])
    return html.tag("table", "v-tools", html.tag("thead", "", html.tag("tr", "", columns)), *bodies)


def _mentions(tool: Tool, words: list[str]) -> bool:
    text = f"{tool.name} {tool.description}".casefold()
    return any(word in text for word in words)


def _row(tool: Tool, config: Config, on: bool, owner: bool) -> Markup:
    shown, state = rewording.reworded(tool, config), "on" if on else "off"
    name: str = tool.name
    asks: str = "yes" if shown.confirm else "no"
    if tool is not read_result:
        name = html.button(tool.name, action="show-tool", value=tool.name)
        other = "off" if on else "on"
        state = html.button(
            state, f"{tool.name} is {state}. Switch it {other}", action=f"switch-{other}", value=tool.name
        )
        if owner or not tool.confirm:
            action, then = ("stop-asking", "Stop asking") if shown.confirm else ("ask-first", "Ask first")
            asks = html.button(asks, f"{then} for {tool.name}", action=action, value=tool.name)
    marks = {
        "No longer asks first": tool.confirm and not shown.confirm,
        "Reworded": rewording.in_force(tool, config),
        "The code changed, and replaced your rewording": rewording.lapsed(tool, config),
    }
    told = html.tag("div", "v-text", shown.description, dir="auto")
    told += html.join(html.tag("small", "", mark) for mark, applies in marks.items() if applies)
    cells = name, told, state, asks, f"{tool_tokens(shown.spec):,}"
    return html.tag("tr", "v-on" if on else "", *(html.tag("td", "", cell) for cell in cells))
