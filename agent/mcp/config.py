"""Which servers to connect to: the usual `mcpServers` JSON, typed by a person or kept in the host's file."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from vitrina.agent import settings
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import OWNER, Access, is_web_address
from vitrina.agent.transcript import Json

CONFIG_CHARACTERS = 200_000
EXAMPLE = '{"mcpServers": {"name": {"url": "https://example.com/mcp"}}}'
STRING = r'("(?:[^"\\]|\\.)*+"?)'
COMMENT = re.compile(STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
TRAILING_COMMA = re.compile(STRING + r"|,(?=\s*[]}])", re.DOTALL)
VARIABLE = re.compile(r"\$\{(?:env:)?([^{}]+?)(?::-([^{}]*))?\}")


@dataclass(frozen=True, repr=False)
class ServerConfig:
    """A server's command or URL. Invalid values raise Refused, unless `problem` already says what is wrong."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    expanded: tuple[str, ...] = ()  # The values that took the place of ${VAR}.
    problem: str = ""  # What is wrong with this entry of the host's file.

    def __post_init__(self) -> None:
        if self.problem:
            return
        if not (self.name.strip() and self.name.isprintable() and len(self.name) <= 100):
            raise Refused("A server needs a name of 1 to 100 printable characters.")
        if bool(self.command) == bool(self.url):
            raise Refused(f'The server {self.name} needs either a "command" or a "url".')
        if self.url and not is_web_address(self.url):
            raise Refused(f"The URL of {self.name} must be a valid address that starts with http:// or https://.")
        for header, value in self.headers.items():
            if not (re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", header, re.ASCII) and re.fullmatch(r"[ -~]*", value)):
                raise Refused(f"A header of {self.name} has a line break or another character that HTTP forbids.")

    def __repr__(self) -> str:
        return f"ServerConfig({self.name!r}, {self.where!r})"

    @property
    def where(self) -> str:
        """The program or the site alone, since arguments and paths often hold keys."""
        if not self.url:
            return PureWindowsPath(self.command).name  # It splits at both kinds of slash.
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def hide(self, text: str) -> str:
        """Mask every value of this config that may be a secret, in text from a server or a library."""
        url = urlsplit(self.url)
        in_url = [url.username or "", url.password or "", url.query]
        in_url += [part for part in url.path.split("/") if len(part) >= 12]
        values = [*self.env.values(), *self.headers.values(), *self.expanded, *in_url, *map(unquote, in_url)]
        values += [value for _, value in parse_qsl(url.query)]
        values += [word for value in self.headers.values() for word in value.split()[-1:]]  # Bearer TOKEN
        values += [password for arg in self.args for password in re.findall(r"://[^/@:]*:([^/@]+)@", arg)]
        for value in sorted(set(values), key=len, reverse=True):
            if len(value) >= 4:  # A shorter one is a switch such as DEBUG=1, and would mask every number.
                text = text.replace(value, "•••")
        return text


def parse_servers(text: str | bytes) -> list[ServerConfig]:
    """Parse what a user typed or uploaded, skipping disabled servers. `${VAR}` is not expanded."""
    return [_config(name, entry) for name, entry in _entries(text).items()]


def host_servers(access: Access) -> list[ServerConfig]:
    """Read the servers in the host's file that this user may use. An invalid entry comes back with its `problem`."""
    named = os.environ.get("VITRINA_MCP_CONFIG", "").strip()
    file = Path(named).expanduser() if named else settings.home() / "mcp.json"
    shared = settings.listed("VITRINA_VISITOR_MCP")
    if not (access.owner or shared):
        return []
    try:
        entries = _entries(file.read_bytes()) if named or file.exists() else {}
    except (OSError, Refused) as error:
        why = f"The host's MCP servers could not be read from {file}: {getattr(error, 'strerror', error)}"
        if not access.owner:
            host_log.tell(why)
        raise Refused(why if access.owner else "The host's MCP servers could not be read.") from None

    configs = []
    for name, entry in entries.items():
        if access.owner or (name in shared and isinstance(entry, dict) and not entry.get("command")):
            try:
                values: list[str] = []
                configs.append(replace(_config(name, _expand(entry, values)), expanded=tuple(values)))
            except Refused as error:
                configs.append(ServerConfig(name, problem=str(error) if access.owner else "It is not set up properly."))
    return configs


def mistakes() -> list[str]:
    """What is wrong with the host's file, or with its list of the servers that visitors get. Nothing is started."""
    try:
        configs = {config.name: config for config in host_servers(OWNER)}
    except Refused as refusal:
        return [str(refusal)]
    found = [f"MCP server {name}: {config.problem}" for name, config in configs.items() if config.problem]
    for name in settings.listed("VITRINA_VISITOR_MCP"):
        if name not in configs:
            found.append(f"VITRINA_VISITOR_MCP names {name!r}, but the MCP file has no such server.")
        elif configs[name].command:
            found.append(f"VITRINA_VISITOR_MCP names {name!r}, but visitors get only servers with a url.")
    return found


def _entries(text: str | bytes) -> Json:
    if len(text) > CONFIG_CHARACTERS:
        raise Refused(f"A list of MCP servers can hold {CONFIG_CHARACTERS:,} characters.")
    try:
        text = text.decode(json.detect_encoding(text)) if isinstance(text, bytes) else text.removeprefix("\ufeff")
        # VS Code allows comments and trailing commas. Line breaks stay, so that an error names the right line.
        text = COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
        document = json.loads(TRAILING_COMMA.sub(r"\1", text))
    except json.JSONDecodeError as error:
        raise Refused(f"This is not valid JSON ({error.msg}: line {error.lineno}). An example: {EXAMPLE}") from None
    except ValueError, RecursionError:
        raise Refused(f"This cannot be read as JSON. An example: {EXAMPLE}") from None
    match document:
        case {"mcpServers": dict(servers)} | {"servers": dict(servers)} | {"mcp": {"servers": dict(servers)}}:
            objects = {name: entry for name, entry in servers.items() if isinstance(entry, dict)}
            disabled = {name for name, entry in objects.items() if entry.get("disabled") in (True, "true")}
            return {name: entry for name, entry in servers.items() if name not in disabled}
    raise Refused(f'The JSON needs an "mcpServers" object. An example: {EXAMPLE}')


def _config(name: str, entry: Any) -> ServerConfig:
    if not isinstance(entry, dict):
        raise Refused(f'The server {name} must be an object with a "command" or a "url".')
    if entry.get("type") == "sse":
        raise Refused(f"The server {name} uses the old SSE transport. Give its streamable HTTP URL, often at /mcp.")
    if entry.get("envFile"):
        raise Refused(f'The server {name} has an "envFile", which is not read. Put the variables under "env".')

    def get(key: str, kind: type, shape: str) -> Any:
        value = kind() if entry.get(key) is None else entry[key]
        items = value.values() if isinstance(value, dict) else value
        if not isinstance(value, kind) or not all(isinstance(item, str | int | float) for item in items):
            raise Refused(f'"{key}" of the server {name} must be {shape}.')
        return value

    return ServerConfig(
        name,
        command=get("command", str, "a string").strip(),
        args=tuple(map(_text, get("args", list, "a list of strings"))),
        env={key: _text(value) for key, value in get("env", dict, "an object of strings").items()},
        cwd=get("cwd", str, "a string"),
        url=get("url", str, "a string").strip(),
        headers={key: _text(value).strip() for key, value in get("headers", dict, "an object of strings").items()},
    )


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _expand(value: Any, found: list[str]) -> Any:
    """Fill in `${VAR}`, `${env:VAR}` and `${VAR:-default}`, noting each value in `found`."""

    def look_up(match: re.Match[str]) -> str:
        name, default = match.groups()
        if name not in os.environ and default is None:
            raise Refused(f"It needs the environment variable {name}, which is not set.")
        found.append(os.environ.get(name, ""))
        return found[-1] or default or ""

    if isinstance(value, dict):
        return {key: _expand(item, found) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, found) for item in value]
    return VARIABLE.sub(look_up, value) if isinstance(value, str) else value
