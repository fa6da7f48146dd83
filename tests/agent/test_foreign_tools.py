"""Tools that were made with the real LangChain and Strands libraries."""

import base64
import inspect
import json
from datetime import date
from typing import Annotated

import pytest
import strands
from langchain_core import tools as langchain
from langchain_core.runnables import RunnableConfig
from pydantic import BaseModel, Field

from tests.scripted.model import call
from vitrina import Agent, Image, tool

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


def year(day: date) -> int:
    """Name the year.

    Args:
        day: Any day.
    """
    return day.year


async def year_later(day: date) -> int:
    """Name the year.

    Args:
        day: Any day.
    """
    return day.year


class Day(BaseModel):
    day: date = Field(description="Any day.")


class WithSchema(langchain.BaseTool):
    name: str = "year"
    description: str = "Name the year."
    args_schema: type[BaseModel] = Day

    def _run(self, day, run_manager=None):
        return day.year

    async def _arun(self, day):
        raise NotImplementedError


class WithHints(langchain.BaseTool):
    name: str = "year"
    description: str = "Name the year."

    def _run(self, day: Annotated[date, "Any day."], config: RunnableConfig, run_manager=None):
        return day.year


class Calendar:
    @strands.tool
    def year(self, day: date) -> int:
        """Name the year.

        Args:
            day: Any day.
        """
        return day.year


@pytest.mark.parametrize(
    "theirs",
    [
        langchain.tool(year),
        langchain.tool(year_later, parse_docstring=True),
        langchain.StructuredTool.from_function(year, args_schema=Day, coroutine=year_later),
        WithSchema(),
        WithSchema,
        WithHints(),
        strands.tool(year),
        strands.tool(year_later),
        Calendar().year,
    ],
)
def test_each_kind_keeps_its_words_its_types_and_its_source(run, theirs):
    made = tool(theirs)
    assert made.description == "Name the year." and made.schema["required"] == list(made.schema["properties"]) == [
        "day"
    ]
    assert made.schema["properties"]["day"]["description"].startswith("Any day.")
    assert run(made, day="2027-01-09").text == "2027"
    assert run(made, day="soon").status == run(made).status == "failed"
    assert "return day.year" in inspect.getsource(inspect.unwrap(made.function))


def test_an_agent_runs_them_under_their_own_names(model):
    shout = langchain.Tool("Shout it", lambda text: text.upper(), "Shout.")
    schema = {"json": {"type": "object", "properties": {"day": {"type": "string", "description": "ISO."}}}}
    renamed = strands.tool(name="which-year", description="Other words.", inputSchema=schema)(year)
    play = model.play({"calls": [call("Shout_it", tool_input="hi"), call("which-year", day="2027-01-09")]}, "Done.")
    agent = Agent("anthropic:scripted", [shout, renamed])
    assert agent.ask(play) == "Done."
    assert sorted(result.text for result in agent.chat.turn.results.values()) == ["2027", "HI"]
    assert "Other words." in (sent := json.dumps(model.bodies(play)[0]["tools"])) and "ISO." in sent


def test_what_langchain_injects_is_hidden_and_cannot_be_set(run):
    @langchain.tool(response_format="content_and_artifact")
    def whose(
        config: RunnableConfig,
        call_id: Annotated[str, langchain.InjectedToolCallId],
        user: Annotated[str, langchain.InjectedToolArg] = "guest",
    ):
        """Say whose."""
        return f"{user} {bool(call_id)} {'configurable' in config}", "an artifact"

    @langchain.tool
    def needy(user: Annotated[str, langchain.InjectedToolArg]):
        """Need a user."""

    assert tool(whose).schema["properties"] == {} and run(tool(whose)).text == "guest True True"
    assert run(tool(whose), user="root").status == "failed"

    class ForUser(Day):
        user: Annotated[str, langchain.InjectedToolArg]

    for theirs in (needy, WithSchema(args_schema=ForUser)):
        with pytest.raises(TypeError, match="needs `user` from a LangChain agent"):
            tool(theirs)


@pytest.mark.parametrize(("handler", "text"), [(False, "No."), (True, "No."), ("Sorry.", "Sorry."), (repr, "ToolExc")])
def test_a_tool_exception_is_a_failure_in_the_tools_own_words(run, handler, text):
    async def refuse():
        """Refuse."""
        raise langchain.ToolException("No.")

    result = run(tool(langchain.StructuredTool.from_function(coroutine=refuse, handle_tool_error=handler)))
    assert result.status == "failed" and result.text.startswith(f"Error: {text}")


def test_a_tool_that_is_not_finished_does_not_run_twice(run):
    runs = []

    @langchain.tool
    def unfinished():
        """Stop halfway."""
        runs.append(1)
        raise NotImplementedError

    assert run(tool(unfinished)).status == "failed" and runs == [1]


def giving(decorator, value):
    def give():
        """Give a value."""
        return value

    return tool(decorator(give))


def test_values_come_back_as_they_are_and_not_as_text():
    rows = [{"type": "text", "text": "a record", "day": date(2027, 1, 9)}]
    assert giving(langchain.tool, rows)() is giving(strands.tool, rows)() is rows
    assert giving(langchain.tool(response_format="content_and_artifact"), (rows, "an artifact"))() is rows
    assert giving(strands.tool, {"status": "success", "content": [{"json": rows}]})() is rows


def test_blocks_become_text_images_and_errors(run):
    image = Image("image/png", base64.b64encode(PNG).decode())
    blocks = [{"text": "Look."}, {"image": {"format": "png", "source": {"bytes": PNG}}}]
    for made in (
        giving(strands.tool, {"status": "success", "content": blocks}),
        giving(
            langchain.tool, [{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": image.url}}]
        ),
    ):
        assert made().text == "Look." and image in made().displays
    result = run(giving(strands.tool, {"status": "error", "content": [{"text": "No."}]}))
    assert (result.status, result.text) == ("failed", "Error: No.")


def test_a_strands_generator_stays_one_and_gets_its_context(run):
    @strands.tool(context=True)
    async def slow(tool_context: strands.ToolContext):
        """Take a while."""
        yield "Halfway."
        yield {"status": "success", "content": [{"text": f"I am {tool_context.tool_use['name']}."}]}

    @strands.tool(context=True)
    def nosy(tool_context: strands.ToolContext):
        """Read the agent's state."""
        return tool_context.agent.state

    assert tool(slow).schema["properties"] == {} and inspect.isasyncgen(tool(slow)())
    assert "I am slow." in run(tool(slow)).text and "content" not in run(tool(slow)).text
    assert "no Strands agent here" in run(tool(nosy)).text
    with pytest.raises(TypeError, match="needs its object"):
        tool(Calendar.year)
