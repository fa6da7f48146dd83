import json
from pathlib import Path

import pytest

from vitrina.agent.errors import Refused
from vitrina.agent.storage.transfer import export_chat, import_chat

SAMPLE = (Path(__file__).parents[2] / "saved" / "format-1.json").read_bytes()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda entries: entries.clear(), "empty"),
        (lambda entries: entries.pop(0), "out of order"),
        (lambda entries: entries.pop(1), "out of order"),
        (lambda entries: entries.pop(5), "out of order"),
        (lambda entries: entries.insert(5, entries[5]), "out of order"),
        (lambda entries: entries[0].update(text=" ", attachments=[]), "entry 0"),
        (lambda entries: entries[2]["parts"][2].update(id="call.a:b"), "entry 2"),
        (lambda entries: entries[2].update(left_out=1), "out of order"),
        (lambda entries: entries[2].update(at=float("inf")), "damaged at"),
        (lambda entries: entries[0].update(text=None), r"entries\.0\.user\.text"),
        (lambda entries: entries[0]["attachments"][0]["image"].update(media_type="image/svg+xml"), "media_type"),
    ],
)
def test_a_damaged_export_is_refused_with_its_place(change, words):
    document = json.loads(export_chat(import_chat(SAMPLE)))
    change(document["entries"])
    with pytest.raises(Refused, match=words):
        import_chat(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"[" * 100_000, "not valid JSON"), (b"[]", "not a chat"), (b" " * 1_000_001, "1 MB")],
    ids=range(3),
)
def test_what_is_no_export_is_refused(data, words):
    with pytest.raises(Refused, match=words):
        import_chat(data, most_bytes=1_000_000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_survives_a_round_trip_and_being_saved_again(encoding):
    state = import_chat(SAMPLE)
    assert import_chat(export_chat(state).replace("\n", "\r\n").encode(encoding)) == state
