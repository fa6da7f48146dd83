"""`Agent.ask` and `ask_async`, wherever scripts call them from; and tools that could hold up the shared loop."""

import asyncio
import itertools
import json
import multiprocessing
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scripted.model import call, until
from vitrina import Agent, Fault, Refused, tool
from vitrina.agent.context import Request
from vitrina.agent.draft import Draft
from vitrina.agent.transcript import Setup


def test_ask_async_works_from_one_event_loop_after_another(model, bench):
    async def approve(call):
        await asyncio.sleep(0)
        return threading.current_thread() is threading.main_thread()

    agent = bench.agent()
    for key in "ab":
        assert asyncio.run(agent.ask_async(model.play({"calls": [call("change", key=key)]}, key), approve)) == key
    with pytest.raises(Fault, match="did not accept"):
        asyncio.run(agent.ask_async(model.play({"status": [401]})))
    assert bench.ran == ["a", "b"]


def test_ask_works_inside_a_running_loop_as_in_a_notebook(model):
    async def cell():
        return Agent("anthropic:scripted").ask(model.play("Hello."))

    assert asyncio.run(cell()) == "Hello."


def test_cancelling_ask_async_stops_the_turn_and_the_agent_goes_on(model):
    agent = Agent("anthropic:scripted")

    async def give_up():
        asking = asyncio.create_task(agent.ask_async(play := model.play({"wait": 60})))
        await asyncio.to_thread(until, lambda: model.seen(play))
        asking.cancel()
        return await agent.ask_async(model.play("Next."))

    assert asyncio.run(give_up()) == "Next."
    assert [entry.reason for entry in agent.chat.entries if entry.kind == "halt"] == ["stopped"]


def test_questions_from_several_threads_and_tasks_each_get_their_own_answer(model):
    agent, answers = Agent("anthropic:scripted"), [f"Answer {number}." for number in range(8)]
    plays = [model.play({"text": answer, "wait": 0.02}) for answer in answers]

    async def together():
        return await asyncio.gather(*map(agent.ask_async, plays))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(agent.ask, plays)) == answers == asyncio.run(together())


def test_a_tool_can_ask_another_agent_and_is_told_how(model):
    inner = Agent("anthropic:scripted")

    async def blocking():
        return inner.ask("Hello")

    async def awaiting():
        return await inner.ask_async(model.play("From async."))

    def threaded():
        return inner.ask(model.play("From sync."))

    def itself():
        return outer.ask("Hello")

    outer = Agent("anthropic:scripted", tools := [blocking, awaiting, threaded, itself])
    assert outer.ask(model.play({"calls": [call(each.__name__) for each in tools]}, "Done.")) == "Done."
    texts = [outer.chat.turn.results[each.id].text for each in outer.chat.turn.calls]
    assert "await agent.ask_async(text)" in texts[0] and texts[1:3] == ["From async.", "From sync."]
    assert "Use another Agent" in texts[3]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_agent_works_after_a_fork_and_in_its_parent(model):
    agent, play = Agent("anthropic:scripted"), model.play("In the child.")
    agent.ask(model.play("Before."))
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(agent.ask(play) != "In the child."))
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0 and agent.ask(model.play("After.")) == "After." and agent.chat.folder.exists()


@pytest.mark.parametrize("error", [asyncio.CancelledError, KeyboardInterrupt, BaseException])
def test_whatever_a_tool_raises_is_a_failed_call(model, bench, error):
    async def waits():
        raise error

    def blocks():
        raise error

    turn = bench.ask(model.play({"calls": [call("waits"), call("blocks")]}, "Done."), tools=[waits, blocks])
    assert turn.answer == "Done." and bench.outcomes == ["failed", "failed"]


def test_a_generator_runs_off_the_loop_and_ends_at_its_timeout(run):
    threads, ended = [], threading.Event()

    @tool(timeout=0.2)
    def endless():
        try:
            for number in itertools.count():
                threads.append(threading.current_thread().name)
                time.sleep(0.01)
                yield number
        finally:
            ended.set()

    @tool
    async def teas():
        yield "green"
        yield "black"

    assert "timed out" in run(endless).text and ended.wait(20) and "vitrina-loop" not in threads
    assert run(teas).text == "black"


def draft_of_a_call():
    draft = Draft(Request(Setup("anthropic:m", "", (), 1, 1), []))
    return draft, draft.begin_call("id", "tool")


def test_a_long_argument_is_neither_copied_nor_parsed_for_each_chunk():
    draft, place = draft_of_a_call()
    draft.write_arguments(place, '{"text": "' + "x" * 2_000_000)
    tracemalloc.start()
    draft.write_arguments(place, 'a \\"brace\\" }')
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    draft.write_arguments(place, '"}')
    assert peak < 100_000 and draft.parts[0].whole and len(draft.parts[0].arguments) == 2_000_025


@given(
    st.dictionaries(st.text('{}"\\a'), st.text('{}"\\a\r\n') | st.just({"a": "}" * 1500}), min_size=1),
    st.integers(1, 9),
)
def test_arguments_are_whole_exactly_when_their_last_chunk_has_come(arguments, size):
    (draft, place), text = draft_of_a_call(), json.dumps(arguments)
    for at in range(0, len(text), size):
        assert not draft.call(place).whole
        draft.write_arguments(place, text[at : at + size])
    assert draft.parts[0].whole and draft.parts[0].arguments == text


def test_an_agent_with_no_model_can_be_a_tool_but_cannot_be_asked(monkeypatch):
    monkeypatch.setattr("vitrina.agent.providers.default_model", lambda: "")

    def echo(text: str) -> str:
        """Repeat a text."""
        return text

    agent = Agent(tools=[echo], tool_choice="echo")
    helper = agent.as_tool("helper", "Repeats things.")
    assert (helper.config.model, helper.config.tool_choice, helper.client) == ("", "tool:echo", None)
    assert [each.name for each in helper.tools()] == ["echo"]
    with pytest.raises(Refused, match="No model is set up"):
        agent.ask("Hello")
    with pytest.raises(Refused, match="names no provider"):
        Agent("nobody:x")
