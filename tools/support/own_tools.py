"""The tools that the host has added with VITRINA_TOOL_FILES."""

from vitrina.agent import settings
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import Access
from vitrina.agent.paging import read_result
from vitrina.agent.tool import Tool
from vitrina.tools.support import toolfiles


def own_tools(access: Access) -> tuple[list[Tool], list[str]]:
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
