"""Whatever a tool returns, as plain data: all of it, or an error that says what is in the way. Never a `repr`.

Classes from pandas, NumPy, Pillow and matplotlib are known by their names, so that none of those is imported here.
"""

import base64
import dataclasses
import inspect
import io
import math
import re
import sys
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache, partial
from numbers import Number
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_json, to_jsonable_python

from vitrina.agent import pictures
from vitrina.agent.displays import Image, Table
from vitrina.agent.errors import ToolError
from vitrina.agent.transcript import encodable

type Data = str | int | float | bool | list[Data] | dict[str, Data] | None

MOST_VALUES = 5_000_000
VISITOR_VALUES = 300_000
MOST_LEVELS = 100
VALUE_CHARACTERS = 40  # a long text counts as one more value for each of these
NUMBER_BITS = 13_000  # JSON parsers refuse a number of over 4,300 digits, so a longer one becomes text
MOST_BITS = 350_000  # the time to write a number out grows with the square of its length
KEYED_RECORDS = 200  # a longer list of records names its keys only once
LINE_CHARACTERS = 2000
HIDDEN = "[hidden]"
SECRET_NAME = re.compile(
    r"(?i)passw|secret(?!ar)|credential|authorization|cookie|(api|access|private).?key|((?<!page_)token|auth)$"
)
OPAQUE_PACKAGES = sys.stdlib_module_names | {"pandas"}
EXPORT_METHODS = ("_asdict", "to_pylist", "to_dicts", "to_dict", "tolist", "to_list")


class NotData(ToolError):
    """`path` says where in the result the trouble is, such as ["orders", 3]."""

    def __init__(self, why: str) -> None:
        self.why, self.path = why, list[str | int]()

    def __str__(self) -> str:
        place = "".join(f"[{step!r}]" for step in self.path[:8])
        return f"The tool ran, but its result{place} {self.why}"


