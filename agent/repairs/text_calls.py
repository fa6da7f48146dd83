"""Finding tool calls in a reply's text.

A model always writes a call as text, in a notation that it was trained on, and its server turns that into a call. When
the model strays from the notation, or the server does not know it, the text comes through as if it were the answer.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vitrina.agent.repairs.arguments import from_text, tool_named
from vitrina.agent.repairs.loose_json import Reader
from vitrina.agent.transcript import Json

MOST_FAILURES = 20  # Each failure may have read to the end of the text, so a limit keeps the time linear.
NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
LABEL_KEYS = ("type", "id", "index")

# What only ever comes before a call, such as <tool_call>, [TOOL_CALLS] or <|python_tag|>.
MARKER = (
    r"<[|｜]?(?:tool|function)[_▁]?calls?(?:[_▁](?:section_)?(?:begin|start))?[|｜]?>(?:function<｜tool▁sep｜>)?"
    r"|\[TOOL_CALLS?\]|\[TOOL_REQUEST\]|<\|python_(?:tag|start)\|>|functools(?=\[)"
    r"|(?:<\|start\|>assistant)?<\|channel\|>commentary to=|Action:(?= [\w.]++\s++Action Input:)"
)
FUNCTION_TAG = r"<(?:function|invoke)(?:=| name=)"
OPENER = rf"{MARKER}|<tools?>|```\w*+|`|\[(?=[\w.]++\()|print\("
CLOSER = (
    r"</(?:tool_?calls?|function_calls?|function|invoke|tools?)>|<[|｜][\w▁]*(?:end|eom_id|eot_id|call)[|｜]>"
    r"|\[/TOOL_CALLS?\]|\[END_TOOL_REQUEST\]|</s>|```(?!\w)|`(?!`)|[\])};]|>(?! )"
)
NAME = r"[\w.:-]{1,100}+"
KEYS = "|".join((*NAME_KEYS, *ARGUMENT_KEYS, *LABEL_KEYS, "tool_calls?", "function_call"))
JSON_START = rf"(?:\[\s*+)?\{{\s*+[\"']?(?:{KEYS})[\"']?\s*+:"

# A call begins at a marker, where a line or a sentence does, or after a verb as in "I will call".
BEGINNING = rf"(?P<openers>(?:(?:{OPENER})\s*+){{0,6}}+)"
FIRST = re.compile(
    rf"(?:^[ \t]*+|(?<=[.:!…])[ ]++|(?<=[。：！])|(?<=[.:!])(?=\{{)|(?<=call )|(?<=use |run )"
    rf"|(?<![`\"'])(?={MARKER}|{FUNCTION_TAG}))"
    rf"(?=(?:(?:{OPENER})\s*+){{0,6}}?(?:{MARKER}|{FUNCTION_TAG}|{JSON_START}|{NAME}(?:\(|\s?\{{|\[ARGS\]))){BEGINNING}",
    re.M,
)
NEXT = re.compile(rf"[\s,]*+{BEGINNING}")
CLOSING = re.compile(CLOSER)
MORE_ARGUMENTS = re.compile(r",\s*+[\"']")
BROKEN_END = re.compile(r"</tool_call>|</function>|\n```|\n\n(?=\w)|\Z")
JSON_CALL = re.compile(r"(?=[\[{])")
NAMED_IN_JSON = re.compile(rf"\b(?:{'|'.join(NAME_KEYS)})[\"']?\s*+:\s*+[\"']({NAME})")
ARGUMENTS_FIRST = re.compile(r"""[\[\s]*+\{\s*+["']arguments["']\s*+:\s*+\{""")
TAGGED_NAME = re.compile(rf"{FUNCTION_TAG}[\"']?({NAME})[\"']?\s*+[>=]?")
PLAIN_NAME = re.compile(rf"({NAME})")
SEPARATOR = re.compile(r"(?:(?:\[CALL_ID\]\w*+|\[ARGS\]|<[|｜][\w▁]++[|｜]>|Action Input:|(?:```)?json)\s*+)*+(?=\{)")
XML_ARGUMENT = re.compile(
    r"<parameter(?:=| name=)[\"']?([\w.-]++)[\"']?>((?:(?!<parameter[= ]).)*?)</parameter>"
    r"|<arg_key>([\w.-]++)</arg_key>\s*+<arg_value>((?:(?!<arg_key>).)*?)</arg_value>",
    re.S,
)
XML_END = re.compile(r"</(?:function|invoke|tool_call)>")

Schemas = Mapping[str, Json]  # of the tools that were offered, by name
Named = tuple[str, str]  # a tool's name as it was written, and the arguments as JSON


@dataclass(frozen=True)
class Passage:
    """A stretch of text that has the form of a call, or of a list of them. `calls` is empty if it cannot be read."""

    start: int
    end: int
    calls: list[Named]
    marked: bool  # It has a model's own marker for a call, and is not set as code.


def find(text: str, schemas: Schemas) -> list[Passage]:
    """The passages that look like calls, whether or not they were meant to run."""
    passages: list[Passage] = []
    at = failures = 0
    follows_a_call = False
    while failures < MOST_FAILURES and (begun := NEXT.match(text, at) if follows_a_call else FIRST.search(text, at)):
        start, body, openers = begun.start("openers"), begun.end(), begun["openers"]
        has_marker = bool(re.search(f"{MARKER}|Action:", openers) or TAGGED_NAME.match(text, body))
        reader = Reader(text, body)
        try:
            calls = _read(reader, schemas, has_marker)
            _read_closers(reader)
        except _NotACall:
            calls = None
        except ValueError:
            failures += 1
            calls = [] if has_marker or _begins_like_a_call(text[body : body + 300], schemas) else None
            stop = BROKEN_END.search(text, max(body, reader.at))
            reader.at = stop.end() if stop and calls is not None else body
        if calls is not None:
            passages.append(Passage(start, reader.at, calls, has_marker and "`" not in openers))
            at = reader.at
        elif not follows_a_call:
            at = max(reader.at, start + 1)
        follows_a_call = calls is not None
    return passages


class _NotACall(Exception):
    """The text is something else, such as data or a sentence. ValueError is for what may be a call that went wrong."""


def _read(reader: Reader, schemas: Schemas, has_marker: bool) -> list[Named]:
    if reader.take(JSON_CALL):
        return _from_json(reader.value(), schemas, has_marker)
    tagged = reader.take(TAGGED_NAME)
    if not (named := tagged or reader.take(PLAIN_NAME)):
        if has_marker and not reader.text.startswith(tuple(".,;:)`*"), reader.at):  # as in a sentence about it
            raise ValueError("a marker has no call after it")
        raise _NotACall
    name = named[1]
    tool = tool_named(name, schemas)
    if not (tool or has_marker):
        raise _NotACall
    schema = schemas[tool] if tool else {}
    if reader.text.startswith("(", reader.at):
        reader.skip("(")
        arguments = _from_python(*reader.call_arguments(), schema)
    elif reader.take(SEPARATOR):
        arguments = reader.value()
    elif tagged or (has_marker and (tool or XML_ARGUMENT.match(reader.text, reader.at))):
        arguments = _from_xml(reader, schema)
    else:
        raise _NotACall
    return [(name, _as_json(arguments))]


def _read_closers(reader: Reader) -> None:
    while reader.take(CLOSING):
        pass
    if reader.take(MORE_ARGUMENTS):
        raise ValueError("a bracket closed too early")


def _from_json(value: Any, schemas: Schemas, has_marker: bool) -> list[Named]:
    """The calls in {"name": …, "arguments": …}, in a list of those, or in the wrappers that the APIs put round them."""
    match value:
        case [_, *_]:
            return [call for item in value for call in _from_json(item, schemas, has_marker)]
        case {"tool_calls": inner} | {"tool_call": inner} | {"function_call": inner} | {"function": dict(inner)}:
            return _from_json(inner, schemas, has_marker)
        case dict() if key := next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None):
            tool = tool_named(value[key], schemas)
            parameters = schemas[tool].get("properties", {}) if tool else {}
            rest = {k: v for k, v in value.items() if k != key and (k in parameters or k not in LABEL_KEYS)}
            given = [rest[k] for k in ARGUMENT_KEYS if k in rest]
            if given and ("description" in rest or _is_schema(given[0])):
                raise _NotACall  # It is a tool's definition.
            if given and len(rest) == 1 and (tool or has_marker or key == "name"):
                return [(value[key], given[0] if isinstance(given[0], str) else _as_json(given[0]))]
            if (rest or has_marker) and rest.keys() <= parameters.keys():
                return [(value[key], _as_json(rest))]
            if tool and given:
                raise ValueError("it is not plain which are the arguments")
    if has_marker:
        raise ValueError("no tool is named")
    raise _NotACall


def _is_schema(value: Any) -> bool:
    match value:
        case {"type": "object", "properties": dict(properties)}:
            return all(isinstance(each, dict) for each in properties.values())
    return False


def _from_python(positional: list[Any], named: Json, schema: Json) -> Json:
    """A model is told no order for the parameters, so a value without a name can only be the one that is needed."""
    properties = schema.get("properties", {})
    match positional, schema.get("required") or list(properties):
        case [], _:
            return named
        case [dict(members)], _ if not named and members.keys() <= properties.keys():
            return members
        case [value], [needed] if needed not in named:
            return {needed: value} | named
    raise ValueError("it is not plain which parameter a value is for")


def _from_xml(reader: Reader, schema: Json) -> Json:
    arguments: Json = {}
    while argument := reader.take(XML_ARGUMENT):
        name, text = argument.group(1, 2) if argument[1] else argument.group(3, 4)
        if name in arguments:
            raise ValueError("a parameter is repeated")
        arguments[name] = from_text(text.removeprefix("\n").removesuffix("\n"), name, schema)
    if not reader.take(XML_END):
        raise ValueError("the call was cut off")
    return arguments


def _begins_like_a_call(text: str, schemas: Schemas) -> bool:
    """Whether text that could not be read names a tool and starts on its arguments. A bare signature does not."""
    if ARGUMENTS_FIRST.match(text):
        return not NAMED_IN_JSON.search(text) or any(name in text for name in schemas)
    named = NAMED_IN_JSON.search(text) if text.startswith(("{", "[")) else None
    named = named or re.match(rf"({NAME})(?:\(\s*(?:\w+\s*=|[\"'\d{{])|\s?\{{|\[ARGS\])", text)
    return bool(named and tool_named(named[1], schemas))


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
