"""The files attached to queued messages. They wait on disk, so that a restart loses none."""

import asyncio
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import limits
from vitrina.agent.storage.state import Upload
from vitrina.agent.tool import ToolContext
from vitrina.agent.transcript import Attachment, encodable


class Reader(Protocol):
    """What makes attached files usable by tools. tools/support/attachments.py is one."""

    def attach(self, name: str, data: bytes, context: ToolContext) -> Attachment: ...

    def reread(self, name: str, encoding: str, context: ToolContext) -> Attachment: ...

    def detach(self, name: str, context: ToolContext) -> None: ...


def put(files: Sequence[tuple[str, bytes]], context: ToolContext) -> tuple[Upload, ...]:
    """Save files, each given as its name and its bytes. If it raises Refused, none is saved."""
    if not files:
        return ()
    uploads = tuple(Upload(encodable(name)) for name, _ in files)
    most = limits.workspace_bytes(context.access)
    try:
        folder = context.state / "inbox"
        folder.mkdir(exist_ok=True)
        if sum(file.stat().st_size for file in folder.iterdir()) + sum(len(data) for _, data in files) > most:
            raise Refused(f"The files that wait in a chat can add up to {most // limits.MB:,} MB. Attach fewer.")
        for upload, (_, data) in zip(uploads, files, strict=True):
            _place(upload, context).write_bytes(data)
    except OSError as error:
        discard(uploads, context)
        raise Refused(f"Your files could not be saved ({error.strerror}), so the message was not sent.") from None
    return uploads


def holds(upload: Upload, context: ToolContext) -> bool:
    return _place(upload, context).is_file()


def discard(uploads: Sequence[Upload], context: ToolContext) -> None:
    for upload in uploads:
        if holds(upload, context):
            _place(upload, context).unlink()


class Reading:
    """Reads one message's files. A thread cannot be killed, so on Stop it finishes the file and then detaches all."""

    def __init__(self, uploads: Sequence[Upload], reader: Reader, context: ToolContext) -> None:
        self.uploads, self.reader, self.context = uploads, reader, context
        self.stopped = threading.Event()

    async def run(self, after: asyncio.Task[None] | None) -> tuple[Attachment, ...]:
        """Attach the files. First wait for `after`, the previous reading, which may still be detaching its own."""
        if after:
            await asyncio.wait([after])
        folder = self.context.folder / "workspace"
        there_before = {file.name for file in folder.iterdir()} if folder.is_dir() else set()
        attachments = []
        for upload in self.uploads:
            if not self.stopped.is_set():
                attachments.append(await in_thread(self._attach, upload))
        if self.stopped.is_set() and not self.context.deleted.is_set():
            for name in {file.name for file in attachments if not file.failed} - there_before:
                await in_thread(self.reader.detach, name, self.context)
        return tuple(attachments)

    def _attach(self, upload: Upload) -> Attachment:
        if upload.encoding:
            return self.reader.reread(upload.name, upload.encoding, self.context)
        try:
            data = _place(upload, self.context).read_bytes()
        except OSError:
            return Attachment(upload.name, f"{upload.name} is missing. Attach it again.", failed=True)
        return self.reader.attach(upload.name, data, self.context)


def _place(upload: Upload, context: ToolContext) -> Path:
    return context.folder / "state" / "inbox" / upload.id
