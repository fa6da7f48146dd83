"""What a tool yields and prints while it runs, and the traceback when it fails."""

import asyncio
import functools
import json
import sys
import threading
from collections.abc import AsyncGenerator, Generator, Iterator
from dataclasses import dataclass

import pytest

from tests.scripted.model import call
from vitrina import ToolContext, ToolError, tool
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import execute
from vitrina.agent.hosting.access import Access
from vitrina.agent.transcript import Call


@pytest.fixture
def watch(context):
    """A function's result, and the activity that it reported."""

    def watch(function, context=context):
        made, reported = tool(function), []
        call = Call("call", made.name, "{}", whole=True)
        return submit(execute(call, {made.name: made}, context, reported.append)).result(), reported

    return watch


def steps():
    yield "Reading"
    yield {"done": 1}
    yield map(str, [1, 2])


async def async_steps():
    for step in steps():
        yield step


@functools.wraps(steps)
def decorated_steps():
    return steps()


@pytest.mark.parametrize("function", [steps, async_steps, decorated_steps])
def test_each_yield_is_progress_and_the_last_is_the_result(watch, function):
    result, reported = watch(function)
    assert [activity.progress for activity in reported] == ["Reading", '{"done":1}', "(map)"]
    assert result.text == '["1","2"]'


@dataclass
class Order:
    id: int


def orders() -> Iterator[Order]:
    yield from map(Order, [1, 2])


async def async_orders() -> AsyncGenerator[Order]:
    for order in orders():
        yield order


def no_orders() -> "Generator[Order, None, None]":  # noqa: UP037, UP043
    yield from ()


def rows() -> Iterator[dict]:
    yield "Reading"
    yield from ({"id": id} for id in (1, 2, 3))


async def async_rows():
    for row in rows():
        yield row


def test_a_generator_whose_hint_names_a_record_gives_all_its_values(watch):
    assert [watch(each)[0].text for each in (orders, async_orders, no_orders)] == ['[{"id":1},{"id":2}]'] * 2 + ["[]"]


@pytest.mark.parametrize("function", [rows, async_rows])
def test_a_last_value_that_may_be_one_row_of_several_says_so(watch, function):
    result = watch(function)[0]
    assert result.text == '{"id":3}\n\n[This is only the last of 3 like values that the tool yielded.]'
    assert [display.kind for display in result.displays] == ["tree", "note"]


def test_the_model_is_told_that_a_tool_only_printed(watch):
    def report():
        print("Total: 3")

    result = watch(report)[0]
    assert result.printed == "Total: 3\n" and result.text.startswith("The tool returned nothing. What it printed")


def test_what_a_generator_returns_is_its_result(watch):
    def count():
        yield "Counting"
        return 0

    assert watch(count)[0].text == "0"


@pytest.mark.parametrize("make", [steps, async_steps])
def test_a_generator_that_a_tool_only_returns_keeps_all_its_values(watch, make):
    def listing():
        return make()

    assert json.loads(watch(listing)[0].text) == ["Reading", {"done": 1}, ["1", "2"]]


def test_parallel_calls_keep_their_own_prints_and_the_model_gets_none(model, bench, capsys):
    both = threading.Barrier(2, timeout=20)

    def blocking():
        print("sync first")
        both.wait()
        print("sync second", file=sys.stderr)

    async def awaiting():
        print("async first")
        await asyncio.to_thread(both.wait)
        sys.stdout.writelines(["async ", "second\n"])

    play = model.play({"calls": [call("blocking"), call("awaiting")]}, "Done.")
    turn = bench.ask(play, tools=[blocking, awaiting])
    printed = [turn.results[each.id].printed for each in turn.calls]
    assert printed == ["sync first\nsync second\n", "async first\nasync second\n"]
    assert "sync first" not in model.seen(play)[-1]["raw"] and capsys.readouterr().err == "sync second\n"


def test_prints_are_reported_as_they_come_and_only_the_end_is_kept(watch):
    def chatty():
        for number in range(3000):
            print("line", number)
        raise ToolError("No.")

    result, reported = watch(chatty)
    assert reported[0].printed == "line" and len(result.printed) < 10_100
    assert result.printed.startswith("[Earlier output") and result.printed.endswith("line 2999\n")


def parse():
    print("the host's words")
    try:
        json.loads("{")
    except ValueError as error:
        raise LookupError("no such ticket") from error


async def async_parse():
    yield parse()


@pytest.mark.parametrize("function", [parse, async_parse])
def test_the_owner_gets_a_traceback_that_starts_at_their_own_line(watch, function):
    result, _ = watch(function)
    starts = [part.splitlines()[0] for part in result.traceback.split("(most recent call last):\n")[1:]]
    assert len(starts) == 2 and all(__file__ in start for start in starts)
    assert result.traceback.endswith("LookupError: no such ticket") and "Traceback" not in result.text


def test_the_model_is_told_the_tools_own_line_and_not_a_librarys(watch):
    def broken():
        json.loads("{")

    assert "(test_activity.py, line" in watch(broken)[0].text


def test_a_visitor_gets_neither_the_traceback_nor_the_prints(watch, tmp_path):
    result, reported = watch(parse, ToolContext(tmp_path, Access()))
    assert (result.status, result.traceback, result.printed, reported) == ("failed", "", "", [])


def test_a_failure_outside_the_tool_has_no_traceback(run):
    result = run(tool(parse), unknown=1)
    assert result.status == "failed" and not result.traceback
