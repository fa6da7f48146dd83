"""A tool as the person has changed it."""

from dataclasses import replace

from vitrina.agent.config import Config
from vitrina.agent.tool import Tool


def reworded(tool: Tool, config: Config) -> Tool:
    if tool.name in config.ask_first:
        tool = replace(tool, confirm=config.ask_first[tool.name])
    return replace(tool, description=config.descriptions[tool.name]) if tool.name in config.descriptions else tool