class Converter:
    """Converts one result, and collects its pictures in `images`. Once `ended` says so, it reads no iterator further.

    One that only `peeks` refuses iterators, which it would use up, and pictures, which are slow.
    """

    def __init__(self, most: int = MOST_VALUES, ended: Callable[[], bool] = lambda: False, peeks: bool = False) -> None:
        self.images: list[Image] = []
        self._most, self._left, self._ended, self._peeks = most, most, ended, peeks
        self._parents: set[int] = set()
        self._pictures: dict[int, tuple[object, str]] = {}  # each is kept, so that nothing else can take its id
        self._hiding = False

    def data(self, value: Any) -> Data:
        kind = type(value)
        self._left -= 1 + len(value) // VALUE_CHARACTERS if kind is str else 1
        if self._left < 0:
            raise self._too_large()
        if kind is str:
            return encodable(value)
        if type(value) is int:
            return value if value.bit_length() <= NUMBER_BITS else _digits(value)
        if type(value) is float:
            return value if math.isfinite(value) else {math.inf: "Infinity", -math.inf: "-Infinity"}.get(value)
        if type(value) is bool or value is None:
            return value
        if id(value) in self._parents:
            return f"[circular reference to the {kind.__name__} that holds this]"
        if len(self._parents) > MOST_LEVELS:
            raise NotData(f"is nested more than {MOST_LEVELS} levels deep.")
        self._parents.add(id(value))
        try:
            return self._convert(value)
        finally:
            self._parents.remove(id(value))

    def label(self, value: object) -> str:
        """A key or a column's name, which must be text."""
        return as_text(self.data(value))

    def _convert(self, value: Any) -> Data:
        if type(value) is dict:
            return self._mapping(value.items())
        if type(value) in (list, tuple):
            return self._list(value)
        names = class_names(value.__class__)
        if "pandas.NaTType" in names or "pandas.NAType" in names or "numpy.MaskedConstant" in names:
            return None
        if isinstance(value, (date, time)) or "pandas.Timedelta" in names:
            return str(value.isoformat())
        if (picture := pictures.picture_in(value, names)) is not None:
            return self._picture(picture)
        if "pandas.DataFrame" in names:
            return self._frame(value)
        if "pandas.Series" in names:
            return self._frame(value.to_frame("value") if value.name is None else value.to_frame())
        if "numpy.ndarray" in names:
            return self._array(value.A if "numpy.matrix" in names else value)
        if "numpy.generic" in names:
            return self.data(_numpy_scalar(value))
        if "numpy.dtype" in names or "pandas.ExtensionDtype" in names:
            return str(value)
        if "sqlite3.Row" in names:
            return self._mapping(zip(value.keys(), value, strict=True))
        return self._standard(value)

    def _standard(self, value: Any) -> Data:
        match value:
            case Enum():
                return self.data(value.value)
            case str():
                return self.data(str.__str__(value))
            case int():
                return self.data(int(value))
            case float():
                return self.data(float(value))
            case Decimal() if value.is_nan():
                return None
            case Number():
                return str(value)
            case timedelta():
                return str(to_jsonable_python(value))
            case bytes() | bytearray() | memoryview():
                return self.data(_bytes(bytes(value)))
            case io.BytesIO() | io.StringIO():
                return self.data(value.getvalue())
            case BaseException():
                return self.data(f"{type(value).__name__}: {value}")
            case Table():
                table = self._table(value.columns, value.rows)
                return table | {"caption": self.label(value.caption)} if value.caption else table
            case _ if hasattr(type(value), "__pydantic_serializer__"):  # a model, or one of Pydantic's dataclasses
                return self.data(self._dump(value))
            case _ if isinstance(value, type) or inspect.isroutine(value) or inspect.ismodule(value):
                raise _no_form(value)
            case _ if dataclasses.is_dataclass(value):
                return self._mapping(_fields(value))
            case Mapping():
                return self._mapping(value.items())
            case tuple() if hasattr(value, "_asdict"):
                return self._mapping(value._asdict().items())
            case Iterator():
                return self._iterator(value)
            case Set() if not isinstance(value, KeysView | ItemsView):
                with suppress(TypeError):  # a steady order, where there is one
                    value = sorted(value)
                return self._list(value)
        return self._object(value)

    def _object(self, value: Any) -> Data:
        """An object of any other class gives what it exports, its items, its public attributes, or its own text."""
        for name in EXPORT_METHODS:
            if hasattr(type(value), name):
                return self._without_secrets(getattr(value, name)())
        if isinstance(value, Sequence | KeysView | ValuesView | ItemsView):
            return self._list(value)
        if attributes := _public_attributes(value):
            items = {"items": iter(value)} if isinstance(value, Iterable) else {}
            return self._without_secrets(items | attributes)
        if (text := str(value)) != repr(value) and " at 0x" not in text:
            return self.data(text)
        if isinstance(value, Iterable):
            return self._iterator(iter(value))
        raise _no_form(value)

    def _without_secrets(self, value: object) -> Data:
        """Nobody chose such an object's attributes for the model, and a client or its settings may be among them."""
        before, self._hiding = self._hiding, True
        try:
            return self.data(value)
        finally:
            self._hiding = before

    def _dump(self, model: Any) -> object:
        """Pydantic knows which fields to leave out or mask. Its JSON mode fails on binary data, NaT and the like."""
        dump = partial(model.__pydantic_serializer__.to_python, model, by_alias=True, warnings=False)
        private = _private_parts(model, {}) or None
        with suppress(ValueError, TypeError):
            return dump(mode="json", exclude=private, fallback=self.data)
        return dump(exclude=private)

    def _mapping(self, pairs: Iterable[tuple[object, object]]) -> Data:
        converted: list[tuple[str, Data]] = []
        for key, value in pairs:
            name = encodable(key) if type(key) is str else self.label(key)
            try:
                converted.append((name, HIDDEN if self._hiding and SECRET_NAME.search(name) else self.data(value)))
            except NotData as error:
                error.path.insert(0, name)
                raise
        mapping = dict(converted)
        return mapping if len(mapping) == len(converted) else [[*pair] for pair in converted]  # as with 1 and "1"

    def _items(self, values: Iterable[object]) -> list[Data]:
        items: list[Data] = []
        try:
            for value in values:
                items.append(self.data(value))
        except NotData as error:
            error.path.insert(0, len(items))
            raise
        return items

    def _list(self, values: Iterable[object]) -> Data:
        items = self._items(values)
        if len(items) > KEYED_RECORDS and isinstance(first := items[0], dict) and first:
            records = [item for item in items if isinstance(item, dict) and item.keys() == first.keys()]
            if len(records) == len(items):
                return _table([*first], [[record[key] for key in first] for record in records])
        return items

    def _iterator(self, values: Iterator[Any]) -> Data:
        if self._peeks:
            raise _no_form(values)
        if hasattr(values, "fetchone") and (description := getattr(values, "description", None)):  # a database cursor
            rows = (row.values() if isinstance(row, Mapping) else row for row in self._until_ended(values))
            return self._table([column[0] for column in description], rows)
        return self._list(self._until_ended(values))

    def _until_ended(self, values: Iterator[Any]) -> Iterator[Any]:
        for value in values:
            if self._ended():
                raise TimeoutError
            yield value

    def _table(self, columns: Iterable[object], rows: Iterable[Iterable[object]]) -> dict[str, Data]:
        converted: list[Data] = []
        for row in rows:
            try:
                converted.append(self._items(row))
            except NotData as error:
                error.path.insert(0, len(converted))
                raise
        return _table([self.label(column) for column in columns], converted)

    def _frame(self, frame: Any) -> Data:
        """The index becomes the first columns, unless it only counts the rows."""
        if frame.size > self._left:
            raise self._too_large()
        index, names = frame.index, list(frame.columns)
        if frame.columns.nlevels > 1:
            names = [" / ".join(filter(None, map(self.label, name))) for name in names]
        columns = [column for _, column in frame.items()]
        counts_rows = index.dtype.kind == "i" and index.name is None and list(index) == list(range(len(index)))
        if not counts_rows and (len(index) or any(index.names)):
            names = ["index" if name is None else name for name in index.names] + names
            columns = [index.get_level_values(level) for level in range(index.nlevels)] + columns
        table = self._table(names, zip(*map(_column, columns), strict=True) if columns else [()] * len(frame))
        if any(name is not None for name in frame.columns.names):
            return {"column_levels": self._items(frame.columns.names)} | table
        return table

    def _array(self, array: Any) -> Data:
        if array.size > self._left:
            raise self._too_large()
        if array.ndim == 0:
            return self.data(array[()])
        if array.dtype.names and array.ndim == 1:
            return self._table(array.dtype.names, array)
        return self._list(_column(array))

    def _picture(self, picture: object) -> str:
        if self._peeks:
            raise _no_form(picture)
        if id(picture) not in self._pictures:  # several axes can share one figure
            if len(self.images) == pictures.MOST_IMAGES:
                return f"[An image was left out: a result can have {pictures.MOST_IMAGES}.]"
            self.images.append(pictures.as_image(picture))
            self._pictures[id(picture)] = picture, pictures.mention(len(self.images))
        return self._pictures[id(picture)][1]

    def _too_large(self) -> ToolError:
        return ToolError(f"The tool ran, but its result is over the limit of {self._most:,} values. Ask it for less.")


