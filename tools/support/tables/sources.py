"""Which tables a chat may query: those of its attached files, and the sample school."""

import csv
import json
import tomllib
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

from vitrina import ToolContext
from vitrina.agent.transcript import Json
from vitrina.tools.support import SAMPLES
from vitrina.tools.support.decoding import shortened

SCHOOL = SAMPLES / "school"
FEW = 8  # A column with no more values than this lists them all, so that a model can filter on them.


@dataclass(frozen=True)
class Column:
    """A table's column. `values` holds its first distinct values: one more than FEW, if there are that many."""

    name: str
    type: str
    values: list[str]

    @property
    def examples(self) -> str:
        shown = [shortened(value, 30) for value in self.values]
        if self.type == "VARCHAR":
            shown = list(map(repr, shown))
        return ", ".join(sorted(shown) if len(shown) <= FEW else [*shown[:2], "…"])


@dataclass(frozen=True)
class Source:
    """A table and where it came from. `store` names the file that holds its rows."""

    name: str
    origin: str
    rows: int
    columns: list[Column]
    notes: list[str]
    store: str
    file: str = ""  # The attachment's name; the samples have none.
    doubts: list[str] = field(default_factory=list)  # The notes on guesses that affect sums, which queries repeat.
    set_aside: list[str] = field(default_factory=list)  # The note on its totals, for a query that finds nothing.

    @classmethod
    def from_json(cls, record: Json) -> Source:
        fields: Json = record | {"columns": [Column(**column) for column in record["columns"]]}
        return cls(**fields)

    @property
    def heading(self) -> str:
        return f"{self.name}: {self.rows} row{'' if self.rows == 1 else 's'}, from {self.origin}"

    def describe(self) -> str:
        columns = (f"- {column.name} {column.type}: {column.examples or 'empty'}" for column in self.columns)
        return "\n".join([self.heading, *self.notes, *columns])

    def for_engine(self, context: ToolContext) -> Json:
        path = (folder(context) if self.file else SCHOOL) / self.store
        return asdict(self) | {"path": str(path.absolute()), "sample": not self.file}


def permitted(context: ToolContext) -> list[Source]:
    """List the attached tables, then the samples. On a name clash all samples get a prefix, so no join mixes them."""
    own, samples = attached(context), school()
    while {table.name for table in own} & {table.name for table in samples}:
        samples = [replace(table, name=f"sample_{table.name}") for table in samples]
    return [*own, *samples]


def attached(context: ToolContext) -> list[Source]:
    index = folder(context) / "index.json"
    return [Source.from_json(record) for record in json.loads(index.read_bytes())] if index.exists() else []


def save(context: ToolContext, tables: list[Source]) -> None:
    draft = folder(context) / "index.draft"
    draft.write_text(json.dumps([asdict(table) for table in tables]), "utf-8")
    draft.replace(draft.with_suffix(".json"))


def folder(context: ToolContext) -> Path:
    return context.state / "tables"


@cache
def school() -> list[Source]:
    tables = []
    for name, about in tomllib.loads((SCHOOL / "tables.toml").read_text("utf-8")).items():
        header, *rows = csv.reader((SCHOOL / f"{name}.csv").read_text("utf-8").splitlines())
        columns = [
            Column(label, kind, list(dict.fromkeys(values))[: FEW + 1])
            for label, kind, values in zip(header, about["types"], zip(*rows, strict=True), strict=True)
        ]
        tables.append(Source(name, "the invented sample school", len(rows), columns, about["notes"], f"{name}.csv"))
    return tables
