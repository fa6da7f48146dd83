import struct
import zlib

import pytest

from tests.tools.made_files import zipped
from vitrina import ToolError
from vitrina.tools.support.archives import OLE, check_zip

SOUND = zipped({"a.xml": "<a>text</a>" * 100, "empty": ""})


def understated():
    """A zip whose index gives the size and checksum of only its member's first ten bytes."""
    data = bytearray(zipped({"a.xml": b"0" * 100_000}))
    index = data.index(b"PK\x01\x02")
    struct.pack_into("<I", data, index + 16, zlib.crc32(b"0" * 10))
    struct.pack_into("<I", data, index + 24, 10)
    return bytes(data)


REFUSED = {
    "bomb": (zipped({"a.xml": b"0" * 11_000_000}), "zip bomb"),
    "understated": (understated(), "damaged"),
    "cut short": (SOUND[:-30], "damaged"),
    "corrupted": (SOUND[:40] + b"\xff" * 8 + SOUND[48:], "damaged"),
    "locked": (OLE + bytes(500), "password"),
}


def test_a_sound_zip_passes(tmp_path):
    (file := tmp_path / "a.xlsx").write_bytes(SOUND)
    assert check_zip(file) is None


@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_zip_is_refused_with_the_cause(tmp_path, kind):
    data, cause = REFUSED[kind]
    (file := tmp_path / "a.xlsx").write_bytes(data)
    with pytest.raises(ToolError, match=cause):
        check_zip(file)