def compact(data: object) -> str:
    return to_json(data).decode()


def as_text(data: Data) -> str:
    return data if isinstance(data, str) else compact(data)


def as_json(data: Data) -> str:
    """JSON without spaces. A long list or object has a line for each item, so that a cut can fall between two."""
    if not isinstance(data, (list, dict)):
        return compact(data)
    if len(data) < LINE_CHARACTERS and len(line := compact(data)) <= LINE_CHARACTERS:
        return line
    if isinstance(data, list):
        return "[" + ",\n".join(map(as_json, data)) + "]"
    return "{" + ",\n".join(f"{compact(key)}:{as_json(value)}" for key, value in data.items()) + "}"


@lru_cache(maxsize=1000)
def class_names(kind: type) -> frozenset[str]:
    """A class and its bases, each named after its package, as in "pandas.DataFrame"."""
    return frozenset(f"{_package(base)}.{base.__name__}" for base in kind.__mro__)


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _table(columns: list[Data], rows: list[Data]) -> dict[str, Data]:
    return {"row_count": len(rows), "columns": columns, "rows": rows}


def _column(values: Any) -> list[object]:
    """The items of an array, Series or Index. `tolist` is quick, but would spoil NumPy's times and short floats."""
    kind, is_array = values.dtype.kind, "numpy.ndarray" in class_names(values.__class__)
    if kind == "f" and getattr(values.dtype, "itemsize", 8) != 8:
        return list(values if is_array else values.array)
    if kind == "M" and not is_array and getattr(values.array, "unit", "ns") != "ns":
        with suppress(ValueError):  # Python's own times are several times quicker to write, but end with the year 9999
            return list(values.array.to_pydatetime())
    return list(values) if is_array and kind in "mMV" else list(values.tolist())


