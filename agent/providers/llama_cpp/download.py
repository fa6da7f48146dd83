"""Downloads the built-in model on a thread of its own, so that a rerun or a closed tab cannot interrupt it."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from vitrina.agent.errors import Fault, Refused
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers.llama_cpp.source import Source, chosen

NO_SUCH_FILE = "VITRINA_LOCAL_MODEL names no file: set it to a GGUF file's path, or to owner/repo/file.gguf."


@dataclass(frozen=True)
class Status:
    """The download's progress, in bytes. What is `done` survives a failure or a restart, and is not fetched again."""

    state: Literal["absent", "downloading", "ready", "failed"]
    name: str
    size: int | None = None
    done: int = 0
    problem: str = ""


_starting = threading.Lock()
_threads: dict[Source, threading.Thread] = {}
_sizes: dict[Source, int] = {}
_problems: dict[Source, str] = {}


def status() -> Status:
    """Return the status. It reads only the disk, never the network, so it is cheap enough for every rerun."""
    source = chosen()
    downloading = _downloading(source)  # Read this first, or a download that ends just now would look absent.
    if source.present:
        whole = source.path.stat().st_size
        return Status("ready", source.name, whole, whole)
    if not source.repo:
        return Status("failed", source.name, problem=NO_SUCH_FILE)
    size, done = _sizes.get(source, source.size), 0
    with suppress(OSError):
        done = sum(part.stat().st_size for part in source.parts.iterdir())
    if downloading:
        return Status("downloading", source.name, size, done)
    problem = _problems.get(source, "")
    return Status("failed" if problem else "absent", source.name, size, done, problem)


def measure(access: Access) -> Status:
    """Return the status, first asking Hugging Face for the file's size if that is unknown. Raises Refused.

    It asks at most once for each file, which can take ten seconds, and fetches nothing.
    """
    _require_owner(access)
    now = status()
    if now.state == "absent" and now.size is None:
        _ask_hub(chosen(), fetch=False)
    return status()


def start(access: Access) -> None:
    """Start or resume in the background, unless there is nothing to do. Raises Refused."""
    _require_owner(access)
    source = chosen()
    with _starting:
        if source.repo and not source.present and not _downloading(source):
            _threads[source] = threading.Thread(target=_ask_hub, args=(source, True), daemon=True)
            _threads[source].start()


def _require_owner(access: Access) -> None:
    if not access.owner:
        raise Refused("Only the owner of this app can download a model.")


def _downloading(source: Source) -> bool:
    return source in _threads and _threads[source].is_alive()


def _ask_hub(source: Source, fetch: bool) -> None:
    _problems.pop(source, None)
    try:
        from vitrina.agent.providers.llama_cpp import hub

        remote = hub.find(source)
        _sizes[source] = remote.size
        if fetch:
            hub.fetch(source, remote)
    except Fault as fault:
        _problems[source] = str(fault)
    except Exception as error:  # The thread would otherwise die without telling the user.
        logging.exception("The download failed")
        _problems[source] = f"The download failed ({type(error).__name__}; see Vitrina's log): try again."
