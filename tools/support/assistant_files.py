"""For "Save as assistant": makes a set-up into an assistant, and writes its file."""

import ntpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import count
from pathlib import Path

from vitrina.agent.config import LIMITS, Config
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER
from vitrina.tools.support import toml_text
from vitrina.tools.support.assistants import YOUR_TOOLS, Assistant, Limits, assistants, own_files, own_folder, tool_name

NAME_CHARACTERS = 50


def from_config(name: str, config: Config, tools: Iterable[str], others: Mapping[str, Assistant]) -> Assistant:
    """An assistant with exactly these tools. It takes over the starters that fit from the one that is in use."""
    name = " ".join(name.split())
    if not (name and name.isprintable() and len(name) <= NAME_CHARACTERS):
        raise Refused(f"Give it a name of 1 to {NAME_CHARACTERS} printable characters.")
    if name.casefold() == YOUR_TOOLS.name.casefold():
        raise Refused(f"“{YOUR_TOOLS.name}” always stands for your tool files. Choose another name.")
    name = next((other for other in others if other.casefold() == name.casefold()), name)
    on, delegates = list(tools), {tool_name(each): each for other in others.values() for each in other.delegates}
    starters = others[config.assistant].starters if config.assistant in others else ()
    return Assistant(
        name,
        config.system,
        tools=tuple(tool for tool in on if tool not in delegates),
        starters=tuple(starter for starter in starters if set(starter.needs) <= set(on)),
        delegates=tuple(delegates[tool] for tool in on if tool in delegates),
        about=others[name].about if name in others else "",
        added_tools=False,
        model=config.model,
        tool_choice=config.tool_choice,
        output_schema=config.output_schema,
        limits=Limits(**{limit: getattr(config, limit) for limit in LIMITS}),
        descriptions=config.descriptions,
        reworded_from=config.reworded_from,
        ask_first=config.ask_first,
    )


def as_toml(assistant: Assistant) -> str:
    """What is blank is left out. An empty [descriptions] stays, as it says that the assistant rewords nothing."""
    fields = asdict(assistant).items()
    return toml_text.dumps(
        {key: value for key, value in fields if value or key in ("system", "added_tools", "descriptions")}
    )


def file_name(name: str, number: int = 1) -> str:
    """A name that every system takes, and that cannot lead out of its folder."""
    stem = "-".join(re.findall(r"\w+", name.lower()))[:NAME_CHARACTERS] or "assistant"
    if ntpath.isreserved(stem):
        stem += "-assistant"
    return f"{stem}.toml" if number == 1 else f"{stem}-{number}.toml"


def save(assistant: Assistant, replace: bool = False) -> Path:
    """Write it into the owner's folder. Raises Refused if an assistant has its name, unless told to replace that."""
    if not replace and assistant.name in assistants(OWNER)[0]:
        raise Refused(f"There is an assistant called “{assistant.name}” already. Choose another name, or replace it.")
    folder = own_folder()
    its_own = [
        file for file, each in own_files().items() if isinstance(each, Assistant) and each.name == assistant.name
    ]
    paths = (folder / file_name(assistant.name, number) for number in count(1))
    try:
        file = its_own[-1] if its_own else next(path for path in paths if not path.exists())
        folder.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".draft")  # so that a full disk cannot spoil the file that is there
        draft.write_text(as_toml(assistant), "utf-8")
        draft.replace(file)
    except OSError as error:
        raise Refused(f"It could not be saved in {folder}: {error.strerror}.") from None
    return file
