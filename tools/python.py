"""A tool that runs the model's Python code in a sandbox. It also serves as the calculator."""

from typing import Annotated

from pydantic import Field

from vitrina import Code, Output, ToolContext, tool
from vitrina.agent.hosting.slots import child_slot
from vitrina.tools.support.sandbox import run_code


@tool(computed=True)
async def run_python(code: Annotated[str, Field(max_length=50_000)], context: ToolContext) -> Output:
    """Calculate, or run Python code.

    Returns what is printed and the last expression. Each run starts afresh, without files, network or packages.
    """
    async with child_slot(context.access):
        output = await run_code(code)
    if not output.strip():
        return Output("The code ran and printed nothing. Print the result, or end with an expression.")
    return Output(output, Code(output))
