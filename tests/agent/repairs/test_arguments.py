"""Arguments that have one meaning are repaired from the schema, and no others are touched."""

import datetime
import json
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, BeforeValidator, Field

from vitrina import tool
from vitrina.agent.mcp.tools import TRUSTED, make_tools
from vitrina.agent.repairs import loose_json
from vitrina.agent.repairs.arguments import repaired, tool_named
from vitrina.agent.transcript import Call
from vitrina.ui.render.repairs import SENTENCES


class Stop(BaseModel):
    city: str
    nights: int = 1


@tool
def plan(
    title: str = "",
    max_days: int = 5,
    unit: Literal["celsius", "fahrenheit"] = "celsius",
    size: Literal["mb", "Mb"] = "mb",
    tags: list[str] = [],  # noqa: B006
    meals: list[Literal["lunch", "dinner"]] = [],  # noqa: B006
    stops: list[Stop] = [],  # noqa: B006
    home: Stop | None = None,
    limit: int | None = 10,
    day: datetime.date | None = None,
    country: Annotated[str, Field(pattern="^[A-Z]{2}$")] = "ES",
): ...


(remote,) = make_tools(
    "far", [{"name": "plan", "inputSchema": plan.schema | {"additionalProperties": False}}], TRUSTED, None
)


def repair(arguments, tool=plan):
    return repaired(Call("id", tool.name, arguments, whole=True), {tool.name: tool})


@pytest.mark.parametrize("tool", [plan, remote], ids=["own", "MCP"])
@pytest.mark.parametrize(
    ("written", "meant", "codes"),
    [
        ('{"max_days": null}', {}, ["null"]),
        ('{"max_days": "null", "unit": "", "title": "null"}', {"title": "null"}, ["null", "null"]),
        ('{"limit": "None"}', {"limit": None}, ["null as text"]),
        ('{"limit": null, "tags": null}', {"limit": None}, ["null"]),
        ('{"stops": [{"city": "Vigo", "nights": null}]}', {"stops": [{"city": "Vigo"}]}, ["null"]),
        ('{"tags": "[\\"a\\", \\"b\\"]"}', {"tags": ["a", "b"]}, ["quoted"]),
        ("""{"home": "{'City': 'Vigo'}"}""", {"home": {"city": "Vigo"}}, ["quoted", "parameter name"]),
        ('{"title": "[1]", "tags": "a"}', {"title": "[1]", "tags": ["a"]}, ["one for a list"]),
        ('{"stops": {"city": "Vigo"}}', {"stops": [{"city": "Vigo"}]}, ["one for a list"]),
        ('{"meals": "Lunch"}', {"meals": ["lunch"]}, ["one for a list", "choice"]),
        ('{"meals": ["Lunch", "DINNER"]}', {"meals": ["lunch", "dinner"]}, ["choice"]),
        ('{"maxDays": 2, "Unit": "celsius"}', {"max_days": 2, "unit": "celsius"}, ["parameter name"] * 2),
        (json.dumps('{"title": "é"}'), {"title": "é"}, ["encoded twice"]),
        ('{"arguments": {"title": "a"}}', {"title": "a"}, ["wrapped"]),
        ('{"arguments": "{\\"title\\": \\"a\\"}"}', {"title": "a"}, ["wrapped"]),
        ('{"type": "object", "properties": {"title": "a"}}', {"title": "a"}, ["wrapped"]),
        (
            """{'title': 'it\\'s "True", ]', limit: None,}""",
            {"title": 'it\'s "True", ]', "limit": None},
            ["loose JSON"],
        ),
        ('{"title": "one\n\ttwo"}', {"title": "one\n\ttwo"}, ["loose JSON"]),
        ('```json\n{"title": "```"}\n```', {"title": "```"}, ["fenced"]),
        ("null", {}, ["null arguments"]),
    ],
)
def test_a_habit_is_repaired_and_what_was_written_is_kept(tool, written, meant, codes):
    call = repair(written, tool)
    assert json.loads(call.arguments) == meant and call.written == f"{tool.name} {written}"
    assert [each.code for each in call.repairs] == codes and set(codes) <= SENTENCES.keys()
    tool.parse(call.arguments)


def test_a_word_for_null_is_judged_by_format_and_pattern_too():
    assert json.loads(repair('{"day": "null", "country": "null"}').arguments) == {"day": None}


@pytest.mark.parametrize(
    "written",
    [
        "",
        '{ "title":"null", "max_days":"2" }',  # valid
        '{"title": "cut',
        '{"title": "cut"',
        "{'tags': ['a', 'b'",
        '```json\n{"title": "cut"\n```',
        '{"tags": "[\\"a\\", \\"b"}',
        '{"tags": "a, b"}',
        '{"size": "MB"}',
        '{"Title": "a", "title": "b"}',
        '{"Title": "a", "TITLE": "b"}',
        "{'title': 'a', 'title': 'b'}",
        '{"title": "a"}{"title": "b"}',
        "{'title': 'it''s'}",
        r'{"title": "C:\new\data"}',
        '{"arguments": {"title": "a"}, "max_days": 2}',
        '{"name": "other", "arguments": {"title": "a"}}',
        '{"stops": [{"city": null}]}',
        "{'max_days': 1e999}",
        r"{'title': '\ud83d'}",
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_what_is_valid_cut_off_or_has_two_meanings_is_left_alone(written):
    assert repair(written) == Call("id", "plan", written, whole=True)


def test_the_tool_itself_decides_what_is_valid():
    @tool
    def split(words: Annotated[list[str], BeforeValidator(str.split)], arguments: dict | None = None): ...

    assert not repair('{"words": "a b"}', split).repairs
    assert not repair('{"arguments": {"words": "a b"}}', split).repairs
    assert not repair('{"words": 1}', split).repairs  # its validator raises TypeError


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((name, "get_it") for name in ("Get_It", "getIt", "functions.get_it", "functions.get_it:0", " get_it\n")),
        ("get_it<|channel|>commentary", "get_it"),
        ("Twin", "Twin"),
        *((name, None) for name in ("TWIN", "get", "other.get_it", "")),
    ],
)
def test_a_name_is_repaired_only_if_one_tool_fits(written, meant):
    assert tool_named(written, ["get_it", "twin", "Twin"]) == meant


TEXT = st.text(st.sampled_from("ab '\"\\\n{}[],:é€"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)


@given(st.dictionaries(TEXT, VALUES, max_size=3), st.sampled_from([repr, json.dumps]))
def test_json_and_python_read_as_their_value_and_no_start_of_them_reads_at_all(value, write):
    text = write(value)
    assert loose_json.loads(text) == value
    for end in range(len(text)):
        with pytest.raises(ValueError):
            loose_json.loads(text[:end])
