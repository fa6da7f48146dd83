"""Reading values as small models write them: JSON, Python's literals, or a mixture of the two.

Nothing is guessed. A value that was cut off, a stray quote or a repeated key raises ValueError.
"""

import json
import re
from typing import Any

from vitrina.agent.transcript import Json

DEEPEST = 50
CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
SPACE = re.compile(r"\s*")
WORD = re.compile(r"[^\W\d]\w*")
KEYWORD = re.compile(r"(\w++)\s*+[=:]")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
STRING = re.compile(r"""(?P<raw>r?)(?P<quote>\"{3}|'{3}|"|')(?P<body>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)""", re.S)


def loads(text: str) -> Any:
    """The one value that the text holds."""
    reader = Reader(text)
    value = reader.value()
    if text[reader.at :].strip():
        raise ValueError("there is more after the value")
    return value


class Reader:
    """It reads from position `at` of a text, and moves `at` past what it has read."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at = text, at

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Read what the pattern matches after any white space. If it does not match, nothing is read."""
        if match := pattern.match(self.text, self._after_space()):
            self.at = match.end()
        return match

    def skip(self, symbol: str) -> bool:
        """Read this symbol, if it comes next."""
        start = self._after_space()
        if found := self.text.startswith(symbol, start):
            self.at = start + len(symbol)
        return found

    def value(self, depth: int = 0) -> Any:
        if depth > DEEPEST:
            raise ValueError("the value is nested too deeply")
        if self.skip("{"):
            return self._object(depth)
        if self.skip("["):
            items: list[Any] = []
            while not self._closes("]", first=not items):
                items.append(self.value(depth + 1))
            return items
        if string := self.take(STRING):
            return _unescaped(string)
        if number := self.take(NUMBER):
            return json.loads(number[0])
        if (word := self.take(WORD)) and word[0] in CONSTANTS:
            return CONSTANTS[word[0]]
        raise ValueError("a value was expected")

    def call_arguments(self) -> tuple[list[Any], Json]:
        """The positional and the named arguments of a Python call, from just after its opening parenthesis."""
        positional: list[Any] = []
        named: Json = {}
        while not self._closes(")", first=not (positional or named)):
            if keyword := self.take(KEYWORD):
                _put(named, keyword[1], self.value())
            else:
                positional.append(self.value())
        return positional, named

    def _object(self, depth: int) -> Json:
        members: Json = {}
        while not self._closes("}", first=not members):
            key = self.take(STRING) or self.take(WORD)
            if not (key and self.skip(":")):
                raise ValueError("a key was expected")
            _put(members, _unescaped(key) if key.re is STRING else key[0], self.value(depth + 1))
        return members

    def _closes(self, bracket: str, first: bool) -> bool:
        """Read the comma before the next item, or the closing bracket, which may follow a comma."""
        separated = first or self.skip(",")
        if self.skip(bracket):
            return True
        if not separated:
            raise ValueError("a comma was expected")
        return False

    def _after_space(self) -> int:
        space = SPACE.match(self.text, self.at)
        return space.end() if space else self.at


def _put(members: Json, key: str, value: Any) -> None:
    if key in members:
        raise ValueError("a key is repeated")
    members[key] = value


def _unescaped(string: re.Match[str]) -> str:
    """A string's text. An escape that JSON lacks is an error, as `C:\\new\\data` shows that it can mean two things."""
    if string["raw"]:
        return string["body"]
    in_json = {'"': '\\"', "\\'": "'"} if "'" in string["quote"] else {'"': '\\"'}
    body = re.sub(r'\\.|"', lambda mark: in_json.get(mark[0], mark[0]), string["body"], flags=re.S)
    return str(json.loads(f'"{body}"', strict=False))
