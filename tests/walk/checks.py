"""What must hold after every step. A check that is given time may pass late, but must pass."""

import json
import time

from vitrina.agent.actions import undecided_calls
from vitrina.agent.transcript import last_turn, turns

PROVIDERS = {"Anthropic": "max_tokens", "OpenAI": "input"}  # and a field that only that one's requests have


def eventually(check, *arguments, seconds=25):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check(*arguments)
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.03)


def after_step(world, by_hand):
    for known in world.tabs:
        eventually(tab_is_right, world, known)
    eventually(nothing_is_lost, world)
    requests_match_the_sidebar(world)
    calls_ran_rightly(world)
    if not by_hand:
        assert world.preferences in (None, world.rows("SELECT * FROM preferences")), (
            "the defaults changed by themselves"
        )
    world.preferences = world.rows("SELECT * FROM preferences")
    assert "Traceback" not in (world.folder / "log").read_text(), "the log has a traceback"


def tab_is_right(world, known):
    screen, chat = known.screen(), known.chat
    assert screen and screen["live"] and not screen["dialog"], "the page is not ready"
    assert not screen["broken"], "the page shows a traceback"
    assert screen["chat"] == chat.id, "the tab is in another chat"
    assert screen["box"] == known.box, "the box lost or gained text"
    assert set(screen["listed"]) == {each.id for each in world.chats if each.id}, "the list of chats is wrong"
    follows = screen["page"] in ("chat", "inspector") and world.held(chat)
    assert follows or not screen["running"], "the page is stuck"
    assert all(value is not None for value in screen["setup"].values()) and len(screen["setup"]["tools"]) > 15
    assert chat.setup in (None, screen["setup"]), f"the sidebar is wrong in {differences(chat.setup, screen['setup'])}"
    assert chat.prompt is None or screen.get("prompt") in (None, chat.prompt), "the prompt changed by itself"
    if chat.id:
        state = world.saved(chat)
        assert state, "the chat is not saved"
        if not world.held(chat):
            turn = last_turn(state.history.entries)
            assert turn.over or turn.position == state.paused, "the turn is stuck"
        if screen["page"] == "chat":
            page_shows_the_chat(screen, state, bool(world.held(chat)))
    chat.setup = screen["setup"]


def differences(expected, shown):
    expected, shown = (setup | setup["tools"] | {"tools": None} for setup in (expected, shown))
    return {name: value for name, value in shown.items() if expected.get(name) != value}


def page_shows_the_chat(screen, state, held):
    history, buttons = state.history, set(screen["buttons"])
    shown = turns(history.entries)[-len(screen["questions"]) :]
    assert screen["questions"] == [turn.user.text for turn in shown], "the page shows other turns"
    assert screen["queued"] == [queued.message.text for queued in state.queue], "the page shows another queue"
    assert all(turn.answer in screen["text"] for turn in shown), "an answer is missing from the page"
    calls = [turn.results.get(call.id) for turn in shown for call in turn.calls]
    assert screen["results"] == sum(map(bool, calls)), "the page is behind"
    if held:
        assert buttons & {"Stop", "Retry", "Allow", "Run", "Ask the model"} == {"Stop"}, "the page is behind"
    elif shown:
        asked = [call.gate for call in undecided_calls(shown[-1])]
        assert ("Retry" in buttons) == shown[-1].over, "the page is behind"
        assert set(screen["positions"]) <= {shown[-1].position}, "a button acts on what is past"
        assert [screen["buttons"].count(name) for name in ("Allow", "Run")] == [*map(asked.count, ("approval", "step"))]
        assert buttons & {"Retry", "Allow", "Run", "Ask the model"}, "the turn is stuck"
        assert "Working…" not in screen["text"] and ("Stop" in buttons) != ("Retry" in buttons), "the turn is stuck"
        assert ("Send now" in buttons) == (bool(state.queue) and "Retry" in buttons), "the queue is stuck"
    ended = shown if "Retry" in buttons else shown[:-1]
    versions = [(history.versions(turn.user.id), turn.user.id) for turn in ended]
    counts = [f"{ids.index(id) + 1}/{len(ids)}" for ids, id in versions if len(ids) > 1]
    assert screen["versions"] == counts, "a version cannot be reached"


def nothing_is_lost(world):
    for request in world.requests:
        if request.answer:
            world.plays[request.play].words.add(request.answer)
            request.answer = ""
    for chat in (chat for chat in world.chats if chat.id):
        state = world.saved(chat)
        assert state, "a chat is gone"
        entries = [entry for turn in state.history.turns.values() for entry in turn]
        said = " ".join(entry.text for entry in entries if entry.kind in ("user", "reply"))
        said += " ".join(queued.message.text for queued in state.queue)
        assert not [word for word in chat.words if word not in said], "a message or an answer is lost"
        asked = [turn.user.text for turn in turns(state.history.entries)] + [each.message.text for each in state.queue]
        assert len(set(asked)) == len(asked), "a message was sent twice"
        assert not [entry for entry in entries if entry.kind == "halt" and entry.cause.code == "bug"]


def requests_match_the_sidebar(world):
    """A stretch of a turn that the person began, or the queue did, uses what the sidebar showed then."""
    for request in [request for request in world.requests if not request.checked]:
        request.checked, chat, body = True, world.plays[request.play], request.body
        if not chat.running_with or chat.running_with[0] != request.play:
            chat.running_with = request.play, chat.setup, chat.prompt
        _, setup, prompt = chat.running_with
        sent = {tool["name"] for tool in body.get("tools", ())} - {"read_result"}
        assert sent == {name for name, on in setup["tools"].items() if on}, "other tools were sent"
        assert body["model"] == setup["model"] and PROVIDERS[setup["provider"]] in body, "another model was asked"
        system = json.dumps(body.get("system") or body["input"][0])
        assert prompt in system if prompt else True, "another prompt was sent"
        assert "Typed prompt" in system or ("Tern & Thistle" in system) == (setup["assistant"] == "Customer support")
    world.requests[:] = [request for request in world.requests if request.open or not request.checked]


def calls_ran_rightly(world):
    ran = (world.folder / "ran").read_text().split()
    assert len(ran) == len(set(ran)), "a call ran twice"
    for key in ran[len(world.ran) :]:
        tool, play = world.calls[key]
        assert tool != "change" or key in world.allowed, "a call ran without approval"
        assert world.plays[play].setup["tools"][tool], "a call ran while its tool was off"
    world.ran = ran
