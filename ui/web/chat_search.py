"""Fetching a tab's list of saved chats. No page waits long for it: a slow answer is shown when it comes."""

from concurrent.futures import Future, wait

from vitrina.agent.hosting.access import Access
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.connection import BRIEF_WAIT_SECONDS

LISTED = 30


class ChatSearch:
    def __init__(self) -> None:
        self.problem = ""  # why the list may be out of date
        self._rows: list[store.Listing] = []
        self._shown: tuple[list[store.Listing], str] = [], ""
        self._search = ""
        self._request: Future[list[store.Listing]] | None = None
        self._list_changes = 0

    @property
    def pending(self) -> bool:
        return bool(self._request or self.problem)

    def fetch(self, access: Access, search: str) -> list[store.Listing]:
        """The newest chats, and one more than is shown if there are more."""
        database = store.current()
        self._take_answer()
        if self._request and search != self._search:
            self._request.cancel()
        if not self._request or search != self._search:
            self._search = search
            self._ask(access)
        assert self._request
        wait([self._request], database.time_left(BRIEF_WAIT_SECONDS))
        self._take_answer()
        self._shown = self._listing(access), self.problem
        return self._shown[0]

    def is_behind(self, access: Access) -> bool:
        """Whether the list would look different now. A new chat looks the same once it has been saved."""
        database, was_pending = store.current(), self.pending
        if self.problem and not self._request:
            self._ask(access)
        self._take_answer()
        list_changes = not self._request and database.list_changes[access.user] != self._list_changes
        return list_changes or (was_pending and self._shown != (self._listing(access), self.problem))

    def _listing(self, access: Access) -> list[store.Listing]:
        saved = {row.id for row in self._rows}
        return [*(row for row in chats.unsaved(access) if row.id not in saved and not self._search), *self._rows]

    def _ask(self, access: Access) -> None:
        database = store.current()

        def note_the_count() -> None:  # on the store's thread, so that it fits the answer
            self._list_changes = database.list_changes[access.user]

        database.submit(note_the_count)
        self._request = database.chats(access.user, self._search, LISTED + 1)

    def _take_answer(self) -> None:
        if not (request := self._request):
            return
        if not request.done():
            self.problem = self.problem or store.current().outage
            return
        self._request = None
        try:
            self._rows, self.problem = request.result(), ""
        except store.Unavailable as error:
            self.problem = str(error)
