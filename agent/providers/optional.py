"""A part of a request that a server may refuse, and that the request can do without."""

from dataclasses import dataclass
from typing import Any

from vitrina.agent.transcript import Json


@dataclass(frozen=True)
class OptionalPart:
    """`words` is a pattern for how a refusal may name it. With `renamed`, it is sent under that key instead.

    `paths` lead to it in the body, as keys joined by dots. A path goes through every item of a list on its way.
    """

    name: str
    words: str
    paths: tuple[str, ...] = ()  # none, if the part is not a field
    renamed: str = ""
    advice: str = ""  # how the person can have it accepted

    def is_in(self, body: Json) -> bool:
        return not self.paths or any(_holds(body, path.split(".")) for path in self.paths)

    def taken_from(self, body: Json) -> Json:
        for path in self.paths:
            body = _without(body, path.split("."), self.renamed)
        return body


# Some models call tools only in a reply that comes whole, and some accounts may not stream.
STREAMING = OptionalPart("streaming", r"\bstream(ing)?\b")


def optional_field(path: str, words: str = "", renamed: str = "", advice: str = "") -> OptionalPart:
    """A field, which a refusal names by its last key unless `words` says otherwise."""
    return OptionalPart(path, words or path.rpartition(".")[2].replace("_", "[_ ]?"), (path,), renamed, advice)


def _holds(value: Any, keys: list[str]) -> bool:
    if isinstance(value, list):
        return any(_holds(item, keys) for item in value)
    return isinstance(value, dict) and keys[0] in value and (len(keys) == 1 or _holds(value[keys[0]], keys[1:]))


def _without(value: Any, keys: list[str], renamed: str) -> Any:
    """A copy without the field. An object that held nothing else goes too."""
    if not _holds(value, keys):
        return value
    if isinstance(value, list):
        return [rest for item in value if (rest := _without(item, keys, renamed))]
    key, *deeper = keys
    if not deeper and renamed:
        return {renamed if name == key else name: item for name, item in value.items()}
    rest = _without(value[key], deeper, renamed) if deeper else None
    return value | {key: rest} if rest else {name: item for name, item in value.items() if name != key}
