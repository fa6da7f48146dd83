"""The files that a tab has uploaded and not sent yet. They wait on disk, within the limits of one message."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from typing import IO
from weakref import WeakSet

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from streamlit.typing import UploadedFile

from vitrina.agent.errors import Refused
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access

FORM_BYTES = 5000  # The most that a browser's form adds to a file.


class TooLarge(Refused):
    """A single file is over the limit."""


@dataclass(eq=False)
class _Arrival:
    size: int  # As announced, or as counted so far if that is more.
    file: IO[bytes] | None = None  # It has no name on disk, so it goes when this does, even in a crash.


_visitors_arrivals: WeakSet[_Arrival] = WeakSet()


class Uploads:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.refusal = ""  # Why a file was last turned away, since the last message.
        self._arrivals: dict[str, _Arrival] = {}  # By Streamlit's id for the file.

    async def receive(self, id: str, request: Request) -> UploadFile:
        """Save the one file of a form. Raises Refused as soon as it is known to pass a limit."""
        arrival = self._arrivals[id] = _Arrival(0)
        try:
            self._admit(arrival, int(request.headers.get("content-length", 0)))
            parser = MultiPartParser(request.headers, self._counted(arrival, request), max_files=1, max_fields=0)
            parser.spool_max_size = 1
            match list((await parser.parse()).values()):
                case [UploadFile() as upload]:
                    arrival.file = upload.file
                    return upload
            raise MultiPartException("The form holds no file.")
        except BaseException as error:
            self.drop(id)
            if isinstance(error, OSError):
                error = Refused(f"The server could not save it ({error.strerror}).")
            if isinstance(error, Refused) and not isinstance(error, TooLarge):
                self.refusal = str(error)
            raise error from None

    def holds(self, file: UploadedFile) -> bool:
        return file.file_id in self._arrivals or file.size > 0

    def take(self, file: UploadedFile) -> IO[bytes]:
        """Return a file's content, for the caller to close. Without a server, as in `AppTest`, Streamlit has it."""
        arrival = self._arrivals.pop(file.file_id, None)
        return arrival.file if arrival and arrival.file else file

    def drop(self, *ids: str) -> None:
        """Delete these files, or all of them."""
        for id in ids or list(self._arrivals):
            if arrival := self._arrivals.pop(id, None):
                _visitors_arrivals.discard(arrival)
                if arrival.file:
                    arrival.file.close()

    async def _counted(self, arrival: _Arrival, request: Request) -> AsyncGenerator[bytes]:
        size = 0
        async for chunk in request.stream():
            if (size := size + len(chunk)) > arrival.size:
                self._admit(arrival, size)
            yield chunk

    def _admit(self, arrival: _Arrival, size: int) -> None:
        arrival.size = size
        if size > limits.upload_bytes(self.access) + FORM_BYTES:
            raise TooLarge("The file is too large.")
        sizes = [max(0, each.size - FORM_BYTES) for each in self._arrivals.copy().values()]
        limits.admit_files(self.access, len(sizes), sum(sizes))
        limits.check_disk(self.access, Path(gettempdir()), size)
        if not self.access.owner:
            _visitors_arrivals.add(arrival)
            # Each also keeps a file open, so a small one counts as a megabyte.
            if sum(max(each.size, limits.MB) for each in list(_visitors_arrivals)) > limits.ALL_VISITORS_UPLOAD_BYTES:
                raise Refused(limits.SERVER_FULL)
