"""What a tool can show to the person: plain data that the page, the terminal and exports all draw.

Every string here is shown as text, never as Markdown or HTML.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Figure:
    """One headline value. Figures that follow each other share a row."""

    label: str
    value: str
    caption: str = ""
    kind: Literal["figure"] = "figure"


@dataclass(frozen=True)
class Table:
    """`partial` says that the rows are only a part of the table, such as a preview, so no download is offered.

    In a result, a large table has only a preview in `rows`. `row_count` is then its real length, and `packed` has all
    its rows as JSON text, which is far quicker to save and load.
    """

    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    partial: bool = False
    row_count: int = 0
    packed: str = ""
    kind: Literal["table"] = "table"

    @property
    def length(self) -> int:
        return self.row_count or len(self.rows)

    def unpacked(self) -> Table:
        """The whole table. Raises ValueError if it is damaged, as one from an imported chat can be."""
        rows = TypeAdapter(list[list[Cell]]).validate_json(self.packed) if self.packed else self.rows
        return Table(self.columns, rows, self.caption, self.partial)

    def lines(self, most_rows: int | None = None) -> list[list[Cell]]:
        """The header, then the rows."""
        return [list(self.columns), *self.rows[:most_rows]]


@dataclass(frozen=True)
class Chart:
    """Each series holds one value for each `x`. Numbers and ISO dates in `x` are spaced to scale."""

    style: Literal["line", "bar", "scatter"]
    x: list[Cell]
    series: dict[str, list[float | None]]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    kind: Literal["chart"] = "chart"


@dataclass(frozen=True)
class Code:
    """Fixed-width text, coloured if `language` is one that Pygments knows (such as "sql" or "diff")."""

    text: str
    language: str = ""
    kind: Literal["code"] = "code"


@dataclass(frozen=True)
class Note:
    """A warning that the person should not miss, such as a row that was left out of a table."""

    text: str
    kind: Literal["note"] = "note"


@dataclass(frozen=True)
class Link:
    """A source. Without a web address it is a plain citation."""

    title: str
    url: str = ""
    snippet: str = ""


@dataclass(frozen=True)
class Links:
    items: list[Link]
    kind: Literal["links"] = "links"


@dataclass(frozen=True)
class File:
    """A text file, offered for download."""

    name: str
    text: str
    kind: Literal["file"] = "file"


@dataclass(frozen=True)
class Image:
    """A picture; `data` is base64."""

    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: str
    kind: Literal["image"] = "image"

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


@dataclass(frozen=True)
class Branch:
    """One line of a tree. If it has `branches`, its `text` sums them up."""

    name: str
    text: str
    branches: tuple[Branch, ...] = ()


@dataclass(frozen=True)
class Tree:
    """JSON data, which folds."""

    branches: tuple[Branch, ...]
    kind: Literal["tree"] = "tree"


AnyDisplay = Figure | Table | Chart | Code | Note | Links | File | Image | Tree
Display = Annotated[AnyDisplay, Field(discriminator="kind")]
