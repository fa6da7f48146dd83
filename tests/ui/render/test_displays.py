import csv
import io

from vitrina import Table
from vitrina.ui.render import displays


def test_a_table_download_holds_no_formula_and_keeps_its_numbers():
    table = Table(["=A1"], [["=1+1"], [" @SUM(A1)"], ["-2+3"], [-5], ["-5.5"], ["a\n=b"], [None]])
    rows = list(csv.reader(io.StringIO(displays.as_csv(table).removeprefix("\ufeff"))))
    assert [row[0] for row in rows] == ["'=A1", "'=1+1", "' @SUM(A1)", "'-2+3", "-5", "-5.5", "a\n=b", ""]


def test_a_part_of_a_table_is_shown_but_not_offered_for_download():
    whole, part = (displays.table(Table(["n"], [[41]], partial=partial)) for partial in (False, True))
    assert "Download CSV" in whole
    assert ">41<" in part and "<button" not in part
