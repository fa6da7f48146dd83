"""The tools that the host has added with VITRINA_TOOL_FILES."""

from vitrina.agent import settings
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import Access
from vitrina.agent.paging import read_result
from vitrina.agent.tool import Tool
from vitrina.tools.support import toolfiles
from vitrina.tools.support.discovery import source_of


def own_tools(access: Access) -> tuple[list[Tool], list[str]]:
    shared = settings.listed("VITRINA_VISITOR_TOOLS")
    if not (access.owner or shared):
        return [], []
    tools, problems = {read_result.name: read_result}, list[str]()
    for file in map(toolfiles.load, dict.fromkeys(settings.paths("VITRINA_TOOL_FILES"))):
        problems += file.problems
        for tool in file.tools:
            if not _is_same(tools.setdefault(tool.name, tool), tool):
                problems.append(f"{file.path}: the name {tool.name} is taken, so this tool was left out. Rename it.")
    problems = list(dict.fromkeys(problems))  # A file may have been named twice, or share a module with another.
    if access.owner:
        return list(tools.values()), problems
    for problem in problems:
        host_log.tell(problem)
    return [tool for tool in tools.values() if tool.name in shared], []


def _is_same(one: Tool, other: Tool) -> bool:
    """Whether two files hold one tool, as when the second imports it from the first."""
    return one is other or (one.spec == other.spec and source_of(one) is source_of(other))
