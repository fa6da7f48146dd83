"""An answer that does not fit its schema never passes. All replies are scripted."""

import asyncio
import json
import re
from datetime import date

import pytest
from pydantic import BaseModel, Field, model_validator

from tests.agent.providers.test_fallbacks import SILENT, refusing
from tests.agent.providers.test_tool_choice import LOOK, assert_rebuilt, choice_in, notes
from tests.scripted.model import WIRES
from vitrina import Agent, Fault, Refused
from vitrina.agent import output_schema
from vitrina.agent.providers.tour import scripts
from vitrina.agent.storage.serial import dump_entry, load_entries
from vitrina.agent.transcript import last_setup

COUNT = json.dumps({"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}, "required": ["n"]})


class Line(BaseModel):
    code: str = Field(pattern=r"^[A-Z]\d$")
    price: float = Field(gt=0)


class Invoice(BaseModel):
    day: date
    lines: list[Line] = Field(min_length=1)
    total: float
    note: str | None

    @model_validator(mode="after")
    def adds_up(self):
        if self.total != sum(line.price for line in self.lines):
            raise ValueError("the total is not the sum")
        return self


class Tree(BaseModel):
    name: str = ""
    children: list[Tree] = []
    tags: dict[str, int] = {}


def invoice(total=3):
    return json.dumps({"day": "2026-01-02", "lines": [{"code": "A1", "price": 3}], "total": total, "note": None})


def format_in(body):
    fields = body.get("output_config", {}) | body.get("text", {}) | body.get("outputConfig", {})
    return fields.get("format") or fields.get("textFormat") or body.get("response_format")


@pytest.mark.parametrize("wire", WIRES)
def test_an_agent_uses_tools_and_returns_a_model_and_then_plain_text_again(model, bench, wire):
    agent = bench.agent(wire, effort="low")
    answer = agent.ask(play := model.play(LOOK | {"think": "Hm."}, invoice()), output=Invoice)
    assert answer.day == date(2026, 1, 2) and answer.lines == [Line(code="A1", price=3)] and bench.ran == ["a"]
    assert [bool(format_in(body)) for body in model.bodies(play)] == [wire != "compatible"] * 2
    assert_rebuilt(agent.chat, model.bodies(play))
    assert tuple(load_entries(map(dump_entry, agent.chat.entries))) == agent.chat.entries
    play = model.play("Plain.")
    assert agent.ask(play) == "Plain." and not format_in(model.bodies(play)[0])


@pytest.mark.parametrize("wire", WIRES)
def test_an_answer_that_a_validator_refuses_is_mended_with_the_schema_enforced(model, bench, wire):
    agent = bench.agent(wire, tool_choice="required")
    last = refusing(text=invoice())

    async def answer(body):
        return await last(body) if "the total is not the sum" in json.dumps(body) else {"text": invoice(4)}

    play = model.play(LOOK, LOOK | {"think": "Hm."}, answer)
    assert asyncio.run(agent.ask_async(play, output=Invoice)).total == 3
    assert len(model.seen(play)) == 4 and format_in(model.bodies(play)[-1])
    assert_rebuilt(agent.chat, model.bodies(play))


@pytest.mark.parametrize("wire", WIRES)
def test_a_recursive_model_with_free_keys_works_everywhere(model, wire):
    text = '{"children": [{"children": [{"tags": {"a": 1}}]}]}'
    agent = Agent(f"{wire}:scripted")
    assert agent.ask(model.play(text), output=Tree).children[0].children[0].tags == {"a": 1}
    assert notes(agent.chat.turn) == (["schema in words"] if wire in ("anthropic", "bedrock") else [])


@pytest.mark.parametrize("stepping", [False, True])
def test_after_two_mends_the_turn_halts_and_says_what_is_wrong(model, stepping):
    agent = Agent("anthropic:scripted", output_schema=COUNT, stepping=stepping)
    with pytest.raises(Fault, match=r"does not fit the schema \(n: 0 is less than the minimum of 1\)"):
        agent.ask(play := model.play('{"n": 0}'))
    assert len(model.seen(play)) == 3 and not any(reply.json_answer for reply in agent.chat.turn.replies)


def test_retry_gives_the_model_its_chances_again_and_a_forced_choice_does_not_return(model, bench):
    settings = {"output_schema": COUNT, "tool_choice": "required"}
    bench.ask(play := model.play("No."), **settings)
    assert "it is not JSON" in bench.resume(**settings).halt.text
    assert [bool(choice_in(body)) for body in model.bodies(play)] == [True] + [False] * 5


@pytest.mark.parametrize(
    ("schema", "text", "answer"),
    [
        (COUNT, '```json\n{"n": 1}\n```', '{"n": 1}'),
        ('{"type": "array", "items": {"type": "integer"}}', "[1, 2]", "[1, 2]"),
        ('{"type": "object"}', '{"name": "Ada", "arguments": {"a": 1}}', '{"name": "Ada", "arguments": {"a": 1}}'),
    ],
)
def test_a_schema_as_text_gives_the_json_as_text(model, bench, schema, text, answer):
    assert bench.agent("openai", output_schema=schema).ask(model.play(text)) == answer


def test_an_answer_that_was_cut_and_continued_is_checked_whole(model, bench):
    play = model.play({"text": '{"n":', "finish": "length"})
    assert bench.ask(play, output_schema=COUNT).halt
    model.plays[play.removeprefix("play-")]["steps"] = [{"text": " 12}"}]
    assert bench.resume(output_schema=COUNT).replies[-1].json_answer == '{"n": 12}'


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("anthropic", "output_config.format: Extra inputs are not permitted"),
        ("anthropic", "The compiled grammar is too large"),
        ("bedrock", "This model doesn't support the outputConfig.textFormat field"),
        ("openai", "Invalid parameter: 'text.format' of type 'json_schema' is not supported with this model."),
        ("compatible", "This response_format type is unavailable now"),
        ("compatible", SILENT),
    ],
)
def test_a_refused_schema_is_asked_in_words_and_costs_nothing_else(model, wire, words):
    agent = Agent(f"{wire}:scripted", output_schema=COUNT, effort="low")
    play = model.play(refusing((format_in, 400, words), text='{"n": 1}'))
    assert agent.ask(play) == '{"n": 1}'
    _, second = model.seen(play)
    assert "minimum" in second["raw"] and '"low"' in second["raw"] and notes(agent.chat.turn) == ["schema in words"]
    assert_rebuilt(agent.chat, model.bodies(play))
    agent.ask(play := model.play(invoice()), output=Invoice)
    assert format_in(model.bodies(play)[0])


