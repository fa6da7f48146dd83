"""A call written as text runs if it was plainly meant to, and is never taken for a good answer."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitrina import tool
from vitrina.agent.context import GO_ON, Prompt, Request, Step
from vitrina.agent.displays import Image
from vitrina.agent.repairs.intent import read
from vitrina.agent.transcript import Result, Setup, Text


@tool
def stock(item: str, shelf: int = 1): ...


CALL = '{"name": "stock", "arguments": {"item": "tea"}}'
FENCED = f"```json\n{CALL}\n```"
TAGGED = f"<tool_call>\n{CALL}\n</tool_call>"
XML = "<function=stock>\n<parameter=item>\ntea\n</parameter>\n</function>"
NOTATIONS = [
    CALL,
    FENCED,
    TAGGED,
    XML,
    f"[{CALL}]",
    f"`{CALL}`",
    f"{CALL}}}",
    f"<tool_call>{CALL}",
    f"<tool_call>[{CALL}]</tool_call>",
    f"<tools>\n{CALL}\n</tools>",
    f"```xml\n{TAGGED}\n```",
    f"<tool_call>\n{FENCED}\n</tool_call>",
    f"[TOOL_CALLS] [{CALL}]",
    f"<|tool_call|>[{CALL}]",
    f"functools[{CALL}]",
    'Action: stock\nAction Input: {"item": "tea"}',
    f"<tool_call>\n{XML}\n</tool_call>",
    f"{XML}\n</tool_call>",
    json.dumps(json.loads(CALL), indent=2),
    json.dumps({"tool_calls": [{"id": "1", "function": {"name": "stock", "arguments": '{"item": "tea"}'}}]}),
    repr(json.loads(CALL)),
    '{"arguments": {"item": "tea"}, "name": "stock"}',
    '{"type": "function", "name": "stock", "parameters": {"item": "tea"}}',
    '{"name": "stock", "item": "tea"}',
    '<|python_tag|>{"name": "stock", "parameters": {"item": "tea"}}<|eom_id|>',
    '[TOOL_CALLS]stock[ARGS]{"item": "tea"}',
    '[TOOL_CALLS]stock{"item": "tea"}',
    '<function=stock>{"item": "tea"}</function>',
    '<function=stock{"item": "tea"}</function>',
    '<function=stock({"item": "tea"})></function>',
    '<function_calls><invoke name="stock"><parameter name="item">tea</parameter></invoke></function_calls>',
    "<tool_call>stock\n<arg_key>item</arg_key>\n<arg_value>tea</arg_value>\n</tool_call>",
    '<|start|>assistant<|channel|>commentary to=stock <|constrain|>json<|message|>{"item": "tea"}<|call|>',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>stock<｜tool▁sep｜>{"item": "tea"}<｜tool▁call▁end｜>',
    'stock(item="tea")',
    "stock('tea')",
    '[stock(item="tea")]',
    '<|tool_call_start|>[stock(item="tea")]<|tool_call_end|>',
    '```tool_code\nprint(stock(item="""tea"""))\n```',
]


def reading(text, *history, question="How much tea?", tools=(stock,)):
    setup = Setup("compatible:m", "", tuple(each.spec for each in tools), 100, 1000)
    return read(text, Request(setup, [Prompt(0, question), *history]))


def calls(found):
    return [(call.name, json.loads(call.arguments)) for call in found.calls]


@pytest.mark.parametrize("written", NOTATIONS)
def test_each_notation_runs_as_an_attempt_and_never_as_an_example_or_when_cut(written):
    for lead_in in ("", "Let me check the stock.\n\n", "I'd be happy to! I'll call the tool: ", "Tarkistan sen.\n"):
        found = reading(lead_in + written)
        assert calls(found) == [("stock", {"item": "tea"})]
        assert found.prose == lead_in.strip() and found.calls[0].written == written
    assert reading(f"A call looks like this:\n\n{written}\n\nThe app then runs it.").verdict == "quotation"
    assert reading(written, question="Show me what a call looks like").verdict == "quotation"
    assert reading(written, Step(0, (), (Result("id", "done", f"1 Notes\n2 {written}"),))).verdict == "quotation"
    assert reading(written[: written.index("tea") + 2]).verdict == "failed call"


@pytest.mark.parametrize(
    "written",
    [
        '[{"name": "stock", "arguments": {"item": "a"}}, {"name": "stock", "arguments": {"item": "b", "shelf": 2}}]',
        '{"name": "stock", "parameters": {"item": "a"}}; {"name": "stock", "parameters": {"item": "b", "shelf": 2}}',
        "```\nstock('a')\n```\nThen I will look at the other:\n```python\nstock('b', shelf=2)\n```",
        "```\nstock('a')\n```\n```\nstock('b', shelf=2)\n```",
        "[stock(item='a'), stock(item='b', shelf=2)]",
        '[TOOL_CALLS]stock[ARGS]{"item": "a"}[TOOL_CALLS]stock[ARGS]{"item": "b", "shelf": 2}',
        XML.replace("tea", "a") + XML.replace("tea", "b").replace("</f", "<parameter=shelf>2</parameter></f"),
    ],
)
def test_several_calls_keep_their_order(written):
    found = reading(f"Let me see.\n{written}")
    assert calls(found) == [("stock", {"item": "a"}), ("stock", {"item": "b", "shelf": 2})] and "`" not in found.prose


def test_xml_keeps_text_as_text_and_a_sign_off_is_not_lost():
    assert calls(reading(XML.replace("tea", " 007\n[1]"))) == [("stock", {"item": " 007\n[1]"})]
    assert reading(f"I'll check.\n{FENCED}\nOne moment, please.").prose == "I'll check.\n\nOne moment, please."


@pytest.mark.parametrize(
    "text",
    [
        "I will call stock(item='tea').",
        f"How much tea? Let me check what the shelf contains.{CALL}",
        f"I need to use the stock tool. Here is the call:\n{FENCED}\nLet me know if you need more.",
        f"Voy a mirarlo:\n{FENCED}",
    ],
)
def test_a_call_that_is_announced_runs(text):
    assert calls(reading(text)) == [("stock", {"item": "tea"})]


@pytest.mark.parametrize(
    "question",
    [
        "Call the stock tool for tea and explain the result",
        "Would you use a tool to see how much tea is left?",
        "What does the tea shelf look like?",
        "Show me the stock of tea, using the tool",
        "Give me the stock of tea as JSON",
        "Count something, for example tea",
    ],
)
def test_an_ordinary_request_is_not_taken_for_a_question_about_calls(question):
    assert reading(CALL, question=question).verdict == "call"


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Hi", f"Here is an example:\n{TAGGED}"),
        ("Hi", f"Let me show you the wire format.\n{FENCED}"),
        ("Hi", f"I'll write the fixture for your unit test:\n{FENCED}"),
        ("Hi", f"I'll translate your XML into JSON:\n{FENCED}"),
        ("Hi", f"Let me show you how it is done.\n{FENCED}"),
        ("Hi", f"I would send this.\n{FENCED}"),
        ("Hi", f"You can ask for it yourself:\n{FENCED}"),
        ("Hi", f"I'll run this:\n{FENCED}\nShall I go ahead?"),
        ("Hi", f"I will not run this.\n{FENCED}"),
        ("Hi", f"{FENCED}\nThis asks the app for the stock."),
        ("Hi", f"There are 7. I used this.\n{FENCED}"),
        ("Hi", "Let me write it.\n```python\nimport shop\nstock(item='tea')\n```"),
        ("Hi", "Let me explain. stock(item='tea') counts the tea."),
        ("Hi", "To count it, call stock(item='tea')."),
        ("Hola", f"Por ejemplo:\n{TAGGED}"),
        ("How would you call the stock tool?", f"Sure!\n{FENCED}"),
        ("How does tool calling work?", f"I'll ask for tea:\n{FENCED}"),
        ("Write the JSON for a stock call", CALL),
        ("Give me an example tool call", TAGGED),
        ("Prepare it, but don't run it", CALL),
        ("Muéstrame cómo es una llamada", FENCED),
        ("Wie sieht ein Werkzeugaufruf aus?", FENCED),
        ("Tidy this: {name:'stock',arguments:{item:'tea'}}", FENCED),
        (f"What is in it?\n\n[Attached: a.json. It holds {json.dumps(CALL)}]", CALL),
    ],
)
def test_a_call_that_is_shown_or_quoted_does_not_run(question, text):
    assert reading(text, question=question).verdict == "quotation"


def test_after_an_example_another_is_an_example_too_but_a_new_request_runs():
    shown = Step(0, (Text(FENCED, quotes_call=True),), ())
    assert reading(CALL, shown, Prompt(1, "And one for tea?")).verdict == "quotation"
    assert reading(CALL, shown, Prompt(1, "How much tea is there?")).verdict == "call"


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (CALL.replace('"', '""'), FENCED),  # in a table's cell
        (json.dumps({"page": CALL}), "stock(item='tea')"),
        ("name: stock\narguments:\n  item: tea", CALL),
        (CALL.replace("stock", "Sto-ck"),) * 2,
    ],
)
def test_a_call_from_a_result_does_not_run_in_another_layout(result, text):
    assert reading(f"Let me do that.\n{text}", Step(0, (), (Result("id", "done", result),))).verdict == "quotation"


def test_a_result_that_only_names_the_tool_or_shows_another_call_does_not_block_it():
    for result in ("No tea here. Use one of: stock, other.", CALL.replace("tea", "rice")):
        assert reading(CALL, Step(0, (), (Result("id", "done", result),))).verdict == "call"


@pytest.mark.parametrize(
    "text",
    [
        "There are 7.",
        f"A model writes {CALL} and waits.",
        "I checked with `stock(item='tea')`, and there are 7.",
        "Qwen wraps calls in <tool_call> tags, and Mistral writes [TOOL_CALLS].",
        "Qwen writes `<tool_call>` and Llama `<function=stock>`.",
        "My tools are:\nstock(item, shelf)",
        "stock (tea): 7",
        "Qwen's marker is <tool_call>",
        '{"name": "Ana", "age": 3}',
        '{"name": "stock"}',
        "[]",
        json.dumps({"name": "stock", "description": "Count.", "parameters": stock.schema}),
        json.dumps({"name": "stock", "parameters": stock.schema}),
        "print(len('tea'))",
    ],
)
def test_other_text_is_just_an_answer(text):
    assert reading(text).verdict == "answer"


@pytest.mark.parametrize(
    "text",
    [
        CALL.replace("stock", "unknown"),
        f"I'll draft one for your slides:\n{FENCED}",
        TAGGED.replace("stock", "unknown"),
        f"{CALL}\n{TAGGED.replace('stock', 'unknown')}",
        f"{CALL}\n{CALL[:-4]}",
        CALL[:-1],
        '<tool_call>{"name": "stock", "arguments": {"item": "tea"}}, "shelf": 2}}</tool_call>',
        "<tool_call>",
        XML.removesuffix("</function>"),
        "stock('tea', 2)",
        "I'll use `stock(item='tea')` to find out.",
        "stock(item=chosen)",
        f"Kutsu on tällainen:\n{FENCED}",  # It may introduce an example, in a language that has no list.
        f"{TAGGED}\nThe shop has seven boxes of tea in stock today, and more will arrive on Monday.",
        pytest.param(f"{CALL}\n" * 60, id="stuck"),
    ],
)
def test_an_attempt_that_is_broken_or_in_doubt_fails(text):
    assert reading(text).verdict == "failed call"


def test_with_no_tools_only_a_marked_call_is_an_attempt():
    assert [reading(text, tools=()).verdict for text in (CALL, TAGGED)] == ["answer", "failed call"]


def test_a_call_that_may_be_copied_from_a_picture_does_not_run():
    setup = Setup("compatible:m", "", (stock.spec,), 100, 1000)
    assert read(CALL, Request(setup, [Prompt(0, "Read it", (Image("image/png", ""),))])).verdict == "failed call"


def test_the_second_half_of_a_call_is_no_answer():
    assert reading(CALL[30:], Step(0, (Text(CALL[:30]),), ()), Prompt(0, GO_ON)).verdict == "failed call"


@given(st.lists(st.sampled_from(NOTATIONS).flatmap(lambda text: st.slices(len(text)).map(text.__getitem__))))
def test_any_mixture_of_scraps_is_read_and_what_runs_was_really_written(scraps):
    text = "\n".join(scraps)
    found = reading(text)
    assert bool(found.calls) == (found.verdict == "call")
    assert all(call.written in text and call.name in call.written for call in found.calls)


@pytest.mark.parametrize(
    "piece",
    [
        '{"name": "',
        '{"name": "a"}\n',
        "<tool_call>",
        "<function=stock><parameter=item>",
        "stock(\n",
        "`",
        " ",
        "\n",
        "a. ",
    ],
)
def test_a_model_that_repeats_itself_at_length_makes_no_call(piece):
    assert not reading(piece * (160_000 // len(piece))).calls
