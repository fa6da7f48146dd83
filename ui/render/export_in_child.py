"""Exports a visitor's chat in a child process, as rendering a long one takes many times its size in memory."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.programs import run_job
from vitrina.agent.storage import serial
from vitrina.agent.transcript import Entry, Json
from vitrina.ui.render import export

SECONDS = 60


def exported(form: str, title: str, entries: Sequence[Entry], access: Access) -> bytes:
    """Return the chat as "html" or "md". It blocks until a child process is free, unless the chat is the owner's."""
    if access.owner:
        return _render(form, title, entries)
    with TemporaryDirectory(prefix="vitrina-") as folder:
        place = Path(folder, "chat")
        with place.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{serial.dump_entry(entry)}\n" for entry in entries)
        job = {"form": form, "title": title, "path": str(place)}
        submit(run_job(__name__, job, access, SECONDS, "Export it as JSON.")).result()
        return place.read_bytes()


def run(form: str, title: str, path: str) -> Json:
    """Replace the file, which has an entry on each line, with the export."""
    entries = serial.load_entries(line.decode() for line in Path(path).read_bytes().splitlines())
    Path(path).write_bytes(_render(form, title, entries))
    return {}


def _render(form: str, title: str, entries: Sequence[Entry]) -> bytes:
    return (export.as_html(title, entries) if form == "html" else export.as_markdown(entries, title)).encode()
