"""The scripted server refuses any invalid request, and the `model` fixture fails the test if it did."""

import itertools
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.scripted.model import WIRES, call, until
from vitrina.agent.actions import undecided_calls
from vitrina.agent.storage.transfer import export_chat, import_chat
from vitrina.agent.transcript import Decision, unrun

PROVIDERS = (*WIRES, "ollama")


@pytest.mark.parametrize(("before", "after"), list(itertools.permutations(PROVIDERS, 2)))
def test_any_provider_takes_over_from_any_other(model, bench, before, after):
    step = {"think": "Let me see.", "calls": [call("lookup", key="a") | {"id": "call.a:b"}]}
    bench.ask(model.play(step, "One."), before)
    assert bench.ask(model.play(step, "Two."), after).answer == "Two." and bench.ran == ["a", "a"]


calls = st.sampled_from(
    [
        call("lookup", key="quick") | {"id": "repeated"},
        call("lookup", key="slow", seconds=0.03),
        call("change", key="x"),
        call("missing"),
        {"name": "lookup", "raw": '{"key": NaN'},
    ]
)
steps = st.fixed_dictionaries(
    {},
    optional={
        "think": st.just("Hm, well."),
        "text": st.sampled_from(["Some words here.", [" ", "\n"]]),
        "calls": st.lists(calls, max_size=3),
        "finish": st.sampled_from([None, None, "length", "refused"]),
        "cut": st.integers(0, 25),
        "status": st.lists(st.sampled_from([401, 500]), max_size=1),
    },
)
moves = st.tuples(
    st.sampled_from(["send", "send", "send and stop", "allow", "deny", "stop", "resume", "redo", "step back"]),
    st.sampled_from(WIRES),
    st.lists(steps, min_size=1, max_size=2),
    st.booleans(),
    st.integers(0, 3),
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(moves, min_size=2, max_size=6))
def test_after_any_order_of_events_the_next_request_is_valid(model, new_bench, moves):
    bench = new_bench()
    chat = bench.chat
    for move, wire, script, tools_on, parts in moves:
        agent = bench.agent(wire, tools=bench.tools * tools_on, max_steps=3)
        if move.startswith("send"):
            chat.stop()
            chat.send(model.play(*(step | {"rate": 2000} for step in script), "Done."), agent)
        if move == "send and stop":
            until(lambda n=parts: not (run := chat.run) or ((draft := run.model.draft) and len(draft.parts) >= n))
        if move.endswith("stop"):
            chat.stop()
        elif move in ("resume", "redo"):
            getattr(chat, move)(chat.position, agent)
        elif move in ("allow", "deny") and chat.entries:
            for waiting in undecided_calls(chat.turn)[-1:]:
                chat.decide(Decision(waiting.id) if move == "allow" else unrun(waiting.id, "denied"), agent)
        elif move == "step back" and chat.idle and chat.entries:
            chat.show_version(next(iter(chat.state.history.turns)))
        until(lambda: not chat.busy)
    chat.stop()
    for wire in WIRES:
        assert bench.ask(model.play("Valid."), wire).answer == "Valid."
    assert model.rejected == []
    assert import_chat(export_chat(chat.state).encode()) == replace(chat.state, paused="")
    assert not any(entry.cause.code == "bug" for entry in chat.entries if entry.kind == "halt")
