import pytest

from vitrina import ToolError
from vitrina.tools.support.decoding import decode

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", ["name,surname\nJosé,Núñez\n", "item;price\n“tea”;5 €\n"])
def test_short_western_text_comes_back_as_written(text, encoding):
    assert decode(text.encode(encoding)) == (text, encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("before", [8191, 16383, 1_000_000])
def test_the_first_accent_may_come_late(before, encoding):
    text = "a" * before + "é, señor\n"
    assert decode(text.encode(encoding)) == (text, encoding)


def test_a_late_stray_byte_spoils_only_itself():
    assert decode("café\n".encode() * 9000 + b"\xff") == ("café\n" * 9000 + "\ufffd", "utf-8")


def test_a_coloured_log_is_text():
    assert decode(b"\x1b[31mERROR\x1b[0m\n" * 5)[0] == "\x1b[31mERROR\x1b[0m\n" * 5


def test_binary_data_is_refused():
    with pytest.raises(ToolError, match="binary"):
        decode(bytes(range(256)) * 4)
