import datetime
import decimal
import enum
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from vitrina import Figure, Output, Table, ToolContext, tool
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.tools.catalog import catalog
from vitrina.tools.support import toolfiles
from vitrina.tools.support.assistants import assistants


class Place(BaseModel):
    city: str


class Size(enum.Enum):
    SMALL = "s"


def test_hints_give_the_schema_and_the_docstring_the_descriptions(run):
    @tool
    def book(place: Place, json: Annotated[int, Field(ge=1)], context: ToolContext, unit: Literal["c", "f"] = "c"):
        """Book a trip.

        Args:
            json: How many
                people.
        """
        return [place.city, json, unit, context.access.user]

    assert book.description == "Book a trip." and book.schema["required"] == ["place", "json"]
    assert book.schema["properties"]["json"] == {"type": "integer", "minimum": 1, "description": "How many people."}
    assert book.schema["properties"]["unit"] == {"type": "string", "enum": ["c", "f"], "default": "c"}
    assert run(book, place={"city": "Cádiz"}, json="2").text == '["Cádiz",2,"c","owner"]'
    assert "json: Input should be greater than or equal to 1" in run(book, place={"city": ""}, json=0).text
    assert "context: Extra inputs" in run(book, place={"city": ""}, json=1, context={}).text


def test_arguments_arrive_as_their_types_and_odd_values_go_back_as_plain_ones(run):
    @tool
    async def odd(day: datetime.date, size: Size):
        row = [day + datetime.timedelta(1), size, decimal.Decimal("1.5"), float("nan")]
        return Output("lone \ud83d", Table(list("abcd"), [row]), Figure("n", 3))

    result = run(odd, day="2027-01-01", size="s")
    assert result.text == "lone ?" and result.displays[0].rows == [["2027-01-02", "s", "1.5", None]]


def test_a_function_that_a_model_could_not_call_is_refused():
    def spread(*things): ...

    with pytest.raises(TypeError, match="cannot take"):
        tool(spread)


def test_a_visitor_cannot_run_an_owners_tool_even_if_it_is_handed_over(run, tmp_path):
    @tool(owner_only=True)
    def private():
        return "ran"

    assert run(private).text == "ran"
    assert run(private, ToolContext(tmp_path, Access())).status == "failed"


GOOD = "from vitrina import tool\n@tool\ndef {}() -> str:\n    return 'año'\n"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("x = (\n", "line 1: SyntaxError"),
        ("\nimport nothing_like_it\n", "line 2: ModuleNotFoundError"),
        ("\n\nraise SystemExit\n", "line 3: SystemExit"),
        ("from vitrina import tool\n@tool\ndef f(x: 'Missing'): ...\n", "line 2: A tool was left out"),
        ("x = 1\n", "has no tools"),
        (GOOD.format("good"), "the name good is taken"),
        (None, "could not be read"),
    ],
)
def test_a_broken_file_is_named_and_the_rest_load(tmp_path, monkeypatch, source, problem):
    (tmp_path / "good.py").write_text(GOOD.format("good"), "utf-8-sig", newline="\r\n")
    if source:
        (tmp_path / "bad.py").write_text(source, "utf-8")
    monkeypatch.setenv("VITRINA_TOOL_FILES", f"{tmp_path / 'good.py'}, {tmp_path / 'bad.py'}")
    found = catalog(OWNER)
    assert found.tools["good"]() == "año" and "good" in found.added
    assert len(found.problems) == 1 and "bad.py" in found.problems[0] and problem in found.problems[0]


def test_a_file_runs_again_only_when_it_has_changed(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(GOOD.format("one"), "utf-8")
    assert toolfiles.load(file) is toolfiles.load(file)
    file.write_text(GOOD.format("two"), "utf-8")
    assert [each.name for each in toolfiles.load(file).tools] == ["two"]


def test_visitors_get_only_the_hosts_tools_that_are_listed(tmp_path, monkeypatch):
    (tmp_path / "host.py").write_text(GOOD.format("shared") + GOOD.format("kept"), "utf-8")
    monkeypatch.setenv("VITRINA_TOOL_FILES", str(tmp_path / "host.py"))
    assert not catalog(Access()).tools.keys() & {"shared", "kept", "ping_host", "run_diagnostic"}
    monkeypatch.setenv("VITRINA_VISITOR_TOOLS", "shared")
    assert catalog(Access()).added == {"shared"}


def test_assistants_name_real_tools_and_users_can_add_their_own(tmp_path):
    folder = tmp_path / "home" / "assistants"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_text('name = "Mine"\nsystem = "Be brief."\n', "utf-8-sig")
    (folder / "bad.toml").write_text('name = "Bad"\n')
    found, problems = assistants(OWNER)
    assert len(found) == 8 and next(iter(found)) == "General" and found["Mine"].system == "Be brief."
    assert len(problems) == 1 and "bad.toml: system: Field required" in problems[0]
    for assistant in found.values():
        assert {name for starter in assistant.starters for name in starter.needs} <= set(assistant.config.tools)
        assert set(assistant.tools) <= catalog(OWNER).tools.keys()
    assert "Mine" not in assistants(Access())[0]
