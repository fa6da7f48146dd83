"""Tool choice: whether the model must call a tool in a turn's first step, or must not.

A choice is "" (the model decides), "none", "required", or "tool:NAME".
"""

from collections.abc import Collection

from vitrina.agent.problems import Problem, problem


def parse(typed: str) -> str:
    """The choice for what a script passed, which can also be "auto" or a tool's bare name."""
    if typed in ("", "auto"):
        return ""
    return typed if typed in ("none", "required") else f"tool:{named_tool(typed)}"


def named_tool(choice: str) -> str:
    """The one tool that must be called, or ""."""
    return "" if choice in ("none", "required") else choice.removeprefix("tool:")


def is_forced(choice: str) -> bool:
    return choice not in ("", "none")


def is_met(choice: str, tools: Collection[str]) -> bool:
    """Whether these tools include one that a forced choice asks for."""
    return bool(tools) if choice == "required" else named_tool(choice) in tools


def why_impossible(choice: str, offered: Collection[str]) -> Problem | None:
    if not is_forced(choice) or is_met(choice, offered):
        return None
    return problem("no tool to require" if choice == "required" else "chosen tool off", tool=named_tool(choice))


def wanted(choice: str) -> str:
    """What a forced choice asks the model to call, in words."""
    return named_tool(choice) or "a tool"
