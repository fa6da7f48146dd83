"""A tool as the person has changed it.

Each description has a key. The tool's own is its name, such as "ship". A parameter's is "ship.address", and that of a
field inside it "ship.address.city", or "ship.Address.city" if the schema defines a class of that name.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

from vitrina.agent.config import Config
from vitrina.agent.tool import Tool
from vitrina.agent.transcript import Json


def reworded(tool: Tool, config: Config) -> Tool:
    if tool.name in config.ask_first:
        tool = replace(tool, confirm=config.ask_first[tool.name])
    if not (texts := in_force(tool, config)):
        return tool
    schema = deepcopy(tool.schema)
    for key, parameter in _parameters(schema, tool.name):
        if key in texts:
            parameter["description"] = texts[key]
    return replace(tool, description=texts.get(tool.name, tool.description), schema=schema)


def descriptions(tool: Tool) -> dict[str, str]:
    """The tool's description and those of its parameters, by key. Some may be blank."""
    parameters = {key: str(each.get("description", "")) for key, each in _parameters(tool.schema, tool.name)}
    return {tool.name: tool.description} | parameters


def in_force(tool: Tool, config: Config) -> dict[str, str]:
    """The rewordings that the model gets. The newer text wins, so one lapses when the code's own changes."""
    return {key: text for key, text, own in _rewordings(tool, config) if config.reworded_from.get(key, own) == own}


def lapsed(tool: Tool, config: Config) -> dict[str, str]:
    """The rewordings that a change in the code has overtaken, unless the code now says the same."""
    used = in_force(tool, config)
    return {
        key: text for key, text, own in _rewordings(tool, config) if key not in used and text.split() != own.split()
    }


def _rewordings(tool: Tool, config: Config) -> list[tuple[str, str, str]]:
    """Each key that is reworded, with the person's text and the code's."""
    if not any(key.partition(".")[0] == tool.name for key in config.descriptions):
        return []
    return [
        (key, config.descriptions[key], own) for key, own in descriptions(tool).items() if key in config.descriptions
    ]


def _parameters(schema: object, key: str) -> Iterator[tuple[str, Json]]:
    """Each property's schema, at any depth. References are not followed, so a class that holds itself comes once."""
    if isinstance(schema, list):
        for option in schema:
            yield from _parameters(option, key)
    elif isinstance(schema, dict):
        for name, parameter in schema.get("properties", {}).items():
            if isinstance(parameter, dict):
                yield f"{key}.{name}", parameter
                yield from _parameters(parameter, f"{key}.{name}")
        for keyword in ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"):
            yield from _parameters(schema.get(keyword), key)
        for name, definition in schema.get("$defs", {}).items():
            yield from _parameters(definition, f"{key}.{name}")
