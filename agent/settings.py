"""Settings are environment variables. docs/settings.md lists them."""

import os
import re
import tomllib
from pathlib import Path

from platformdirs import user_data_path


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
            secrets = tomllib.loads(file.read_text("utf-8-sig"))
            os.environ.update({name: str(value) for name, value in secrets.items() if type(value) in (str, int, float)})


def number(name: str, default: float) -> float:
    """A setting that holds a number. One that is blank or misspelt gets the default."""
    try:
        return float(os.environ.get(name, "").strip().removeprefix("$"))
    except ValueError:
        return default


def context_tokens() -> int | None:
    """The context window that the host has set for every model, if any."""
    tokens = os.environ.get("VITRINA_CONTEXT_TOKENS", "")
    return int(tokens) if tokens.isdecimal() else None