def _numpy_scalar(value: Any) -> object:
    match value.dtype.kind:
        case "m" | "M" | "c":
            return None if str(value) == "NaT" else str(value)
        case "f":
            return float(str(value))  # 0.1 in 32 bits would otherwise become 0.10000000149011612
        case "V" if value.dtype.names:
            return {name: value[name] for name in value.dtype.names}
    return value.item()


def _digits(number: int) -> str:
    if number.bit_length() > MOST_BITS:
        raise NotData("is a number of over 100,000 digits.")
    return str(Decimal(number))


def _bytes(content: bytes) -> object:
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:
            return content.decode()
    return {"bytes": len(content), "base64": base64.b64encode(content).decode()}


def _fields(value: Any) -> Iterator[tuple[str, object]]:
    """A dataclass's public fields. `repr=False` on a text is the usual way to keep a secret out of sight."""
    for field in dataclasses.fields(value):
        if not field.name.startswith("_") and hasattr(value, field.name):
            content = getattr(value, field.name)
            yield field.name, HIDDEN if isinstance(content, str | bytes) and not field.repr else content


def _private_parts(value: Any, found: dict[int, dict[Any, Any]]) -> dict[Any, Any]:
    """What `_fields` would hide in the dataclasses that a model holds, in the form of Pydantic's `exclude`."""
    if id(value) in found:
        return found[id(value)]
    private: dict[Any, Any] = {}
    parts: Iterable[tuple[object, object]]
    if isinstance(value, (dict, BaseModel)):
        parts = (value if isinstance(value, dict) else vars(value)).items()
    elif isinstance(value, (list, tuple)):
        parts = enumerate(value)
    elif dataclasses.is_dataclass(value):
        public = {name: content for name, content in _fields(value) if content is not HIDDEN}
        private = {field.name: True for field in dataclasses.fields(value) if field.name not in public}
        parts = public.items()
    else:
        return private
    found[id(value)] = {}  # which ends a cycle
    private |= {key: inside for key, part in parts if (inside := _private_parts(part, found))}
    found[id(value)] = private.get("root", {}) if isinstance(value, RootModel) else private
    return found[id(value)]


def _public_attributes(value: object) -> dict[str, object]:
    """Those of a logger, a thread or a UUID are its machinery, so the standard library's classes give none."""
    kind = type(value)
    if _package(kind) in OPAQUE_PACKAGES and not kind.__name__.endswith("Namespace"):
        return {}
    slots = [name for base in kind.__mro__ for name, member in vars(base).items() if inspect.ismemberdescriptor(member)]
    names = [name for name in (*slots, *getattr(value, "__dict__", ())) if not name.startswith("_")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _no_form(value: object) -> NotData:
    return NotData(
        f"is of type {type(value).__name__}, which has no form as data. The tool's author must return something else, "
        "such as text, a dict or a dataclass."
    )
