"""Tours: a model's replies, written beforehand in tours/*.toml and played through the real loop and tools."""

import asyncio
import json
import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from vitrina.agent import settings
from vitrina.agent.config import Config
from vitrina.agent.context import Prompt, Request, Step
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.problems import problem
from vitrina.agent.providers.base import Traits
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.compatible import Compatible
from vitrina.agent.transcript import Json

LABEL = "Scripted: the model's replies are pre-written; the tools run for real"
NO_TOOLS = "I have no tools here, so I cannot look that up or do it. Anything I said would be a guess."
FOLDER = Path(__file__).parents[2] / "tours"
WORDS_A_SECOND = 20


@dataclass(frozen=True)
class Line:
    """One reply. Its calls should end as `expect` says; `otherwise` has the final reply for other outcomes."""

    say: str = ""
    lesson: str = ""
    calls: list[Json] = field(default_factory=list)
    expect: str = "done"
    otherwise: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Script:
    name: str
    title: str
    about: str
    question: str
    tools: list[str]
    lines: list[Line]
    agents: dict[str, list[Line]] = field(default_factory=dict)  # the replies of each sub-agent, by its tool's name

    def part_of(self, agent: str) -> Script:
        """A sub-agent's own script, which answers the task that this one gives it."""
        tasks = [call["arguments"]["task"] for line in self.lines for call in line.calls if call["name"] == agent]
        return replace(self, name=f"{self.name}/{agent}", question=tasks[0], lines=self.agents[agent], agents={})

    def with_its_tools(self, config: Config) -> Config:
        return config.with_tools(self.tools)


@cache
def scripts() -> dict[str, Script]:
    """The tours by name, in the order of their files, which are called NUMBER-NAME.toml."""
    found = {}
    for file in sorted(FOLDER.glob("*.toml")):
        name, data = file.stem.partition("-")[2], tomllib.loads(file.read_text("utf-8"))
        agents = {agent: [Line(**line) for line in lines] for agent, lines in data.pop("agents", {}).items()}
        found[name] = Script(name, lines=[Line(**line) for line in data.pop("reply")], agents=agents, **data)
    return found


def find_script(name: str) -> Script:
    """A sub-agent's is named "tour/tool"."""
    tour, _, agent = name.partition("/")
    if tour in scripts() and agent in scripts()[tour].agents:
        return scripts()[tour].part_of(agent)
    if name not in scripts():
        raise Refused(f"There is no tour called {name!r}. There are: {', '.join(f'tour:{n}' for n in scripts())}.")
    return scripts()[name]


def script_of(model: str) -> Script | None:
    """The script of a model named "tour:name", or None for a real model."""
    provider, _, name = model.partition(":")
    return find_script(name) if provider == Tour.name else None


class Tour(Compatible):
    """A tour sends nothing. The Inspector shows what a Chat Completions server would have been sent."""

    name = "tour"
    label = "Tour"
    key_variable = url_variable = ""

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return False


class TourClient(Client):
    @property
    def missing(self) -> str:
        return ""

    async def describe(self, model: str) -> tuple[str, Traits]:
        return find_script(model).name, Traits()

    async def reply(self, request: Request, draft: Draft) -> None:
        line = _next_line(find_script(request.model), request)
        pause = settings.number("VITRINA_TOUR_PACE", 1) / WORDS_A_SECOND
        draft.lesson = line.lesson
        draft.tell("")
        await asyncio.sleep(pause * (10 + len(line.lesson.split()) * 2))  # time to start on the lesson
        for word in re.findall(r"\s*\S+", line.say):
            draft.write("text", word)
            await asyncio.sleep(pause)
        for call in line.calls:
            place = draft.begin_call(None, call["name"])
            for word in re.findall(r"\s*\S+", json.dumps(call.get("arguments", {}), ensure_ascii=False)):
                await asyncio.sleep(pause)
                draft.write_arguments(place, word)
        draft.end("complete")


def _next_line(script: Script, request: Request) -> Line:
    """The next line of the script. If the turn was stopped halfway through it, only the rest is said."""
    turn = [message for message in request.messages if message.turn == request.messages[-1].turn]
    if not (isinstance(turn[0], Prompt) and turn[0].text.endswith(script.question)):
        raise _cannot_follow("a question of your own")
    if request.setup.tools:
        lines = list(script.lines)
    else:
        lines = [Line(NO_TOOLS, "With no tools, a model has only what it learnt and what is in the chat.")]
    said = ""
    for step in (message for message in turn if isinstance(message, Step)):
        line = lines[0]
        if any(r.arguments is not None or (r.by_person and r.status not in line.otherwise) for r in step.results):
            raise _cannot_follow("a change that you made")
        if len(step.results) < max(1, len(line.calls)) or any(r.status == "stopped" for r in step.results):
            said += "".join(part.text for part in step.parts if part.kind == "text")
        else:
            lines, said = _lines_after(step, lines), ""
    return replace(lines[0], say=lines[0].say.removeprefix(said))


def _lines_after(step: Step, lines: list[Line]) -> list[Line]:
    line, *later = lines
    names = {part.id: part.name for part in step.parts if part.kind == "call"}
    surprises = [result for result in step.results if result.status != line.expect]
    if len(names) != len(line.calls) or not later:
        raise _cannot_follow("a turn that a model has carried on")
    if not surprises:
        return later
    if surprises[0].status not in line.otherwise:
        raise _cannot_follow("an outcome that it was not written for")
    tools = ", ".join(f"`{names[result.call_id]}`" for result in surprises)
    return [Line(line.otherwise[surprises[0].status].replace("{tools}", tools))]


def _cannot_follow(what: str) -> Fault:
    return Fault(problem("off script", what=what))
