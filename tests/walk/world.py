"""What the walk knows without asking the app: what it did, what the model said, and what each chat should hold."""

import asyncio
import itertools
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

from tests.scripted.model import call
from vitrina.agent.actions import closed_if_interrupted
from vitrina.agent.storage.serial import load_state


@dataclass(eq=False)
class KnownChat:
    id: str | None = None
    setup: dict | None = None  # what the sidebar must show; None until it has been seen
    prompt: str | None = None  # if the walk typed one for the assistant that shows
    running_with: tuple | None = None  # the play under way, and the set-up and prompt that its stretch began with
    at_restart: object = None  # its saved history when the server last died
    words: set = field(default_factory=set)  # the accepted messages and finished answers


@dataclass(eq=False)
class Request:
    """One request to the model. If it is held, it is answered only once it has an `outcome`."""

    play: str
    body: dict
    outcome: str | None
    answer: str = ""
    open: bool = True
    checked: bool = False


@dataclass(eq=False)
class KnownTab:
    tab: object
    chat: KnownChat
    box: str = ""  # what the input box must hold

    def screen(self):
        return self.tab.screen()


class World:
    def __init__(self, model, folder, random, visitor):
        self.model, self.folder, self.random, self.visitor = model, folder, random, visitor
        self.tabs, self.chats, self.requests = [], [], []
        self.plays = {}  # the chat of each
        self.calls = {}  # by its unique key: the tool, and the play
        self.allowed, self.ran = set(), []
        self.by_hand = {}  # the last provider, assistant and step mode that were picked
        self.preferences = None
        self.numbers = itertools.count()

    def new_play(self, chat, hold=None):
        """A message that leads to some calls and an answer. Every call and every answer is unique."""
        rounds = self.random.choice([[], [], [["lookup"]], [["change"]], [["lookup", "change", "change"]]])
        held = self.random.random() < 0.3 if hold is None else hold
        holds = {self.random.randrange(len(rounds) + 1)} if held and len(self.held()) < 3 else set()
        play = self.model.play(*(self._step(lambda: play, tools, n in holds) for n, tools in enumerate([*rounds, []])))
        self.plays[play] = chat
        return play

    def _step(self, play, tools, hold):
        async def step(body):
            request = Request(play(), body, None if hold and len(self.held()) < 3 else "answer")
            self.requests.append(request)
            try:
                while not request.outcome:
                    await asyncio.sleep(0.01)
                if request.outcome != "answer":
                    return {"refusal": {"status": [401]}, "drop": {"text": "Half of it.", "cut": 1}}[request.outcome]
                keys = {f"key{next(self.numbers)}x": tool for tool in tools}
                self.calls |= {key: (tool, play()) for key, tool in keys.items()}
                request.answer = "" if tools else f"answer{next(self.numbers)}x"
                return {"text": request.answer, "calls": [call(tool, key=key) for key, tool in keys.items()]}
            finally:
                request.open = False

        return step

    def held(self, chat=None):
        return [r for r in self.requests if r.open and not r.outcome and chat in (None, self.plays[r.play])]

    def rows(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "home" / "vitrina.db")) as database:
            return database.execute(statement, values).fetchall()

    def saved(self, chat):
        """The chat as the store has it, or None."""
        statement = """SELECT state, turn, body FROM chats LEFT JOIN entries ON chat = id WHERE id = ? ORDER BY place"""
        rows = self.rows(statement, chat.id)
        if not rows:
            return None
        state = load_state(rows[0][0], [row[1:] for row in rows if row[1]])
        # That a turn was interrupted is written only with the chat's next change, as a replica may still be at it.
        return closed_if_interrupted(state) if state.history == chat.at_restart else state
