"""The harness. Tool files and scripts import what they need from here."""

from agent.agent import Agent
from agent.displays import Chart, Code, Figure, File, Image, Link, Links, Table
from agent.faults import Fault
from agent.tool import Output, Tool, ToolContext, ToolError, tool

__all__ = [
    "Agent",
    "Chart",
    "Code",
    "Fault",
    "Figure",
    "File",
    "Image",
    "Link",
    "Links",
    "Output",
    "Table",
    "Tool",
    "ToolContext",
    "ToolError",
    "tool",
]
