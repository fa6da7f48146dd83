import random
import re
import time

import pytest

from tests.scripted.model import until
from vitrina import Agent, Fault, ToolError
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.providers.tour import scripts
from vitrina.agent.transcript import Decision, Result
from vitrina.tools.catalog import catalog

FIGURE = re.compile(r"\d+(?:[.:]\d+)*")
OFFLINE = [name for name in scripts() if name != "live"]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setenv("VITRINA_TOUR_PACE", "0")


def play(name, tools=None, allow=True):
    script = scripts()[name]
    agent = Agent(f"tour:{name}", tools or [catalog(OWNER).tools[tool] for tool in script.tools])
    agent.ask(script.question, approve=lambda call: allow)
    return agent.chat.turn


@pytest.mark.parametrize("allow", [True, False])
@pytest.mark.parametrize("name", OFFLINE)
def test_every_figure_and_name_that_a_tour_states_came_from_a_tool_before(name, allow):
    turn, known = play(name, allow=allow), scripts()[name].question
    for reply in turn.replies:
        figures = {part for figure in FIGURE.findall(known) for part in (figure, figure[:5] * (":" in figure))}
        assert set(FIGURE.findall(reply.text)) <= figures, reply.text
        assert all(
            term in known
            for term in re.findall(r"`(.+?)`|\*\*([A-Z]\w+(?: [A-Z]\w+)?)\*\*", reply.text)
            for term in term
        )
        assert reply.scripted and reply.usage.estimated
        known += "\n" + "\n".join(turn.results[call.id].text for call in reply.calls)


def test_the_tours_rankings_are_the_databases():
    averages = list(play("chart").results.values())[1].displays[0].rows
    assert [*averages[:2], averages[-1]] == [["Mathematics", 5.6], ["Science", 6.2], ["Art", 7.6]]
    failed, fixed = play("mistake").results.values()
    assert failed.status == "failed" and fixed.displays[0].rows[:2] == [["Anna Puig", 31], ["Biel Evans", 28]]


def test_the_log_tours_counts_are_the_logs():
    texts = [result.text for result in play("log").results.values()]
    assert len(texts) >= 5 and texts[0].startswith("25 matching lines") and texts[-1].count("upload denied") == 10


def test_the_approval_tour_has_an_ending_for_each_answer():
    assert "is cancelled" in play("approval").answer
    assert "not cancelled" in play("approval", allow=False).answer


@pytest.mark.parametrize("down", [False, True])
def test_the_live_tour_states_no_figure_and_admits_a_service_that_is_down(down):
    def get_weather(city):
        return "fine"

    def convert_currency(amount, from_currency, to_currency):
        return "fine"

    def stock_price(company):
        if down:
            raise ToolError("down")
        return "fine"

    turn = play("live", [get_weather, convert_currency, stock_price])
    assert not any(FIGURE.search(reply.text) for reply in turn.replies)
    assert turn.answer.startswith("I got no answer from `stock_price`," if down else "Each service answered")
    for call in turn.calls:
        assert catalog(OWNER).tools[call.name].parse(call.arguments)


def test_a_tour_never_poses_as_a_model():
    with pytest.raises(Fault, match="cannot follow a question of your own"):
        Agent("tour:chart").ask("Who are you?")
    with pytest.raises(Fault, match="not written for"):
        Agent("tour:chart", [catalog(OWNER).tools["run_python"]]).ask(scripts()["chart"].question)
    assert "I have no tools" in Agent("tour:chart").ask(scripts()["chart"].question)


def test_the_live_tour_follows_a_failure_that_the_person_typed():
    agent = Agent("tour:live", [catalog(OWNER).tools[name] for name in scripts()["live"].tools], stepping=True)
    chat = agent.chat
    chat.send(scripts()["live"].question, agent)
    while until(lambda: not chat.busy) and chat.waiting:
        for call in chat.turn.open_calls:
            chat.decide(Result(call.id, "failed", "Error: typed", by_person=True), agent)
        chat.resume(chat.position, agent)
    assert chat.turn.answer.startswith("I got no answer from `get_weather`")


@pytest.mark.parametrize("name", OFFLINE)
def test_a_tour_that_is_stopped_anywhere_goes_on_without_saying_anything_twice(name, monkeypatch):
    whole = play(name)
    monkeypatch.setenv("VITRINA_TOUR_PACE", "0.02")
    agent = Agent(f"tour:{name}", [catalog(OWNER).tools[tool] for tool in scripts()[name].tools])
    chat, stops = agent.chat, 0
    chat.send(scripts()[name].question, agent)
    for pause in random.Random(name).choices([0.002, 0.01, 0.03], k=12):
        time.sleep(pause)
        chat.stop()
        stops += bool(chat.turn.halt)
        chat.resume(chat.position, agent)
    while until(lambda: not chat.busy) and chat.waiting:
        chat.decide(Decision(chat.turn.open_calls[0].id), agent)
    said = ["".join(reply.text for reply in turn.replies) for turn in (chat.turn, whole)]
    assert stops and not chat.turn.halt and said[0] == said[1] and chat.turn.answer == whole.answer
