"""Makes an attached document searchable, and keeps the chat's index up to date with its files."""

import hashlib
from pathlib import Path
from uuid import uuid4

from vitrina import ToolContext
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.limits import MB
from vitrina.agent.hosting.programs import run_job
from vitrina.agent.storage import written_files
from vitrina.agent.transcript import Json
from vitrina.tools.support import workspace
from vitrina.tools.support.documents import index

PACKED = (".pdf", ".docx")
TEXT = (".txt", ".md", ".markdown", ".html", ".htm")
TEXT_BYTES = 5 * MB
INGEST = "vitrina.tools.support.documents.ingest"
SECONDS = 120


def database(context: ToolContext) -> Path:
    return context.state / "documents.sqlite"


def read(place: Path, encoding: str, context: ToolContext, required: bool = True) -> tuple[str, str]:
    """Index a workspace file, and return how it was read and how its text begins. It blocks, and raises ToolError."""
    draft = context.state / f"{uuid4().hex}.draft" if place.suffix.lower() in PACKED else None
    paths = {"path": place, "database": database(context), "copy": draft}
    job: Json = {key: str(path.absolute()) if path else "" for key, path in paths.items()}
    job |= {"name": place.name, "encoding": encoding, "required": required}
    try:
        reply = submit(run_job(INGEST, job, context.access, SECONDS, "Split it, or attach a part of it.")).result()
        if draft:
            copy = workspace.text_copy(place, context)
            copy.parent.mkdir(exist_ok=True)
            draft.replace(copy)
    finally:
        if draft:
            draft.unlink(missing_ok=True)
    return reply["how"], reply["start"]


def forget(name: str, context: ToolContext) -> None:
    if database(context).exists():
        index.add(database(context), name, [])


def read_replaced(context: ToolContext) -> None:
    """Index again the attached documents that `write_file` replaced: they change with each write, version or branch."""
    if not written_files.replaced_any(context):
        return
    for name in index.files(database(context), samples=False):
        original, place = written_files.original(name, context), context.workspace / name
        if original.exists() and place.is_file():
            stamp, digest = original.with_suffix(".indexed"), hashlib.sha256(place.read_bytes()).digest()
            if not stamp.exists() or stamp.read_bytes() != digest:
                read(place, workspace.encoding_of(place, context), context, required=False)
                stamp.write_bytes(digest)
