"""Turns an attached file into SQL tables that the chat can query."""

import asyncio
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4
from weakref import WeakValueDictionary

from vitrina import Output, Table, ToolContext, ToolError
from vitrina.agent.displays import Note
from vitrina.agent.event_loop import in_thread, submit
from vitrina.agent.hosting.limits import child_memory
from vitrina.agent.hosting.programs import run_job
from vitrina.agent.transcript import Json, encodable
from vitrina.tools.support.archives import OLE
from vitrina.tools.support.tables import sources
from vitrina.tools.support.tables.sources import Source
from vitrina.tools.support.workspace import encoding_of

TEXT, WORKBOOK, DATABASE = (".csv", ".tsv"), (".xlsx", ".xlsm", ".xls", ".ods"), (".sqlite", ".sqlite3", ".db")
SUFFIXES = TEXT + WORKBOOK + DATABASE
SECONDS = 120
PREVIEWS = 10
IDENTIFY = "vitrina.tools.support.tables.identify"
INGEST = "vitrina.tools.support.tables.engine.ingest"
ADVICE = "Attach a smaller part of it, as CSV."

_loading: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


def is_table(path: Path, context: ToolContext) -> bool:
    """Whether the file is one for `load`. A JSON file is only if it holds an array of records."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in SUFFIXES
    return bool(_identify_in_child(path, context, zipped=False))


def load(path: Path, context: ToolContext) -> Output:
    """Read a file into tables, replacing any from a file of the same name, and say how it was read.

    It blocks, so call it on a worker thread. Raises ToolError, naming the cause, and then changes nothing.
    """
    try:
        return submit(_load(path, _identify(path, context), context)).result()
    except ToolError as error:
        if stale := [table.name for table in sources.attached(context) if table.file == path.name]:
            raise ToolError(f"{error} The earlier file's rows are still in {', '.join(stale)}.") from None
        raise


def unload(name: str, context: ToolContext) -> None:
    """Drop the tables that came from a file."""
    tables = sources.attached(context)
    if stores := {table.store for table in tables if table.file == name}:
        sources.save(context, [table for table in tables if table.file != name])
        for store in stores:
            (sources.folder(context) / store).unlink(missing_ok=True)


def _identify(path: Path, context: ToolContext) -> Json:
    """Tell the file's format from its content, since exports often have the wrong extension."""
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise ToolError(f"{path.name} is empty.")
    if start == b"SQLite format 3\0":
        return {"form": "sqlite", "encoding": ""}
    if path.suffix.lower() in DATABASE:
        raise ToolError(f"{path.name} is not a SQLite database, or is encrypted or damaged.")
    if start.startswith(OLE):
        return {"form": "xls", "encoding": ""}
    if start.startswith(b"PK\3\4") or path.suffix.lower() in (".xlsx", ".xlsm", ".ods"):
        return {"form": _identify_in_child(path, context, zipped=True), "encoding": ""}
    return {"form": "json" if path.suffix.lower() == ".json" else "text", "encoding": encoding_of(path, context)}


def _identify_in_child(path: Path, context: ToolContext, zipped: bool) -> str:
    job = {"path": str(path.absolute()), "zipped": zipped}
    return str(submit(run_job(IDENTIFY, job, context.access, SECONDS, ADVICE)).result()["form"])


async def _load(path: Path, form: Json, context: ToolContext) -> Output:
    async with _loading.setdefault(context.folder, asyncio.Lock()):  # Names are chosen one file at a time.
        before = await in_thread(sources.attached, context)
        taken = [table.name for table in before if table.file != path.name]
        sources.folder(context).mkdir(exist_ok=True)
        with TemporaryDirectory(prefix="vitrina-", ignore_cleanup_errors=True) as scratch:
            target = Path(scratch, "tables.duckdb")
            paths = {"path": str(path.absolute()), "target": str(target)}
            job = form | paths | {"taken": taken, "values": sources.FEW + 1, "memory": child_memory(context.access)}
            try:
                reply = await run_job(INGEST, job, context.access, SECONDS, ADVICE, heavy=True)
            except ToolError as error:
                raise ToolError(f"{path.name} could not be read. {error}") from None
            return await in_thread(_keep, path.name, target, reply, before, context)


def _keep(file: str, target: Path, reply: Json, before: list[Source], context: ToolContext) -> Output:
    # A new name each time, since Windows cannot replace a file that a query has open.
    store = f"{uuid4().hex}.duckdb"
    shutil.move(target, sources.folder(context) / store)
    tables, previews, summaries, warned = [], [], [], []
    for record in reply["tables"]:
        sheet, preview, warnings = record.pop("sheet"), record.pop("preview"), record.pop("warnings")
        origin = encodable(f"{file} ({sheet})" if sheet else file)
        table = Source.from_json(record | {"origin": origin, "store": store, "file": file})
        tables.append(replace(table, notes=warnings + table.notes))
        if len(reply["tables"]) > 1:
            warnings = [f"{table.name}: {warning}" for warning in warnings]
        warned += warnings
        summaries.append(_summary(table, warnings))
        previews.append(Table([column.name for column in table.columns], preview, table.heading))
    sources.save(context, [table for table in before if table.file != file] + tables)

    remarks = reply["remarks"]
    if replaced := [table for table in before if table.file == file]:
        remarks.append(f"This replaces the earlier {file} ({', '.join(table.name for table in replaced)}).")
        with suppress(OSError):
            (sources.folder(context) / replaced[0].store).unlink()
    if {table.name for table in tables} & {table.name for table in sources.school()}:
        remarks.append("The names of the sample school's tables now start with sample_.")
    return Output("\n\n".join([*summaries, *remarks]), *map(Note, warned), *previews[:PREVIEWS])


def _summary(table: Source, warnings: list[str]) -> str:
    columns = ", ".join(f"{column.name} {column.type}" for column in table.columns)
    return "\n".join([f"SQL table {table.heading}.", f"Columns: {columns}.", *warnings, *table.notes])
