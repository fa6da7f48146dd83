"""Every tool that a person may switch on. To add a built-in one, write its file and list it here."""

from dataclasses import dataclass, replace
from functools import cached_property

from vitrina import Tool
from vitrina.agent import settings
from vitrina.agent.config import Config
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.mcp import Connections
from vitrina.agent.mcp import config as mcp_config
from vitrina.agent.paging import read_result
from vitrina.tools import (
    currency,
    database,
    diagnostics,
    files,
    knowledge,
    python,
    scrape,
    shop,
    stocks,
    weather,
    web_search,
    wikipedia,
)
from vitrina.tools.support import toolfiles

BUILT_IN = {
    "Live data": [currency.convert_currency, weather.get_weather, stocks.stock_price],
    "Code and tables": [python.run_python, database.list_tables, database.query_database, database.plot_chart],
    "The web": [web_search.web_search, wikipedia.wikipedia, scrape.scrape_website],
    "Documents and files": [
        knowledge.search_knowledge_base,
        files.list_directory,
        files.read_file,
        files.search_files,
        files.write_file,
    ],
    "Sample shop": [shop.get_order, shop.cancel_order],
    "This computer": [diagnostics.ping_host, diagnostics.run_diagnostic],
}


@dataclass(frozen=True)
class Catalog:
    """The tools on offer, by group. `added` names those that are not built in, which start switched on."""

    groups: dict[str, list[Tool]]
    added: set[str]
    problems: list[str]

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return {tool.name: tool for group in self.groups.values() for tool in group}

    def switched_on(self, config: Config, small_model: bool) -> list[Tool]:
        """Return the tools that the config switches on, with any descriptions that the user has edited."""
        on = [tool for name, tool in self.tools.items() if config.uses(name, name in self.added, small_model)]
        return [reworded(tool, config) for tool in on]


def reworded(tool: Tool, config: Config) -> Tool:
    return replace(tool, description=config.descriptions[tool.name]) if tool.name in config.descriptions else tool


def catalog(access: Access, connections: Connections | None = None) -> Catalog:
    """Collect the tools that this user may use. The host's own come first, and replace built-in ones of their name."""
    own, problems = _own_tools(access)
    added = {"Your tools" if access.owner else "The host's tools": own}
    if connections and connections.problem:
        problems.append(connections.problem)
    for server in connections.servers if connections else ():
        added[f"MCP: {server.name}"] = list(server.tools)
        if server.problem:
            problems.append(f"MCP server {server.name}: {server.problem}")
    groups, taken = {}, {read_result.name}
    for title, group in (added | BUILT_IN).items():
        if allowed := [tool for tool in group if tool.name not in taken and (access.owner or not tool.owner_only)]:
            groups[title] = allowed
            taken |= {tool.name for tool in allowed}
    return Catalog(groups, {tool.name for group in added.values() for tool in group}, problems)


def mistakes() -> list[str]:
    """What is wrong with the host's tool files and list of MCP servers, in words for the host alone."""
    own, problems = _own_tools(OWNER)
    everything = [*own, *(tool for group in BUILT_IN.values() for tool in group)]
    for name in settings.listed("VITRINA_VISITOR_TOOLS"):
        if not (tool := next((tool for tool in everything if tool.name == name), None)):
            problems.append(f"VITRINA_VISITOR_TOOLS names {name!r}, but no file in VITRINA_TOOL_FILES has that tool.")
        elif tool.owner_only:
            problems.append(f"VITRINA_VISITOR_TOOLS names {name!r}, but that tool is for the owner only.")
    return problems + mcp_config.mistakes()


def _own_tools(access: Access) -> tuple[list[Tool], list[str]]:
    shared = settings.listed("VITRINA_VISITOR_TOOLS")
    if not (access.owner or shared):
        return [], []
    tools, problems = {read_result.name: read_result}, []
    for file in map(toolfiles.load, dict.fromkeys(settings.paths("VITRINA_TOOL_FILES"))):
        if file.problem:
            problems.append(file.problem)
        for tool in file.tools:
            if tools.setdefault(tool.name, tool) is not tool:
                problems.append(f"{file.path}: the name {tool.name} is taken, so this tool was left out. Rename it.")
    if access.owner:
        return list(tools.values()), problems
    for problem in problems:
        host_log.tell(problem)
    return [tool for tool in tools.values() if tool.name in shared], []
