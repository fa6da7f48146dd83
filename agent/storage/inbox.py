"""The files attached to queued messages. They wait on disk, so that a restart loses none."""

import asyncio
import os
import shutil
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from typing import IO, Protocol

from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import limits, slots
from vitrina.agent.storage.state import Upload
from vitrina.agent.tool import ToolContext
from vitrina.agent.transcript import Attachment, encodable

Incoming = tuple[str, bytes | IO[bytes]]  # A file's name and content.


class Reader(Protocol):
    """What makes attached files usable by tools. tools/support/attachments.py is one."""

    def attach(self, name: str, source: Path, context: ToolContext, among: int) -> Attachment: ...

    def reread(self, name: str, encoding: str, context: ToolContext) -> Attachment: ...

    def detach(self, name: str, context: ToolContext) -> None: ...


def put(files: Sequence[Incoming], context: ToolContext, kept: int = 0) -> tuple[Upload, ...]:
    """Save files, for a message that has `kept` already. If it raises Refused, none is saved."""
    if not files:
        return ()
    uploads = tuple(Upload(encodable(name)) for name, _ in files)
    contents = [BytesIO(content) if isinstance(content, bytes) else content for _, content in files]
    try:
        folder = context.state / "inbox"
        folder.mkdir(exist_ok=True)
        size = sum(content.seek(0, os.SEEK_END) for content in contents)
        there = sum(file.stat().st_size for file in [*folder.iterdir(), *context.workspace.glob("*")])
        limits.admit_files(context.access, kept + len(files), there + size)
        limits.check_disk(context.access, folder, size)
        for upload, content in zip(uploads, contents, strict=True):
            content.seek(0)
            with _place(upload, context).open("wb") as file:
                shutil.copyfileobj(content, file)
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

    def __init__(
        self, uploads: Sequence[Upload], reader: Reader, context: ToolContext, on_change: Callable[[], None]
    ) -> None:
        self.uploads, self.reader, self.context = uploads, reader, context
        self._on_change, self._stopped = on_change, False
        self._waiter: asyncio.Task[object] | None = None

    @property
    def waiting(self) -> bool:
        """Whether the server is busy with other work."""
        return self._waiter is not None

    def stop(self) -> None:
        self._stopped = True
        if self._waiter:
            self._waiter.cancel()

    async def run(self, after: asyncio.Task[None] | None) -> tuple[Attachment, ...]:
        """Attach the files. First wait for `after`, the previous reading, which may still be detaching its own."""
        if after:
            await asyncio.wait([after])
        folder = self.context.folder / "workspace"
        there_before = {file.name for file in folder.iterdir()} if folder.is_dir() else set()
        attachments = []
        for upload in self.uploads:
            if not self._stopped:
                reading = asyncio.create_task(self._attach_in_turn(upload))
                await asyncio.wait([reading])
                attachments += [] if reading.cancelled() else [reading.result()]
        if self._stopped and not self.context.deleted.is_set():
            for name in {file.name for file in attachments if not file.failed} - there_before:
                await in_thread(self.reader.detach, name, self.context)
        return tuple(attachments)

    async def _attach_in_turn(self, upload: Upload) -> Attachment:
        """One slot serves all the steps of reading a file, so the file queues only once."""
        with slots.watching(self._note_wait):
            async with slots.child_slot(self.context.access, for_a_file=True):
                return await in_thread(self._attach, upload)

    def _note_wait(self, waiting: bool) -> None:
        self._waiter = asyncio.current_task() if waiting else None
        if self._stopped:
            self.stop()
        self._on_change()

    def _attach(self, upload: Upload) -> Attachment:
        if upload.encoding:
            return self.reader.reread(upload.name, upload.encoding, self.context)
        if not holds(upload, self.context):
            return Attachment(upload.name, f"{upload.name} is missing. Attach it again.", failed=True)
        return self.reader.attach(upload.name, _place(upload, self.context), self.context, len(self.uploads))


def _place(upload: Upload, context: ToolContext) -> Path:
    return context.folder / "state" / "inbox" / upload.id
