"""Keeps a file that was made on demand until the browser has had time to fetch it.

Streamlit deletes one once two script runs have ended, in anybody's tab. In a class, that takes milliseconds.
"""

from time import monotonic

from streamlit.runtime import media_file_manager

KEPT_SECONDS = 5


class _Metadata(media_file_manager.MediaFileMetadata):
    _unused_since: float | None = None

    def mark_for_delete(self) -> None:
        self._unused_since = self._unused_since or monotonic()

    @property
    def is_marked_for_delete(self) -> bool:
        return self._unused_since is not None and monotonic() - self._unused_since >= KEPT_SECONDS


def keep_longer() -> None:
    media_file_manager.MediaFileMetadata = _Metadata  # type: ignore[misc]
