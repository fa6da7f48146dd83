"""Every tool that a person may switch on. To add a built-in one, write its file and list it here."""

from dataclasses import dataclass
from functools import cached_property, partial

from vitrina import Tool
from vitrina.agent import settings
from vitrina.agent.config import Config
from vitrina.agent.delegation import agent_tool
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
from vitrina.tools.support.assistants import assistants, tool_name
from vitrina.tools.support.own_tools import own_tools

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
        """Return the tools that the config switches on."""
        return [tool for name, tool in self.tools.items() if config.uses(name, name in self.added, small_model)]


def catalog(access: Access, connections: Connections | None = None) -> Catalog:
    """Collect the tools that this user may use. The host's own come first, and replace built-in ones of their name."""
    own, problems = own_tools(access)
    added = {"Your tools" if access.owner else "The host's tools": own}
    if connections and connections.problem:
        problems.append(connections.problem)
    for server in connections.servers if connections else ():
        added[f"MCP: {server.name}"] = list(server.tools)
        if server.problem:
            problems.append(f"MCP server {server.name}: {server.problem}")
    groups: dict[str, list[Tool]] = {}
    taken = {read_result.name}
    for title, group in (added | BUILT_IN | {"Other assistants": _delegates(access, groups, problems)}).items():
        if allowed := [tool for tool in group if tool.name not in taken and (access.owner or not tool.owner_only)]:
            groups[title] = allowed
            taken |= {tool.name for tool in allowed}
    return Catalog(groups, {tool.name for group in added.values() for tool in group}, problems)


def _delegates(access: Access, groups: dict[str, list[Tool]], problems: list[str]) -> list[Tool]:
    """A tool for each assistant that another one names. It gets the tools in its own file, and no others."""

    def tools_of(config: Config) -> list[Tool]:
        return [tool for group in groups.values() for tool in group if tool.name in config.tools]

    found, _ = assistants(access)
    tools: dict[str, Tool] = {}
    for name in dict.fromkeys(name for each in found.values() for name in each.delegates if name in found):
        config, about = found[name].config, found[name].about or found[name].system
        tool = agent_tool(tool_name(name), about, config, partial(tools_of, config))
        if tools.setdefault(tool.name, tool) is not tool:
            problems.append(f"Two assistants would both be the tool {tool.name}, so {name} was left out. Rename it.")
    return list(tools.values())


def mistakes() -> list[str]:
    """What is wrong with the host's tool files and list of MCP servers, in words for the host alone."""
    own, problems = own_tools(OWNER)
    everything = [*own, *(tool for group in BUILT_IN.values() for tool in group)]
    for name in settings.listed("VITRINA_VISITOR_TOOLS"):
        if not (tool := next((tool for tool in everything if tool.name == name), None)):
            problems.append(f"VITRINA_VISITOR_TOOLS names {name!r}, but no file in VITRINA_TOOL_FILES has that tool.")
        elif tool.owner_only:
            problems.append(f"VITRINA_VISITOR_TOOLS names {name!r}, but that tool is for the owner only.")
    return problems + mcp_config.mistakes()
