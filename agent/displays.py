"""What a tool can show to the person: plain data that the page, the terminal and exports all draw.

Every string here is shown as text, never as Markdown or HTML.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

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
    """`partial` says that the rows are only a part of the table, such as a preview, so no download is offered."""

    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    partial: bool = False
    kind: Literal["table"] = "table"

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


Display = Annotated[Figure | Table | Chart | Code | Note | Links | File | Image, Field(discriminator="kind")]
