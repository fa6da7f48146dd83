"""`snapshot` reads a chat while the loop changes it. These tests make the change at a chosen point among its reads."""

import asyncio
import threading

import pytest

from tests.scripted.model import call, until
from vitrina.agent.live_updates import snapshot


class Overtaken:
    """A chat in which something happens just before, or just after, its turn is read."""

    def __init__(self, chat, before=lambda: None, after=lambda: None):
        self._chat, self._before, self._after = chat, before, after

    def __getattr__(self, name):
        return getattr(self._chat, name)

    @property
    def turn(self):
        self._before()
        turn = self._chat.turn
        self._after()
        return turn


def texts(turn, live):
    """The text of each reply that a page would draw."""
    return [reply.text for reply in (*turn.replies, live.reply) if reply]


def start_an_endless_reply(model, bench, word):
    bench.chat.send(model.play({"text": [word] + [" more"] * 100, "rate": 0.01}), bench.agent())
    until(lambda: texts(*snapshot(bench.chat)) == [word])


def test_a_reply_that_is_still_streaming_is_shown_beside_the_transcript(model, bench):
    start_an_endless_reply(model, bench, "Hello")
    turn, live = snapshot(bench.chat)
    assert turn.replies == [] and live.busy and live.reply.text == "Hello"


def test_a_reply_that_is_in_the_transcript_is_not_shown_twice(model, bench):
    bench.chat.send(model.play({"text": "Looking.", "calls": [call("lookup", seconds=60)]}), bench.agent())
    until(lambda: bench.chat.turn.replies)
    turn, live = snapshot(bench.chat)
    assert live.busy and texts(turn, live) == ["Looking."]


def test_a_draft_of_an_earlier_turn_is_not_shown_in_a_new_one(model, bench):
    start_an_endless_reply(model, bench, "Old")
    question = model.play({"wait": 60})

    def begin_another_turn():
        bench.chat.stop()
        bench.chat.send(question, bench.agent())
        until(lambda: model.seen(question))

    turn, live = snapshot(Overtaken(bench.chat, before=begin_another_turn))
    assert turn.user.text == question and texts(turn, live) == []


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_reply_that_finishes_as_the_turn_is_read_is_shown_once(model, bench, moment):
    may_reply = threading.Event()

    async def held_reply(body):
        await asyncio.to_thread(may_reply.wait, 20)
        return {"text": "Looking.", "calls": [call("lookup")]}

    def finish_and_ask_again():  # the next request replaces the draft
        may_reply.set()
        until(lambda: len(model.seen(play)) == 2)

    bench.chat.send(play := model.play(held_reply, {"wait": 60}), bench.agent())
    until(lambda: model.seen(play))
    assert texts(*snapshot(Overtaken(bench.chat, **{moment: finish_and_ask_again}))) == ["Looking."]
