"""Settings are environment variables. docs/settings.md lists them."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_data_path

from vitrina.agent.errors import Refused

NAMES = (
    *("VITRINA_MODEL", "VITRINA_COMPATIBLE_URL", "VITRINA_COMPATIBLE_KEY", "VITRINA_LOCAL_MODEL"),
    *("VITRINA_CONTEXT_TOKENS", "VITRINA_TOOL_FILES", "VITRINA_MCP_CONFIG", "VITRINA_ALLOW_HOSTS", "VITRINA_CONTACT"),
    *("VITRINA_HOME", "VITRINA_TOUR_PACE", "VITRINA_MODE", "VITRINA_DAILY_BUDGET", "VITRINA_VISITOR_MODELS"),
    *("VITRINA_VISITOR_RATE", "VITRINA_VISITOR_OUTPUT", "VITRINA_VISITOR_TOOLS", "VITRINA_VISITOR_MCP"),
    *("VITRINA_VISITOR_DAYS", "VITRINA_DATABASE_URL", "VITRINA_ASSISTANT"),
)

misplaced: dict[str, str] = {}  # the settings that the secrets have inside a table, each with that table's name
from_command: dict[str, str] = {}  # the settings that the command line gave, which the secrets must not replace


def home() -> Path:
    """The folder that holds saved chats and their files."""
    return Path(os.environ.get("VITRINA_HOME") or user_data_path("vitrina", appauthor=False)).expanduser()


def listed(name: str) -> list[str]:
    """A setting that holds a comma-separated list."""
    return [item.strip() for item in os.environ.get(name, "").split(",") if item.strip()]


def paths(name: str) -> list[Path]:
    """A setting that holds paths, separated by commas or as in PATH."""
    items = re.split(f"[,{os.pathsep}]", os.environ.get(name, ""))
    return [Path(item.strip()).expanduser() for item in items if item.strip()]


def load_secrets() -> None:
    """Outside Streamlit, make root-level secrets into environment variables, as Streamlit does."""
    for folder in (Path.home(), Path.cwd()):
        if (file := folder / ".streamlit" / "secrets.toml").is_file():
            try:
                adopt(tomllib.loads(file.read_text("utf-8-sig")))
            except (OSError, ValueError) as error:
                raise Refused(f"{file} could not be read: {error}.") from None


def adopt(secrets: Mapping[str, object]) -> None:
    """Make secrets into environment variables. Streamlit does that for strings and numbers, but not for our lists."""
    for name, value in secrets.items():
        if isinstance(value, Mapping):
            misplaced.update({inner: name for inner in value if inner in NAMES})
        elif type(value) in (str, int, float) or name.startswith("VITRINA_"):
            os.environ[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    os.environ.update(from_command)


def number(name: str, default: float) -> float:
    """A setting that holds a number of 0 or more. One that is blank or holds anything else gets the default."""
    try:
        value = float(os.environ.get(name, "").strip().removeprefix("$"))
    except ValueError:
        return default
    return value if value >= 0 else default


def context_tokens() -> int | None:
    """The context window that the host has set for every model, if any."""
    tokens = os.environ.get("VITRINA_CONTEXT_TOKENS", "").strip()
    return int(tokens) or None if tokens.isdecimal() else None
