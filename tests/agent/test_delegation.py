"""Agents as tools. A sub-agent's task names the play that the scripted model follows for it."""

import json
from dataclasses import replace

import pytest

from tests.scripted.model import WIRES, call, until
from vitrina import Agent, Refused, tool
from vitrina.agent import providers, settings
from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.live_updates import snapshot
from vitrina.agent.prices import total_cost
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.transfer import export_chat, import_chat
from vitrina.agent.transcript import Decision, Result, everything, last_turn
from vitrina.tools.catalog import catalog
from vitrina.ui.render.export import as_html


def helper(tools, **options):
    return Agent(tools=tools, system="You help.", **options).as_tool("helper", "Helps.")


def delegating(model, *steps, levels=1):
    """A play that hands these steps down through so many sub-agents."""
    play = model.play(*steps)
    for _ in range(levels):
        play = model.play({"calls": [call("helper", task=play)]}, "Passed on.")
    return play


def chain(tools, levels):
    for _ in range(levels):
        tools = [helper(tools)]
    return tools


def statuses(chat):
    return [entry.status for entry in everything(chat.entries) if entry.kind == "result"]


@pytest.mark.parametrize("wire", WIRES)
def test_a_sub_agent_has_its_own_prompt_and_tools_and_only_its_answer_comes_back(model, bench, wire):
    inner = model.play({"calls": [call("lookup", key="secret")]}, "Found it.")
    outer = model.play({"calls": [call("helper", task=inner)]}, "Done.")
    turn = bench.ask(f"private words {outer}", wire, tools=[helper(bench.tools)])
    assert (turn.answer, bench.texts, bench.ran) == ("Done.", ["Found it."], ["secret"])
    assert "You help." in model.seen(inner)[0]["raw"] and "private words" not in model.seen(inner)[1]["raw"]
    assert "lookup" not in model.seen(outer)[1]["raw"]
    (nested,) = turn.nested.values()
    assert [each.body for each in exchanges(nested.entries, nested)] == model.bodies(inner)


def test_the_cost_adds_up_over_levels_and_providers(model, bench):
    inner = helper([], model="openai:gpt-5")
    play = delegating(model, {"text": "Deep.", "tokens": 1_000_000}, levels=2)
    turn = bench.ask(play, model="anthropic:claude-sonnet-5-6", tools=[helper([inner])])
    assert [reply.model.partition(":")[0] for reply in turn.all_replies].count("openai") == 1
    assert total_cost(turn.all_replies) > 1 > total_cost(turn.replies)


@pytest.mark.parametrize("allow", [True, False])
def test_a_call_three_levels_down_waits_for_the_person(model, bench, allow):
    tools = chain(bench.tools, 3)
    bench.ask(delegating(model, {"calls": [call("change", key="a")]}, "Changed.", levels=3), tools=tools)
    assert bench.chat.waiting and bench.ran == []
    turn = (bench.allow if allow else bench.deny)(tools=tools)
    assert turn.answer == "Passed on." and bench.ran == ["a"] * allow
    assert statuses(bench.chat) == ["done" if allow else "denied", "done", "done", "done"]


def test_two_sub_agents_whose_calls_have_one_id_are_decided_apart_while_a_third_works(model, bench):
    first, second = (model.play({"calls": [call("change", key=key) | {"id": "same"}]}, "Ok.") for key in "ab")
    slow = model.play({"calls": [call("lookup", key="slow", seconds=60)]})
    agent = bench.agent(tools=[helper(bench.tools)])
    bench.chat.send(model.play({"calls": [call("helper", task=each) for each in (first, second, slow)]}), agent)
    until(lambda: len(undecided_calls(bench.chat.turn)) == 2 and bench.ran)
    decision = Decision(undecided_calls(bench.chat.turn)[1].id)
    assert bench.chat.decide(decision, agent) and not bench.chat.decide(decision, agent)
    until(lambda: bench.outcomes == [None, "done", None])
    assert bench.ran == ["slow", "b"]


