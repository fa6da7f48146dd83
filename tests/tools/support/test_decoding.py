import pytest

from vitrina import ToolError
from vitrina.tools.support import charsets
from vitrina.tools.support.decoding import OTHERS, WESTERN, decode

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


OTHER_SCRIPTS = {
    "cp932": "商品,数量\nりんご,3\nみかん,5\nお茶とおかし,2\n",
    "gb18030": "城市,销量\n北京市朝阳区,3\n上海市浦东新区,5\n广州市天河区,2\n",
    "big5hkscs": "城市,銷量\n臺北市信義區,3\n高雄市左營區,5\n",
    "cp949": "도시,판매량\n서울특별시,3\n부산광역시,5\n",
    "cp1250": "miasto,sprzedaż\nŁódź,3\nGdańsk,5\nŚwinoujście,2\n",
    "cp1251": "город,продажи\nМосква,3\nНижний Новгород,5\nКазань,2\n",
    "cp1253": "πόλη,πωλήσεις\nΑθήνα,3\nΘεσσαλονίκη,5\n",
    "cp1255": "עיר,מכירות\nירושלים,3\nתל אביב,5\n",
    "cp1256": "المدينة,المبيعات\nالقاهرة,3\nالإسكندرية,5\n",
}


@pytest.mark.parametrize("encoding", OTHER_SCRIPTS)
@pytest.mark.parametrize("times", [1, 1000])
def test_other_scripts_come_back_as_written(encoding, times):
    text = OTHER_SCRIPTS[encoding] * times
    assert decode(text.encode(encoding)) == (text, encoding)


@pytest.mark.parametrize("text", ["p\n£5\n£7\n", "tea,€15\n" * 50, "t\n20°C\n" * 10, "col·legi,l'àvia\n"])
def test_a_lone_symbol_is_not_taken_for_another_script(text):
    assert decode(text.encode("cp1252")) == (text, "cp1252")


@pytest.mark.parametrize("text", ["café\n", "Москва\n", "東京\n"])
def test_utf_8_survives_a_cut_last_character_and_a_stray_byte_after_the_first_lines(text):
    assert decode(text.encode() + "€".encode()[:2]) == (text + "\ufffd", "utf-8")
    assert decode(text.encode() * 32 + b"\xf3" + text.encode()) == (text * 32 + "\ufffd" + text, "utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("nuls", [6, 8190, 100_000])
def test_leading_nuls_do_not_hide_the_encoding(encoding, nuls):
    text = "arrancó el servicio\n" * 3
    assert decode(bytes(nuls) + text.encode(encoding)) == (text, encoding)


def test_every_encoding_that_can_be_detected_has_a_plain_name():
    assert {*WESTERN, *OTHERS} - {"ascii"} <= {*charsets.CHOICES, *charsets.MARKED}
