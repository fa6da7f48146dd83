"""Whether a call in a reply's text was meant to run.

People ask what a call looks like, and files and web pages can hold calls, so the form alone proves nothing. A call
runs only if the words around it leave no doubt. One that is in doubt ends the turn with an error, and nothing runs.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from vitrina.agent import continuation
from vitrina.agent.context import GO_ON, Prompt, Request, Step
from vitrina.agent.repairs import text_calls, wording
from vitrina.agent.repairs.arguments import tool_named
from vitrina.agent.repairs.text_calls import Passage
from vitrina.agent.transcript import Call, Repair, encodable

MOST_CALLS = 50  # more than this is a model that is stuck, or data
LEAD_IN_CHARACTERS = 300
QUESTION_CHARACTERS = 2000  # from each end of a message, as what lies between was pasted
WORDS_COMPARED = 20

Verdict = Literal["answer", "quotation", "call", "failed call"]


@dataclass(frozen=True)
class Reading:
    """What a reply's text is. With the verdict "call" come the calls, which have no ids yet, and the other words."""

    verdict: Verdict
    calls: Sequence[Call] = ()
    prose: str = ""


def read(text: str, request: Request) -> Reading:
    schemas = {tool.name: tool.schema for tool in request.setup.tools}
    passages = text_calls.find(text, schemas)
    if not passages and text and (before := _cut_off_text(request)):
        # The call may have begun in the reply that this one continues. Its halves are never run as one.
        whole = continuation.join(before, text)
        verdict = _judge(whole, text_calls.find(whole, schemas), request)
        return Reading("failed call" if verdict == "call" else verdict)
    if (verdict := _judge(text, passages, request)) != "call":
        return Reading(verdict)
    repairs = (Repair("call as text"),)
    calls = [
        Call("", encodable(name), encodable(arguments), repairs=repairs, written=text[passage.start : passage.end])
        for passage in passages
        for name, arguments in passage.calls
    ]
    return Reading("call", calls, "\n\n".join(filter(None, _prose(text, passages))))


def _judge(text: str, passages: list[Passage], request: Request) -> Verdict:
    if not passages:
        return "answer"
    offered = [tool.name for tool in request.setup.tools]
    calls = [call for passage in passages for call in passage.calls]
    known = [({name, tool}, given) for name, given in calls[:MOST_CALLS] if (tool := tool_named(name, offered))]
    readable = all(passage.calls for passage in passages)
    marked = any(passage.marked for passage in passages)
    question = _question(request)
    may_call = known and request.tools and request.choice != "none"
    if request.setup.output_schema and not (marked or may_call):
        return "answer"  # It was told to answer in JSON, and that is checked next.
    if readable and not (known or marked) and (not offered or "json" in question.text.casefold()):
        return "answer"  # It is data that happens to have a name and arguments.

    before, *others = _prose(text, passages)
    lead_in, after = before[-LEAD_IN_CHARACTERS:], " ".join(filter(None, others))
    inside_code = before.count("```") % 2 == 1
    if inside_code or wording.only_shows_a_call(lead_in, after[:LEAD_IN_CHARACTERS]):
        return "quotation"
    if _asks_to_see_a_call(question, request) or any(_is_repeated(*call, request) for call in known):
        return "quotation"

    announced = wording.announces_a_call(lead_in)
    in_a_sentence = before[-1:].isalpha() and text[passages[0].start - 1] == " "
    in_an_explanation = bool(after) or len(before) > LEAD_IN_CHARACTERS
    if not announced and ((in_a_sentence and not (marked and readable)) or (in_an_explanation and not marked)):
        return "quotation" if known else "answer"
    plain_before = announced or not before or (len(before) <= LEAD_IN_CHARACTERS and before[-1] in ".!…。！")
    plain_after = len(after) <= LEAD_IN_CHARACTERS and all(wording.signs_off(words) for words in others if words)
    # The model may be copying from a picture, which cannot be searched as the other sources are.
    pictures = any(message.images for message in request.messages if message.turn == question.turn)
    plain = plain_before and plain_after and not pictures
    if text.startswith("```", passages[0].start) and wording.offers_text(lead_in):
        plain = plain and any(name in lead_in for names, _ in known for name in names)
    return "call" if plain and readable and len(known) == len(calls) else "failed call"


def _prose(text: str, passages: list[Passage]) -> list[str]:
    """The words before, between and after the passages."""
    starts, ends = [0, *(passage.end for passage in passages)], [*(passage.start for passage in passages), len(text)]
    pieces = [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    return ["" if piece in (",", ".") else piece for piece in pieces]


def _question(request: Request) -> Prompt:
    """The person's message that began this turn."""
    turn = request.messages[-1].turn
    return next(message for message in request.messages if isinstance(message, Prompt) and message.turn == turn)


def _cut_off_text(request: Request) -> str:
    match request.messages[-2:]:
        case [Step(parts=parts), Prompt(text=text)] if text == GO_ON:
            return "".join(part.text for part in parts if part.kind == "text")
    return ""


def _asks_to_see_a_call(question: Prompt, request: Request) -> bool:
    typed = question.text.partition("[Attached: ")[0]
    typed = f"{typed[:QUESTION_CHARACTERS]}\n{typed[-QUESTION_CHARACTERS:]}"
    steps = [message for message in request.messages if isinstance(message, Step) and message.turn == question.turn - 1]
    just_shown = any(part.kind == "text" and part.quotes_call for step in steps for part in step.parts)
    return wording.asks_to_see_a_call(typed) or (just_shown and wording.asks_for_another(typed))


def _is_repeated(names: set[str], arguments: str, request: Request) -> bool:
    """Whether a message, file or result holds this call. Layout is ignored, as a model may change it in copying."""
    name = "|".join(re.escape(name.casefold()) for name in names)
    after_a_key = rf"(?:name|tool|function|action)\W{{0,6}}[:=]\W{{0,9}}(?:\w+\.)?(?:{name})"
    as_a_call = re.compile(rf"{after_a_key}|(?:{name})\s{{0,9}}[(\[{{<]")
    values = re.sub(r'"[\w.-]{1,64}":|\\u\w{4}|\\.|\b(?:true|false|null)\b', " ", arguments.casefold())
    words = re.findall(r"[a-z0-9]+", values)[:WORDS_COMPARED]
    sources = map(str.casefold, _sources(request))
    return any(all(word in source for word in words) and as_a_call.search(source) for source in sources)


def _sources(request: Request) -> Iterator[str]:
    for message in request.messages:
        if isinstance(message, Prompt):
            yield message.text
        else:
            yield from (result.text for result in message.results)