def test_ask_passes_a_sub_agents_call_to_approve(model, bench):
    agent, asked = bench.agent(tools=[helper(bench.tools)]), []
    play = delegating(model, {"calls": [call("change", key="a")]}, "Changed.")
    assert agent.ask(play, lambda call: not asked.append(call.name)) == "Passed on."
    assert (asked, bench.ran) == (["change"], ["a"])


def test_ask_first_and_step_mode_reach_a_sub_agents_calls(model, new_bench):
    for options in ({"ask_first": {"lookup": True}}, {"stepping": True}):
        bench = new_bench()
        options |= {"tools": [helper(bench.tools)]}
        bench.ask(delegating(model, {"calls": [call("lookup", key="a")]}, "Found."), **options)
        while not bench.chat.turn.nested:
            bench.resume(**options)
        assert [call.name for call in undecided_calls(bench.chat.turn)] == ["lookup"] and bench.ran == []
        bench.decide(Result(undecided_calls(bench.chat.turn)[0].id, "done", "typed", by_person=True), **options)
        assert bench.texts == ["Found."] and bench.ran == []


def test_an_assistant_gets_the_persons_rewordings_of_its_tools(model, bench):
    support, inner = catalog(OWNER).tools["ask_customer_support"], model.play("Fine.")
    play = model.play({"calls": [call(support.name, task=inner)]}, "Done.")
    bench.ask(play, tools=[support], descriptions={"get_order": "My own words."})
    assert "My own words." in model.seen(inner)[0]["raw"]


@pytest.mark.parametrize(("in_message", "asks"), [("", True), ("a.example/x", False)])
def test_an_address_in_a_task_was_not_given_by_the_person(model, bench, in_message, asks):
    @tool(address="url")
    def fetch(url: str) -> str:
        return "A page."

    inner = model.play({"calls": [call("fetch", url="a.example/x")]}, "Read.")
    outer = model.play({"calls": [call("helper", task=f"Read a.example/x {inner}")]}, "Done.")
    bench.ask(f"{in_message} {outer}", tools=[helper([fetch])])
    assert bench.chat.waiting is asks


@pytest.mark.parametrize("last", [call("lookup", key="b", seconds=60), call("change", key="b")])
def test_stop_ends_every_level_and_keeps_what_was_done(model, bench, last):
    tools = chain(bench.tools, 2)
    play = delegating(model, {"calls": [call("lookup", key="a")]}, {"calls": [last]}, levels=2)
    bench.chat.send(play, bench.agent(tools=tools))
    until(lambda: "b" in bench.ran or bench.chat.waiting)
    bench.chat.stop()
    assert statuses(bench.chat) == ["done", "stopped", "stopped", "stopped"] and bench.chat.idle
    assert [entry.reason for entry in everything(bench.chat.entries) if entry.kind == "halt"] == ["stopped"] * 3
    assert 'run: lookup {"key": "a"} (done)' in bench.texts[0]
    assert ("may have had an effect" in bench.texts[0]) is ("b" in bench.ran)
    assert bench.ask(model.play("Next."), tools=tools).answer == "Next."


def test_a_sub_agents_words_show_as_they_stream_and_stay_after_stop(model, bench):
    bench.chat.send(delegating(model, {"text": "word " * 500, "rate": 20}), bench.agent(tools=[helper([])]))
    until(lambda: any(live.reply and live.reply.text for _, live in snapshot(bench.chat)[1].nested.values()))
    bench.chat.stop()
    assert bench.chat.turn.all_replies[-1].text.startswith("word")


def test_the_callers_limits_of_time_and_steps_hold_below_it(model, bench):
    tools = [helper(bench.tools, max_steps=50)]
    bench.ask(delegating(model, {"calls": [call("lookup", key="a")]}), tools=tools, max_steps=3)
    assert bench.ran == ["a"] * 3 and '3 steps. By then it had run: lookup {"key": "a"} (done).' in bench.texts[0]
    turn = bench.ask(delegating(model, {"calls": [call("lookup", seconds=60)]}), tools=tools, max_seconds=0.5)
    assert turn.halt.cause.code == "time limit" and all(each.over for each in turn.nested.values())