def test_a_tour_ignores_both_settings(bench, monkeypatch):
    monkeypatch.setenv("VITRINA_TOUR_PACE", "0")
    tour = next(iter(scripts().values()))
    agent = Agent(f"tour:{tour.name}", output_schema=COUNT, tool_choice="none")
    assert "I have no tools" in agent.ask(tour.question) and not last_setup(agent.chat.entries).tool_choice


def test_a_script_is_told_at_once_what_it_passed_wrongly(model):
    with pytest.raises(Refused, match="it is not JSON"):
        Agent("anthropic:scripted", output_schema="{")
    with pytest.raises(Refused, match="output=Model"):
        Agent("anthropic:scripted", output_schema=Invoice)
    with pytest.raises(TypeError, match="BaseModel"):
        Agent("anthropic:scripted").ask("Hello", output=dict)


@pytest.mark.parametrize(
    ("schema", "why"),
    [
        ('{"type": "object",}', "it is not JSON.*line 1"),
        ('{"type": "number", "maximum": NaN}', "it is not JSON"),
        ('{"city": "string"}', "it must describe the answer"),
        ('{"properties": {"a": {"type": "text"}}}', "properties.a.type: 'text' is not one of .*'string'"),
        ('{"$ref": "other.json"}', "must point to a schema inside"),
        ('{"$ref": "#/$defs/gone"}', "must point to a schema inside"),
        ('{"$ref": "#/default", "default": {"pattern": "(a+)+$"}}', "must point to a schema inside"),
        ('{"$ref": "#"}', "refers to itself"),
        ('{"items": {"pattern": "(a+)+$"}}', "visitors cannot use pattern"),
        ('{"items": {"$schema": "draft"}}', r"\$schema is not supported"),
        ('{"items":' * 700 + "{}" + "}" * 700, "nested too deeply"),
        ('{"type": "string"' + " " * 8000 + "}", "longer than 8,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_visitors_bad_schema_is_explained(schema, why):
    assert re.search(why, output_schema.why_unusable(schema, False).text)


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"items": {"$ref": "#/$defs/d0"}, "$defs": DOUBLING}, [1]),
        ({"items": {"$ref": "#/items"}}, [1]),
        ({"items": {"anyOf": [False] * 900}}, [list(range(100_000))] * 2),
    ],
    ids=["doubling", "loop", "no keywords"],
)
def test_a_check_that_would_not_end_is_given_up_and_is_no_success(schema, answer):
    assert not output_schema.why_unusable(json.dumps(schema), False)
    with pytest.raises(Fault, match="too complex to check"):
        output_schema.why_unfit(json.dumps(answer), json.dumps(schema), False)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "array", "uniqueItems": True}, [*({"n": n} for n in range(20_000)), 1, True], [{"n": 1}, {"n": 1.0}]),
        ({"type": "string", "pattern": "^a"}, "ab", "ba"),
        ({"type": "string", "format": "date"}, "2026-01-02", "yesterday"),
        ({"type": "number"}, 1, float("nan")),
        ({"type": "object", "properties": {"pattern": {"$ref": "#"}}}, {"pattern": {}}, {"pattern": {"pattern": 1}}),
    ],
    ids=["unique", "pattern", "date", "nan", "recursive"],
)
def test_answers_are_checked_against_the_whole_schema(schema, good, bad):
    assert not output_schema.why_unfit(json.dumps(good), json.dumps(schema), True)
    assert output_schema.why_unfit(json.dumps(bad), json.dumps(schema), True)
