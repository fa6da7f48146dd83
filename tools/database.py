"""SQL over the sample school and the chat's attached tables. The machinery is in tools/support/tables."""

from typing import Literal

from vitrina import Output, Table, ToolContext, tool
from vitrina.agent.displays import Note
from vitrina.tools.support.tables import plotting, sources
from vitrina.tools.support.tables.results import select

MAX_ROWS = 200


@tool
def list_tables(context: ToolContext) -> Output:
    """List the tables and their columns.

    Call it before writing SQL.
    """
    tables = sources.permitted(context)
    overview = Table(
        ["Table", "Rows", "Columns", "From"],
        [[t.name, t.rows, ", ".join(column.name for column in t.columns), t.origin] for t in tables[:MAX_ROWS]],
        partial=len(tables) > MAX_ROWS,
    )
    names = "Tables: " + ", ".join(table.name for table in tables)
    return Output("\n\n".join([names, *(table.describe() for table in tables)]), overview)


@tool(computed=True)  # The model can select any text, so a URL in the result is not trusted.
async def query_database(sql: str, context: ToolContext) -> Output:
    """Query the school and attached tables.

    Args:
        sql: One read-only DuckDB SELECT.
    """
    result = await select(sql, context, MAX_ROWS)
    advice = " There are more: aggregate, filter, or page with OFFSET." if result.more else ""
    text = "\n".join([f"{result.caption}.{advice}", *result.doubts, result.csv])
    return Output(
        text, *map(Note, result.doubts), Table(result.columns, result.rows, result.caption, partial=result.more)
    )


@tool(computed=True)
async def plot_chart(
    sql: str, context: ToolContext, style: Literal["line", "bar", "scatter"] = "bar", title: str = ""
) -> Output:
    """Draw a chart of a query.

    Args:
        sql: One DuckDB SELECT of x and then numeric series, or of x, label, value.
    """
    result = await select(sql, context, plotting.MAX_POINTS)
    chart = plotting.chart(result, style, title)
    seen = f"The person sees a {style} chart by {chart.x_label}: {result.caption}."
    return Output("\n".join([seen, *result.doubts, result.csv]), *map(Note, result.doubts), chart)
