"""Writes TOML, which the standard library only reads."""

import json
import re
from typing import Any

from vitrina.agent.transcript import Json, encodable

LINE = 100


def dumps(document: Json) -> str:
    """TOML has no None, so such values are left out."""
    tables = {name: value for name, value in document.items() if isinstance(value, dict)}
    parts = ["\n".join(_pairs({name: value for name, value in document.items() if name not in tables}))]
    parts += ["\n".join([f"[{name}]", *_pairs(table)]) for name, table in tables.items()]
    return encodable("\n\n".join(parts) + "\n")


def _pairs(table: Json) -> list[str]:
    keys = {key: key if re.fullmatch(r"[\w-]+", key, re.ASCII) else f'"{_escaped(key)}"' for key in table}
    return [f"{keys[key]} = {_value(value)}" for key, value in table.items() if value is not None]


def _value(value: Any) -> str:
    match value:
        case str() if "\n" in value:
            return '"""\n' + "\n".join(map(_escaped, value.split("\n"))) + '"""'
        case str():
            return f'"{_escaped(value)}"'
        case dict():
            return f"{{ {', '.join(_pairs(value))} }}"
        case list() | tuple():
            items = [_value(item) for item in value]
            line = f"[{', '.join(items)}]"
            return line if len(line) < LINE else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    return json.dumps(value)


def _escaped(text: str) -> str:
    """JSON's escapes are TOML's too, but TOML also wants one for the Delete character."""
    return json.dumps(text, ensure_ascii=False)[1:-1].replace("\x7f", r"\u007f")
