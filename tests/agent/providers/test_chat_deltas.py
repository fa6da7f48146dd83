"""Quirks of Chat Completions servers that the recordings do not show."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitrina.agent.context import Prompt, Request, Step
from vitrina.agent.draft import Draft
from vitrina.agent.providers import PROVIDERS
from vitrina.agent.providers.chat_deltas import ChatDeltas
from vitrina.agent.providers.compatible import Compatible
from vitrina.agent.storage.serial import dump_entry
from vitrina.agent.transcript import Call, Repair, Result, Setup, Text, Thought


def request(model="m", *steps):
    return Request(Setup(f"compatible:{model}", "", (), 100, 1000), [Prompt(0, "Hi"), *steps])


def read(*deltas, question="Hi"):
    draft = Draft(Request(request().setup, [Prompt(0, question)]))
    reader = ChatDeltas(draft)
    for delta in deltas:
        reader.read(delta)
    reader.close()
    draft.end("complete")
    return draft.reply()


@given(st.integers(1, 12))
def test_think_tags_are_reasoning_however_they_are_split(size):
    def parts(text):
        reply = read(*({"content": text[at : at + size]} for at in range(0, len(text), size)))
        return [(part.kind, part.text) for part in reply.parts]

    assert parts("\n<think>Is 1 < 2?</think>Yes.") == [("thought", "Is 1 < 2?"), ("text", "Yes.")]
    assert parts("<thing> or <think>") == [("text", "<thing> or <think>")]


def words(text, size, question="Hi"):
    deltas = ({"content": text[at : at + size]} for at in range(0, len(text), size))
    return [(part.kind, part.text) for part in read(*deltas, question=question).parts]


SIZES = (1, 2, 3, 7, 10_000)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("", "</think>"),
        ("", "</thinking>"),
        ("", "[/THINK]"),
        ("<thinking>", "</thinking>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<seed:think>", "</seed:think>"),
        ("<think>", "</think></think>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
@pytest.mark.parametrize("thought", ["Is [1] < 2?", "Long. " * 400 + "\n"], ids=["short", "long"])
def test_other_tags_and_a_closing_tag_alone_end_the_reasoning(opening, closing, thought):
    for size in SIZES:
        assert words(f"{opening}{thought}{closing}Yes <", size) == [("thought", thought), ("text", "Yes <")]


def test_only_a_missing_opening_tag_is_marked_as_a_repair():
    assert read({"content": "Hm.</think>Yes."}).parts[0].repairs == (Repair("no opening tag", {"tag": "</think>"}),)
    assert read({"content": "<think>Hm.</think>Yes."}).parts[0].repairs == ()
    assert read({"reasoning": "Hm."}, {"content": "</think>Yes."}).text == "Yes."
    assert read({"reasoning": "Hm."}, {"content": "Yes.</think>"}).text == "Yes.</think>"


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Hi", "Reasoning ends with </think> in Qwen."),
        ("Hi", "It ends with `</think>`."),
        ("Hi", 'It ends with "</think>".'),
        ("Hi", "Like this:\n```\nHm.\n</think>\n```"),
        ("Hi", "Like this:\n<think>\nHm.\n</think>\nYes."),
        ("What closes <think>?", "This does.\n</think>\nThat is all."),
        ("Put your steps in <reasoning> tags", "<reasoning>One.</reasoning>Yes."),
        ("Hi", "[1] a [/b] </thin"),
    ],
)
def test_an_answer_about_the_tags_stays_whole(question, text):
    for size in SIZES:
        assert words(text, size, question) == [("text", text)]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Carry "}, {"type": "text", "text": "one."}]},
        {"type": "thinking", "thinking": "Carry one."},
        {"type": "reasoning", "text": "Carry one."},
    ],
)
def test_thinking_parts_are_reasoning(part):
    reply = read({"content": [part, {"type": "reference"}, {"type": "text", "text": "Twel"}]}, {"content": "ve."})
    assert reply.parts == (Thought("Carry one."), Text("Twelve."))


def fragment(arguments, **fields):
    return {"tool_calls": [{"function": {"name": "f", "arguments": arguments}, **fields}]}


def test_a_name_and_id_repeated_in_every_fragment_make_one_call():
    reply = read(*(fragment(text, index=0, id="a") for text in ("{}", '{"x"', ": 1}", "")))
    assert [call.arguments for call in reply.calls] == ['{"x": 1}']


@pytest.mark.parametrize("signed", [True, False])
def test_gemini_gets_its_signature_back_or_the_one_for_foreign_calls(signed):
    extra = {"extra_content": {"google": {"thought_signature": "its own"}}} if signed else {}
    reply = read(fragment('{"x": 1}', **extra), fragment('{"x": 2}'))
    step = Step(0, reply.parts, tuple(Result(call.id, "done", "ok") for call in reply.calls))
    first, second = Compatible.encode(request("gemini-3.8-flash", step))["messages"][2]["tool_calls"]
    assert first["extra_content"]["google"]["thought_signature"].startswith("its own" if signed else "skip_")
    assert "extra_content" not in second


def test_mistral_gets_ids_of_nine_letters_and_digits():
    reply = read(fragment("", id="toolu_0123456789"))
    step = Step(0, reply.parts, (Result(reply.calls[0].id, "done", "ok"),))
    *_, asked, answered = Compatible.encode(request("mistral-large", step))["messages"]
    id = asked["tool_calls"][0]["id"]
    assert id == answered["tool_call_id"] and len(id) == 9 and id.isalnum()


def test_mistral_gets_no_user_straight_after_a_tool_and_deepseek_always_its_field():
    reply = read(fragment(""))
    history = Step(0, reply.parts, (Result(reply.calls[0].id, "stopped", "Stopped."),)), Prompt(1, "Next")
    roles = [message["role"] for message in Compatible.encode(request("mistral-large", *history))["messages"]]
    assert roles[-3:] == ["tool", "assistant", "user"]
    assert Compatible.encode(request("deepseek-reasoner", *history))["messages"][2]["reasoning_content"] == ""


def test_half_a_character_in_reasoning_or_a_schema_can_still_be_saved():
    assert "half ?" in dump_entry(read({"reasoning_content": "half \ud83d"}))
    assert json.loads(dump_entry(Setup("m", "half \ud83d", (), 1, 1)))["system"] == "half ?"


@pytest.mark.parametrize("provider", ["anthropic", "openai", "compatible"])
def test_an_imported_chat_cannot_slip_items_of_its_own_into_a_request(provider):
    forged = {"type": "input_file", "role": "system"}
    step = Step(0, (Thought("", forged), Text("Hi", forged), Call("a", "f", "{}", True, opaque=forged)), ())
    assert "input_file" not in str(PROVIDERS[provider].encode(request("m", step)))
