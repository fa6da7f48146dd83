"""What the model gets of a tool's return value."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import itertools
import json
import logging
import pathlib
import sqlite3
import subprocess
import sys
import threading
import types
import uuid
from typing import Any

import numpy as np
import pandas as pd
import pydantic
import pytest
from pydantic import BaseModel, ConfigDict, Field, RootModel, SecretStr, field_serializer

from vitrina import Output, Table, ToolContext, tool
from vitrina.agent import paging
from vitrina.agent.hosting.access import Access
from vitrina.agent.storage.serial import dump_entry, load_entries
from vitrina.agent.transcript import Result


@pytest.fixture
def returning(run, context):
    """The result of a tool that returns this value. It must survive being saved."""

    def returning(value, context=context):
        def give():
            return value

        result = run(tool(give), context)
        assert load_entries([dump_entry(result)]) == [result]
        return result

    return returning


def table(columns, *rows):
    return {"row_count": len(rows), "columns": columns, "rows": list(rows)}


@dataclasses.dataclass
class Report:
    parts: Any
    key: str = dataclasses.field(default="hunter2", repr=False)
    _cache: str = "hunter2"


class Holder(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    held: Any
    frame: pd.DataFrame | None = Field(None, exclude_if=lambda frame: frame is None)


class Account(BaseModel):
    name: str
    pin: SecretStr = SecretStr("hunter2")
    internal: str = Field("hunter2", exclude=True)
    card: str = "hunter2"

    @field_serializer("card", when_used="json")
    def masked(self, card):
        return "…2"


@pydantic.dataclasses.dataclass
class Login:
    name: str
    pin: str = Field("hunter2", exclude=True)


class Client:
    def __init__(self):
        self.name, self._key, self.api_key = "desk", "hunter2", "hunter2"
        self.headers = {"Authorization": "hunter2", "Accept": "json"}


class Slotted:
    __slots__ = ("_y", "unset", "x")

    def __init__(self):
        self.x, self._y = 1, 2


class Size(enum.Enum):
    SMALL = "s"


NOON = pd.Timestamp("2027-01-02 12:00", tz="Europe/Madrid")
SALES = pd.DataFrame({"shop": ["a", "a", "b"], "year": [1, 2, 1], "sum": [1.5, 2.5, 4.0]})
SMALL = pd.DataFrame({"n": [1, 2]})
CASES = {
    "frame": (SMALL, table(["n"], [1], [2])),
    "filtered frame": (SMALL[SMALL.n > 1], table(["index", "n"], [1, 2])),
    "empty frame": (SMALL[SMALL.n > 2], table(["n"])),
    "frame of nothing": (pd.DataFrame(), table([])),
    "series": (pd.Series({"north": 3}), table(["index", "value"], ["north", 3])),
    "two-level index": (
        SALES.set_index(["shop", "year"])["sum"].head(1),
        table(["shop", "year", "sum"], ["a", 1, 1.5]),
    ),
    "two-level columns": (
        SALES.pivot(index="shop", columns="year", values=["sum"]),
        {"column_levels": [None, "year"]} | table(["shop", "sum / 1", "sum / 2"], ["a", 1.5, 2.5], ["b", 4.0, None]),
    ),
    "odd column names": (pd.DataFrame([[1, 2, 3]], columns=["a", "a", 0]), table(["a", "a", "0"], [1, 2, 3])),
    "kinds of column": (
        pd.DataFrame(
            {
                "when": [NOON, pd.NaT],
                "took": [pd.Timedelta("90s"), pd.NaT],
                "month": [pd.Period("2027-01"), None],
                "kind": pd.Categorical(["x", None]),
                "band": pd.cut([1, 9], [0, 5]),
                "count": pd.array([2**60 + 1, pd.NA], "Int64"),
                "price": [decimal.Decimal("1.10"), decimal.Decimal("nan")],
                "short": np.array([0.1, np.nan], "float32"),
                "masked": pd.array([0.1, None], "Float32"),
            }
        ),
        table(
            ["when", "took", "month", "kind", "band", "count", "price", "short", "masked"],
            ["2027-01-02T12:00:00+01:00", "P0DT0H1M30S", "2027-01", "x", "(0.0, 5.0]", 2**60 + 1, "1.10", 0.1, 0.1],
            [None] * 9,
        ),
    ),
    "index": (pd.MultiIndex.from_tuples([("a", 1)]), [["a", 1]]),
    "column types": (SMALL.dtypes, table(["index", "value"], ["n", "int64"])),
    "long array": (np.arange(2000).reshape(2, -1), [list(range(1000)), list(range(1000, 2000))]),
    "scalars": ([np.int8(1), np.float32(0.1), np.True_, np.str_("a"), np.array(2)], [1, 0.1, True, "a", 2]),
    "numpy times": (np.array(["2027-01-02", "NaT"], "datetime64[ns]"), ["2027-01-02T00:00:00.000000000", None]),
    "numpy span": ([np.timedelta64(5, "D")], ["5 days"]),
    "structured": (np.array([(1, 0.1)], [("n", "i4"), ("x", "f4")]), table(["n", "x"], [1, 0.1])),
    "masked": (np.ma.array([0.5, 1], "float32", mask=[0, 1]), [0.5, None]),
    "frame in a dict in a dataclass": (
        Report({"q": SMALL}),
        {"parts": {"q": table(["n"], [1], [2])}, "key": "[hidden]"},
    ),
    "frame in a model": (Holder(held=np.int8(1), frame=SMALL), {"held": 1, "frame": table(["n"], [1], [2])}),
    "NaT in a model": (Holder(held=[pd.NaT, pd.NA, b"\xff"]), {"held": [None, None, {"bytes": 1, "base64": "/w=="}]}),
    "only NaT in a model": (Holder(held=pd.NaT), {"held": None}),
    "dataclass in a model": (Holder(held={"all": [Report(1)]}), {"held": {"all": [{"parts": 1}]}}),
    "dataclass in a root model": (RootModel[list[Report]]([Report(1)]), [{"parts": 1}]),
    "Pydantic's dataclass": (Login("a"), {"name": "a"}),
    "model's secrets": (Account(name="a"), {"name": "a", "pin": "**********", "card": "…2"}),
    "object's secrets": (
        Client(),
        {"name": "desk", "api_key": "[hidden]", "headers": {"Authorization": "[hidden]", "Accept": "json"}},
    ),
    "slots": ([Slotted(), types.SimpleNamespace(a=1)], [{"x": 1}, {"a": 1}]),
    "set": ({3, 1, 2}, [1, 2, 3]),
    "named tuple": (collections.namedtuple("Point", "x y")(1, 2), {"x": 1, "y": 2}),
    "keys": ({(1, 2): 0, None: 1, datetime.date(2027, 1, 2): 2}, {"[1,2]": 0, "null": 1, "2027-01-02": 2}),
    "keys that look alike": ({1: "a", "1": "b"}, [["1", "a"], ["1", "b"]]),
    "small things": (
        [Size.SMALL, pathlib.PurePosixPath("a/b"), uuid.UUID(int=0), fractions.Fraction(1, 3), b"tea", "\ud83d"],
        ["s", "a/b", str(uuid.UUID(int=0)), "1/3", "tea", "?"],
    ),
    "numbers": ([10**30, 10**5000, float("nan"), -float("inf")], [10**30, "1" + "0" * 5000, None, "-Infinity"]),
    "huge cell": ([{"n": 10**400}], [{"n": 10**400}]),
    "nothing": (None, None),
    "iterators": (
        {"map": map(str, [1]), "expression": (n for n in [1, 2]), "values": {"a": 1}.values(), "range": range(2)},
        {"map": ["1"], "expression": [1, 2], "values": [1], "range": [0, 1]},
    ),
    "many records": ([{"n": n} for n in range(201)], table(["n"], *([n] for n in range(201)))),
}


@pytest.mark.parametrize("name", CASES)
def test_the_model_gets_the_whole_value_as_json(returning, name):
    value, expected = CASES[name]
    result = returning(value)
    assert result.status == "done", result.text
    assert json.loads(result.text) == expected and "hunter2" not in dump_entry(result)


def test_a_cycle_is_named_and_a_value_that_is_only_shared_is_given_twice(returning):
    shared = [1]
    node = {"a": shared, "b": shared}
    node["self"] = node
    expected = {"a": [1], "b": [1], "self": "[circular reference to the dict that holds this]"}
    assert json.loads(returning(node).text) == expected


@pytest.mark.parametrize("value", [object(), threading.Lock(), len, lambda: 0, Client, sys, logging.getLogger()])
def test_what_has_no_form_as_data_is_an_error_that_says_where_it_is(returning, value):
    result = returning({"rows": [0, value]})
    assert result.status == "failed" and " at 0x" not in result.text
    assert f"The tool ran, but its result['rows'][1] is of type {type(value).__name__}," in result.text


def test_a_value_without_end_is_an_error(returning, tmp_path):
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert "nested more than 100 levels" in returning(deep).text
    assert "over the limit of 300,000 values" in returning(itertools.count(), ToolContext(tmp_path, Access())).text


def test_a_cursor_is_read_on_its_own_thread_and_keeps_its_column_names(run):
    @tool
    def query(rows: bool):
        database = sqlite3.connect(":memory:")
        database.row_factory = sqlite3.Row
        cursor = database.execute("SELECT 1 AS n, 'a' AS letter")
        return cursor.fetchall() if rows else cursor

    assert json.loads(run(query, rows=False).text) == table(["n", "letter"], [1, "a"])
    assert json.loads(run(query, rows=True).text) == [{"n": 1, "letter": "a"}]


def test_an_async_tools_value_is_converted_off_the_event_loop(run):
    @tool
    async def lazy():
        return (threading.current_thread().name for _ in "a")

    assert json.loads(run(lazy).text) != ["vitrina-loop"]


def test_a_long_table_gives_its_size_first_and_can_be_read_to_its_end_in_whole_rows(returning, tmp_path):
    frame = pd.DataFrame({"id": range(100_000), "note": "some words"})
    result = paging.cap(returning(frame), None)
    earlier = Result("call", "done", "", full="An earlier result with the same id.")
    context = ToolContext(tmp_path, entries=[earlier, result])
    assert result.text.startswith('{"row_count":100000,') and "of 100,002. To read on" in result.text
    parts, text = [], result.text
    while "[Cut at" in text:
        part, _, note = text.rpartition("\n\n")
        assert part.endswith('words"],\n')
        parts.append(part)
        text = paging.read_result(context, "call", int(note.rpartition("=")[2].rstrip(")]")))
    assert json.loads("".join(parts) + text)["rows"] == frame.to_numpy().tolist()


def test_a_result_that_is_too_long_to_keep_says_so_at_both_ends(returning, tmp_path):
    text = returning("line\n" * 100_000, ToolContext(tmp_path, Access())).text
    assert text.startswith("[This result has 500,000 characters, and only the first 400,000 can be read.]")
    assert text.endswith("[100,000 more characters were not kept. Ask the tool for less.]")


def test_data_shows_as_a_table_or_a_tree(returning):
    assert returning(SMALL).displays == (Table(["n"], [[1], [2]]),)
    assert returning([{"a": 1, "b": [2]}, {"a": 3}]).displays == (Table(["a", "b"], [[1, "[2]"], [3, None]]),)
    assert returning('[{"a": 1}]').displays == (Table(["a"], [[1]]),)
    assert returning(Output("Two rows.", SMALL)).displays == (Table(["n"], [[1], [2]]),)
    tree, inner = returning({"total": 3, "by day": SMALL}).displays
    assert [branch.name for branch in tree.branches] == ["total", "by day"]
    assert inner == Table(["n"], [[1], [2]], "by day")
    assert not any(returning(value).displays for value in ("words", 3, [], None, "[not JSON"))


def test_a_large_table_keeps_a_preview_and_can_be_unpacked_whole(returning):
    whole = Table(["n", "text"], [[n, "x" * 600] for n in range(2000)], "Caption")
    (shown,) = returning(Output("Rows.", whole)).displays
    assert len(shown.rows) <= 200 and shown.length == 2000 and shown.unpacked() == whole
    (part,) = returning(dataclasses.replace(whole, partial=True)).displays
    assert part.partial and not part.packed


def test_a_tree_stays_small_however_large_its_data(returning):
    data = {f"key {n}": [[n, "x" * 1000]] * 30 for n in range(100)}
    (tree,) = returning(data).displays
    assert len(json.dumps(dataclasses.asdict(tree))) < 250_000 and tree.branches[-1].text == "… and 50 more"


def test_converting_imports_no_large_library():
    code = """
import sys, types
from vitrina.agent import outputs, hosting
outputs.of([types.SimpleNamespace(a={1}), b"GIF89a"], hosting.access.OWNER, bool)
assert not {"pandas", "numpy", "PIL", "matplotlib"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
