"""For an exported page: the system prompt and the tool definitions, folded, and again wherever they changed."""

from collections.abc import Iterator

from markupsafe import Markup

from vitrina.agent.transcript import Setup, ToolSpec, Turn
from vitrina.ui.render import html
from vitrina.ui.render.inspection import pretty


def changes(turn: Turn, shown: dict[str, Setup], agent: str = "") -> Iterator[Markup]:
    """`shown` has the last set-up of each agent so far, under the name of its tool, and is kept up to date."""
    step = 1
    for entry in turn.entries:
        if entry.kind == "reply" and entry.calls:
            step += 1
        elif entry.kind == "setup":
            where = (f" of {agent}" if agent else "") + (f", from step {step}" if step > 1 else "")
            yield from _folds(entry, shown.get(agent), where)
            shown[agent] = entry
    for call in turn.calls:
        if call.id in turn.nested:
            yield from changes(turn.nested[call.id], shown, call.name)


def _folds(setup: Setup, before: Setup | None, where: str) -> Iterator[Markup]:
    changed = ", changed" if before else ""
    if not before or setup.system != before.system:
        yield html.details(f"System prompt{where}{changed}", html.tag("div", "v-raw", setup.system, dir="auto"))
    earlier = before.tools if before else ()
    if setup.tools != earlier:
        names = [tool.name for tool in setup.tools]
        lists = {
            "As before": [tool.name for tool in setup.tools if tool in earlier],
            "No longer offered": [tool.name for tool in earlier if tool.name not in names],
        }
        new = [_definition(tool) for tool in setup.tools if tool not in earlier]
        rest = [html.tag("p", "", f"{title}: {', '.join(listed)}") for title, listed in lists.items() if listed]
        yield html.details(f"Tool definitions{where}{changed} ({len(names)})", *new, *rest)


def _definition(tool: ToolSpec) -> Markup:
    schema = html.details("Parameters", html.tag("div", "v-raw", pretty(tool.schema)))
    return html.tag("h3", "", tool.name) + html.tag("div", "v-text", tool.description, dir="auto") + schema