def test_switching_the_agent_off_ends_its_wait_and_runs_nothing(model, bench):
    bench.ask(delegating(model, {"calls": [call("change", key="a")]}), tools=[helper(bench.tools)])
    turn = bench.allow(tools=bench.tools)
    assert bench.ran == [] and bench.outcomes == ["failed"] and all(each.over for each in turn.nested.values())


def test_an_assistant_that_delegates_to_itself_is_bounded_in_depth_and_in_all(model, bench):
    (folder := settings.home() / "assistants").mkdir(parents=True)
    (folder / "me.toml").write_text('name = "Me"\nsystem = "Delegate."\ndelegates = ["Me"]')
    play = model.play(step := {}, "Done.")
    step["calls"] = [call("ask_me", task=play)] * 4
    turn = bench.ask(play, tools=[catalog(OWNER).tools["ask_me"]])
    entries = list(everything(turn.entries))
    assert turn.answer == "Done." and sum(entry.kind == "user" for entry in entries) == 1 + limits.AGENT_RUNS
    step["calls"] = step["calls"][:1]
    turn = bench.ask(play, tools=[catalog(OWNER).tools["ask_me"]])
    assert "only 3 levels deep" in next(entry.text for entry in everything(turn.entries) if entry.kind == "result")


def test_a_visitors_sub_agent_has_a_visitors_access_and_spends_the_budget(model, bench, monkeypatch):
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.25")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", name := "anthropic:claude-sonnet-5-6")
    hosts = helper([replace(bench.tools[0], owner_only=True)], client=providers.client_for("anthropic"))
    unlent = replace(helper([], model="openai:gpt-5"), name="unlent")
    agent = Agent(name, [hosts, unlent], client=providers.client_for(name, Access(user="ana")))
    never, dear = model.play("Never."), model.play({"calls": [call("lookup", key="a")], "tokens": 130_000}, "Never.")
    agent.chat.send(model.play({"calls": [call("unlent", task=never)]}, {"calls": [call("helper", task=dear)]}), agent)
    until(lambda: not agent.chat.busy)
    assert (model.seen(never), len(model.seen(dear)), bench.ran) == ([], 1, [])
    assert agent.chat.turn.halt.cause.code == "budget used"


def test_a_wait_inside_a_sub_agent_survives_a_restart_and_the_shop_follows(model, bench, database):
    support, get_order = (catalog(OWNER).tools[name] for name in ("ask_customer_support", "get_order"))
    inner = model.play({"calls": [call("cancel_order", order_id="ORD-1001")]}, "Cancelled.")
    look = {"calls": [call("get_order", order_id="ORD-1001")]}
    chat = bench.chat = chats.new(OWNER)
    bench.ask(model.play({"calls": [call(support.name, task=inner)]}, look, "Done."), tools=[support, get_order])
    database.flush()
    record = store.Store(database.place).load(chat.id, chat.access.user)
    bench.chat = Chat(chat.folder, chat.access, record.saved, record)
    bench.allow(tools=[support, get_order])
    assert "Cancelled" in bench.texts[1] and len(model.seen(inner)) == 2


def test_an_export_holds_the_sub_agents_and_its_import_leaves_no_call_waiting(model, bench):
    steps = {"calls": [call("lookup", key="<b>")]}, {"calls": [call("change", key="b")]}
    bench.ask(delegating(model, *steps, levels=2), tools=chain(bench.tools, 2))
    state = import_chat((exported := export_chat(bench.chat.state)).encode())
    turn = last_turn(state.history.entries)
    assert turn.over and not undecided_calls(turn) and import_chat(export_chat(state).encode()) == state
    assert "value of &lt;b&gt;" in as_html("Title", state.history.entries)
    document = json.loads(exported)
    for place in (3, 4, 6, 7):  # each sub-agent's task and setup
        damaged = document | {"entries": document["entries"][:place] + document["entries"][place + 1 :]}
        with pytest.raises(Refused, match="out of order"):
            import_chat(json.dumps(damaged).encode())
