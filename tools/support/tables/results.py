"""Runs a query in the child process, and formats its result for the model."""

import csv
import io
from dataclasses import dataclass, field

from vitrina import ToolContext
from vitrina.agent.displays import Cell
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.limits import child_memory
from vitrina.agent.hosting.programs import run_job
from vitrina.tools.support.tables import sources

QUERY = "vitrina.tools.support.tables.engine.query"
SECONDS = 10


@dataclass(frozen=True)
class Rows:
    """A query's result. Cells are numbers, booleans or text, with dates as ISO text. `more` means rows were cut."""

    columns: list[str]
    numeric: list[bool]
    rows: list[list[Cell]]
    more: bool
    origins: list[str]
    doubts: list[str] = field(default_factory=list)  # Warnings about rows of the tables that it read.

    @property
    def caption(self) -> str:
        count = f"{len(self.rows)} row{'' if len(self.rows) == 1 else 's'}"
        origins = f", from {' and '.join(self.origins)}" if self.origins else ""
        return f"Only the first {count}{origins}" if self.more else count + origins

    @property
    def csv(self) -> str:
        text = io.StringIO()
        rows = (["NULL" if cell is None else cell for cell in row] for row in self.rows)
        csv.writer(text, lineterminator="\n").writerows([self.columns, *rows])
        return text.getvalue().removesuffix("\n")


async def select(sql: str, context: ToolContext, max_rows: int) -> Rows:
    """Run one SELECT over the chat's tables. Raises ToolError with what a model needs for another try."""
    tables = {table.name: table for table in await in_thread(sources.permitted, context)}
    known = {name: table.for_engine(context) for name, table in tables.items()}
    advice = "Filter or aggregate earlier, and check that each join has its condition."
    job = {"sql": sql, "tables": known, "max_rows": max_rows, "memory": child_memory(context.access)}
    reply = await run_job(QUERY, job, context.access, SECONDS, advice, heavy=True)
    used = [tables[name] for name in reply.pop("used")]
    doubts = [f"{table.name}: {doubt}" for table in used for doubt in table.doubts]
    if not reply["rows"]:  # It may have looked for a total.
        doubts += [f"{table.name}: {note}" for table in used for note in table.set_aside]
    return Rows(**reply, origins=list(dict.fromkeys(table.origin for table in used)), doubts=doubts)
