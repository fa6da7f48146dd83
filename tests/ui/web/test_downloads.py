from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from vitrina.ui.web import downloads


def test_an_export_outlasts_other_peoples_reruns_and_is_deleted_later(monkeypatch):
    downloads.keep_longer()
    manager = MediaFileManager(storage := MemoryMediaFileStorage("/media"))
    manager.execute_deferred(manager.add_deferred(lambda: b"a chat", "text/plain", "a button"))
    for seconds, files in ((3600, 1), (0, 0)):
        monkeypatch.setattr(downloads, "KEPT_SECONDS", seconds)
        for _ in range(3):
            manager.remove_orphaned_files()
        assert len(storage._files_by_id) == files
