"""How files as people save them are read. The engine runs in this process here, which is quicker."""

import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from xml.sax.saxutils import escape

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vitrina import ToolError
from vitrina.tools.support.tables.engine import grid, ingest
from vitrina.tools.support.tables.engine.dates import parse_day


@dataclass
class Read:
    columns: dict
    types: dict
    notes: str


@pytest.fixture
def read_all(tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "PREVIEW_ROWS", 1000)
    numbers = count()

    def read_all(path, form):
        reply = ingest.run(10**9, str(path), form, "utf-8", str(tmp_path / f"{next(numbers)}.duckdb"), [], 9)
        return {
            table["name"]: Read(
                {column["name"]: [row[at] for row in table["preview"]] for at, column in enumerate(table["columns"])},
                {column["name"]: column["type"] for column in table["columns"]},
                " ".join(table["warnings"] + table["notes"] + reply["remarks"]),
            )
            for table in reply["tables"]
        }

    return read_all


@pytest.fixture
def read(tmp_path, read_all):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_all(tmp_path / "t.csv", "text")["t"]

    return read


@pytest.fixture
def read_columns(read):
    """Read lists of cells as the columns of a tab-separated file."""

    def read_columns(**columns):
        rows = [["key", *columns], *([f"k{at}", *row] for at, row in enumerate(zip(*columns.values(), strict=True)))]
        return read("\n".join(map("\t".join, rows)))

    return read_columns


CLEAN = {"item": ["Tea", "Rye, dark", "Milk"], "shop": ["A", "B", "A"], "price": [1500.25, 2000, -3.5]}
BODY = 'Tea,A,1500.25\n"Rye, dark",B,2000\nMilk,A,-3.5\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Item;Shop;Price\r\nTea;A;1.500,25\rRye, dark;B;2.000\n\n Milk ;A;-3,5\n;;\n", "Decimal comma: price"),
        ("sep=|\nitem|shop|price|\nTea|A|1 500,25 €|\nRye,\xa0dark|B|2000|\nMilk|A|(3,50 €)|\n", "price is in €"),
        ("Prices\nMade,2026-01-05\nBy,Ana\nitem,shop,price\n" + BODY, 'row 2 "Made | 2026-01-05"'),
        ("From:,1/2/2026,To:\n,,\nitem,shop,price\n" + BODY, 'titles: row 1 "From:'),
        ("Goods,,Money\nitem,shop,price\n,,EUR\n" + BODY, "row 3 as units"),
        ("```csv\nitem,shop,price\n" + BODY + "```\n", "footnotes: row 6"),
        ("item,shop,price\n" + BODY + "TOTAL,,9999\n\nSource: the till\n", 'totals: row 5 "TOTAL | 9999"'),
        ("item,shop,price\n" + BODY + "Total,,3496.75\nAverage,,1165.58\n", 'row 6 "Average'),
        ("item,shop,price\n" + BODY + ",,3496.75\n", "totals: row 5"),
        ("item,shop,price\n" + BODY.replace("Milk", "Total so far,,3500.25\nitem,shop,price\nMilk"), "totals: row 4"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one_and_says_how(read, text, said):
    table = read(text)
    assert table.columns == CLEAN
    assert said in table.notes


def test_numbers_are_read_in_their_everyday_forms(read_columns):
    table = read_columns(
        dollars=["$1,234.50", "-$5", "($7.25)"],
        signs=["−4", "12-", "+３"],
        grouped=["1'234", "1 000 000", "12,34,567"],
        powers=["1.5e3", "2E-2", ".5"],
        weight=["5 kg", "7.5kg", "n/a"],
        area=["20 m2", "32 m2", "#DIV/0!"],
        share=["25%", "0", "7.5 %"],
        exact=["9007199254740993", "1", "2"],
    )
    assert list(table.columns.values())[1:] == [
        [1234.5, -5, -7.25],
        [-4, -12, 3],
        [1234, 1000000, 1234567],
        [1500, 0.02, 0.5],
        [5, 7.5, None],
        [20, 32, None],
        [25, 0, 7.5],
        [9007199254740993, 1, 2],
    ]
    assert 'weight has NULL for 1 cell(s) such as "n/a" in row 4' in table.notes


def test_what_a_number_would_spoil_stays_text(read_columns):
    cells = {
        "zip": ["28004", "08012", "17001"],
        "card": ["12345678901234567890123", "1", "2"],
        "contact": ["+34600111222", "+34600111223", "+34600111224"],
        "phone": ["600 111 222", "600 111 223", "600 111 224"],
        "version": ["1.1", "1.10", "1.2"],
        "country": ["NA", "ES", "FR"],
        "room": ["12E3", "4E1", "7E2"],
        "release": ["1.2.10", "1.3.11", "2.1.12"],
    }
    assert list(read_columns(**cells).columns.values())[1:] == list(cells.values())


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["1.500", "2.000", "980"], '"1.500" in row 2 is ambiguous'),
        (["1,500", "2,000", "980"], '"1,500" in row 2 is ambiguous'),
        (["1.5", "2,5", "3"], 'mixes decimal point ("1.5" in row 2) with decimal comma ("2,5" in row 3)'),
        (["03/04/2026", "05/06/2026", "07/07/2026"], "ambiguous (day first or month first)"),
        (["13/04/2026", "04/13/2026", "01/01/2026"], "mixes day first"),
        (["5 €", "$7", "9 €"], '"$7" in row 3'),
        (["25%", "0.5", "30%"], '"0.5" in row 3'),
        (["2026-02-28", "2026-02-30", "2026-03-01"], '"2026-02-30" in row 3'),
    ],
)
def test_a_doubtful_column_keeps_its_text_and_says_why(read_columns, cells, why):
    table = read_columns(value=cells)
    assert table.columns["value"] == cells
    assert why in table.notes


def test_a_column_in_doubt_follows_the_rest_of_the_file(read_columns):
    table = read_columns(
        a=["1,5", "2"], b=["2.000", "1.250"], sent=["4/13/2026", "1/2/2026"], due=["3/4/2026", "5/6/2026"]
    )
    assert table.columns["b"] == [2000, 1250]
    assert table.columns["due"] == ["2026-03-04", "2026-05-06"]
    assert "Month first: sent, due (going by the other columns)" in table.notes


def test_coordinates_do_not_turn_a_semicolon_files_thousands_into_decimals(read):
    assert read("town;lat;people\nA;41.3874;2.000\nB;40.41;15.300\n").columns["people"] == ["2.000", "15.300"]


def test_the_last_row_of_a_long_file_can_decide_a_column(read_columns, monkeypatch):
    monkeypatch.setattr(grid, "CHUNK_CELLS", 500)
    table = read_columns(
        n=["1.500"] * 400 + ["2,5"],
        day=["01/02/2026"] * 400 + ["25/02/2026"],
        zip=["28004"] * 400 + ["08012"],
        cost=["5"] * 400 + ["6 €"],
    )
    assert [cells[0] for cells in table.columns.values()] == ["k0", 1500, "2026-02-01", "28004", 5]
    assert table.columns["cost"][-1] == 6


def test_a_stray_word_keeps_the_text_and_gains_a_numeric_twin(read_columns):
    table = read_columns(price=["1.500,25", "about 9", "2.000"])
    assert table.columns["price"] == ["1.500,25", "about 9", "2.000"]
    assert table.columns["price_as_number"] == [1500.25, None, 2000]


def test_dates_and_times_are_read_in_their_everyday_forms(read_columns):
    table = read_columns(
        named=["4 de marzo de 2026", "Wed, March 4th, 2026", "4 d’abril 2026", "04-Mar-26"],
        timed=["3/14/2026 9:05 PM", "3/4/2026 12:00:30 a. m.", "3/4/2026", "2026-03-04T10:00"],
        zoned=["2026-03-04T00:30:00+01:00", "2026-03-04T10:00Z", "2026-03-04 10:00:00-05", ""],
        serial_date=["46085", "46086", "46087", "46088"],
    )
    assert table.columns["named"] == ["2026-03-04", "2026-03-04", "2026-04-04", "2026-03-04"]
    times = ["2026-03-14 21:05:00", "2026-03-04 00:00:30", "2026-03-04 00:00:00", "2026-03-04 10:00:00"]
    assert table.columns["timed"] == times
    assert table.columns["zoned"] == ["2026-03-03 23:30:00", "2026-03-04 10:00:00", "2026-03-04 15:00:00", None]
    assert all(words in table.notes for words in ("two-digit years", "converted to UTC", "spreadsheet day numbers"))


@settings(max_examples=200)
@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)))
def test_any_date_is_found_again_under_the_order_that_it_was_written_in(day):
    assert parse_day(f"{day:%d.%m.%Y}")[0] == parse_day(f"{day.month}/{day.day}/{day.year}")[1] == day
    assert parse_day(f"{day:%d %b %Y}") == parse_day(f"{day:%Y/%m/%d}") == (day, day)


@pytest.mark.parametrize(
    "text",
    [
        "film,seats\nAlien,4\nHeat,7\nTotal Recall,9\n",
        "task,priority,hours\na,Alta,1\nb,Baja,2\nc,Media,3\n",
        "loss,cars\nPart,1\nPart,1\nTotal,2\nTotal,5\nPart,1\nTotal,7\n",
        "name,city,age\nAna,,\nBob,Leeds,40\nEva,Köln,31\n\nDan,,\n",
        "name,city,age\nAna,Paris,unknown\nBob,Leeds,40\nEva,Köln,31\nDan,Rome,22\n",
        "name,score\nAna,1\n\nBob,pending\nEva,3\nDan,4\n",
        ",name,city\n0,Ana,Paris\n1,Bob,Leeds\n",
        ",name,city\nx,Ana,Paris\ny,Bob,Leeds\n",
        "#,name,age\n1,Ana,30\n2,Bob,40\n",
        "name,city,note\nAna,,\nBob,,\n\nEva,Köln,new\nDan,,\n",
        "id,n,note\n1,1,x\n2,2,y\n3,3,\n",
        "sex,size,n\nm,L,-\nf,S,2\nf,M,4\n",
        "Name of the student,Score 2026\nAna,pending\nBob,4\nEva,3\n",
        "name,city,age\nAna,Rome,3\nBob,Leeds,40\nEva,Köln,31\nMaría del Carmen López,,\n",
        "name\nSmith, John\nAna\nBob\nEva\n",
    ],
)
def test_no_row_of_data_is_taken_for_a_title_or_a_total(read, text):
    table = read(text)
    assert len(next(iter(table.columns.values()))) == len(list(filter(None, text.splitlines()))) - 1
    assert "Set aside" not in table.notes


def test_a_total_is_told_from_a_company_of_that_name_by_adding_up(read):
    assert read("firm,sales\nShell,10\nBP,20\nTotal,30\n").columns["sales"] == [10, 20]
    table = read("firm,sales\nShell,10\nBP,20\nTotal,35\n")
    assert table.columns["sales"] == [10, 20, 35]
    assert 'may be totals that a sum would count twice: row 4 "Total | 35"' in table.notes


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Ana,3\nBob,4\n", {"column_1": ["Ana", "Bob"], "column_2": [3, 4]}),
        ("Zone,2025,2026\nN,5,7\n", {"zone": ["N"], "_2025": [5], "_2026": [7]}),
        ("Report,Sales\nBy,Ana\n\nzone,sum\nN,5\nS,6\n", {"zone": ["N", "S"], "sum": [5, 6]}),
        ("Zone,In,,Out,\n,A,B,A,B\nN,1,3,5,7\n", {"zone": ["N"], "in_a": [1], "in_b": [3], "out_a": [5], "out_b": [7]}),
        ("Año,Order,x,X,IVA %\n1,2,4,8,9\n", {"año": [1], "order_": [2], "x": [4], "x_2": [8], "iva_pct": [9]}),
        ("importe\n1,5\n2,25\n", {"importe": [1.5, 2.25]}),
        ("Informe de ventas;Enero 2026\nZona;Importe\nN;5\nS;7\n", {"zona": ["N", "S"], "importe": [5, 7]}),
        (
            "Zone,2025,2026\n,plan,real\nN,5,7\nS,6,9\n",
            {"zone": ["N", "S"], "_2025_plan": [5, 6], "_2026_real": [7, 9]},
        ),
        ("Zone,Sales,\n,2025,2026\nN,5,7\nS,6,9\n", {"zone": ["N", "S"], "sales_2025": [5, 6], "sales_2026": [7, 9]}),
        ("a,b\n", {"a": [], "b": []}),
        ('a,b\n"x\r\ny","say ""hi"""\np\x1fq,\x1dz\n', {"a": ["x\ny", "p\x1fq"], "b": ['say "hi"', "z"]}),
        ('a,b\n"Big" Al,5" nail\nBo,x\n', {"a": ["Big Al", "Bo"], "b": ['5" nail', "x"]}),
    ],
)
def test_headers_and_cells_of_any_shape_are_kept(read, text, columns):
    assert read(text).columns == columns


def test_a_second_table_below_the_first_is_pointed_out(read):
    assert "row 5 (if a second table starts there" in read("a,b,c\nx,1,2\ny,2,9\n\nd,e,f\np,5,7\nq,6,8\n").notes


def test_rows_of_the_wrong_length_are_kept_and_named(read):
    table = read("a,b,c\nx,y,z\np,q,r,s,t\nk,l\nu,v,w\n")
    assert table.columns["extra_cells"] == [None, "s | t", None, None]
    assert "more cells than the header (first: row 3)" in table.notes
    assert "end early (first: row 4)" in table.notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,b\n1,x\n2,"open\n3,y\n4,z\n', "Line 3 opens a quotation mark"),
        ("\n , \n", "holds no table"),
        ("<!DOCTYPE html>\n<p>Sign in, please", "HTML"),
        (",".join(f"c{at}" for at in range(501)), "501 columns"),
    ],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(ToolError, match=cause):
        read(text)


def workbook(path, sheets, merge=""):
    """A minimal XLSX file. A tuple is a cell's attributes and content; styles 1 to 4 are a date, 00000, 0% and 0"%"."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'

    def cell(place, value):
        if isinstance(value, str):
            value = (' t="inlineStr"', f"<is><t>{escape(value)}</t></is>")
        attributes, content = value if isinstance(value, tuple) else ("", f"<v>{value}</v>")
        return f'<c r="{place}"{attributes}>{content}</c>'

    def line(number, row):
        cells = (cell(f"{chr(65 + at)}{number}", value) for at, value in enumerate(row) if value is not None)
        return f'<row r="{number}">{"".join(cells)}</row>'

    with zipfile.ZipFile(path, "w") as archive:
        listed = "".join(f'<sheet name="{name}" sheetId="{at}" r:id="s{at}"/>' for at, name in enumerate(sheets, 1))
        archive.writestr("xl/workbook.xml", f'<workbook {main} xmlns:r="{office}"><sheets>{listed}</sheets></workbook>')
        link = f'<Relationship Id="{{}}" Type="{office}/{{}}" Target="{{}}.xml"/>'
        archive.writestr("_rels/.rels", links.format(link.format("w", "officeDocument", "xl/workbook")))
        parts = (link.format(f"s{at + 1}", "worksheet", f"worksheets/{at + 1}") for at in range(len(sheets)))
        archive.writestr("xl/_rels/workbook.xml.rels", links.format("".join(parts)))
        archive.writestr(
            "xl/styles.xml",
            f'<styleSheet {main}><numFmts><numFmt numFmtId="164" formatCode="00000"/>'
            '<numFmt numFmtId="165" formatCode="0&quot;%&quot;"/></numFmts>'
            '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="9"/>'
            '<xf numFmtId="165"/></cellXfs></styleSheet>',
        )
        for at, rows in enumerate(sheets.values(), 1):
            data = "".join(line(number, row) for number, row in enumerate(rows, 1))
            merged = f'<mergeCells><mergeCell ref="{merge}"/></mergeCells>' if merge else ""
            sheet = f"<worksheet {main}><sheetData>{data}</sheetData>{merged}</worksheet>"
            archive.writestr(f"xl/worksheets/{at}.xml", sheet)
    return path


def test_a_workbook_is_read_as_it_looks_on_screen(tmp_path, read_all):
    rows = [
        [],
        [None, "Sales"],
        [None, "Zone", "Zip", "Day", "Rate", "Twice"],
        [None, "North", (' s="2"', "<v>8012</v>"), (' s="1"', "<v>46085</v>"), 1.234, ("", "<f>E4*2</f><v/>")],
        [None, None, (' s="2"', "<v>28004</v>"), "25/03/2026", "1.500,5", (' t="e"', "<v>#DIV/0!</v>")],
        [None, "South", "17001", (' s="1"', "<v>46086</v>"), 2, ("", "<f>E6*2</f><v>4</v>")],
    ]
    table = read_all(workbook(tmp_path / "Q1 sales.xlsx", {"Hoja1": rows}, merge="B4:B5"), "xlsx")["q1_sales"]
    assert table.columns == {
        "zone": ["North", "North", "South"],
        "zip": ["08012", "28004", "17001"],
        "day": ["2026-03-04", "2026-03-25", "2026-03-05"],
        "rate": [1.234, 1500.5, 2],
        "twice": [None, None, 4],
    }
    assert 'row 2 "Sales"' in table.notes
    assert "1 formula(s) have no saved result" in table.notes


def test_each_sheet_with_cells_becomes_a_table(tmp_path, read_all):
    rows = [["n"], [1]]
    tables = read_all(workbook(tmp_path / "shop.xlsx", {"Q 1": rows, "q-1": rows, "Sheet3": rows, "Void": []}), "xlsx")
    assert list(tables) == ["q_1", "shop_q_1", "shop_sheet3"]
    assert 'The sheet "Void" is empty' in tables["q_1"].notes


def test_a_database_keeps_every_row_and_names_what_it_leaves_out(tmp_path, read_all):
    with closing(sqlite3.connect(path := tmp_path / "my #1.db")) as database:
        database.executescript("""
            CREATE TABLE "Line ""items" (id INTEGER PRIMARY KEY AUTOINCREMENT, label, rate REAL, day TEXT, photo);
            INSERT INTO "Line ""items" VALUES (1, 'a', 1.234, '2026-03-04', x'0001'), (2, 1.5, 2.345, NULL, NULL),
                (3, 'Total', 3.579, NULL, NULL);
            CREATE TABLE blank (a); INSERT INTO blank VALUES (NULL);
            CREATE VIEW recent AS SELECT 1""")
    tables = read_all(path, "sqlite")
    items = tables["line_items"]
    assert list(tables) == ["line_items", "blank"]
    assert (items.columns["label"], items.columns["rate"]) == (["a", "1.5", "Total"], [1.234, 2.345, 3.579])
    assert (items.types["day"], items.columns["photo"][0]) == ("DATE", "(2 bytes of binary data)")
    assert 'may be totals that a sum would count twice: row 3 "3 | Total' in items.notes
    assert tables["blank"].columns == {"a": [None]}
    assert '"recent" is a view' in items.notes


@pytest.mark.parametrize("corner", [["Zone", "", ""], ["", "", "Zone"], ["Zone"] * 3])
def test_a_header_of_three_rows_names_each_column(read, corner):
    header = ["2025,,,,2026,,,", "In,,Out,,In,,Out,", "A,B,A,B,A,B,A,B"]
    lines = [
        "Stock,,,,,,,,",
        *map(",".join, zip(corner, header, strict=True)),
        "N,4,1,5,9,2,6,5,3",
        "S,2,7,1,8,2,8,1,8",
    ]
    table = read("\n".join(lines))
    names = [f"_{year}_{way}_{kind}" for year in (2025, 2026) for way in ("in", "out") for kind in "ab"]
    assert list(table.columns) == ["zone", *names]
    assert table.columns["_2026_out_b"] == [3, 8]


@pytest.mark.parametrize(
    "notes",
    [
        "Checked\n,by hand\n,,on the,last\n,,,day\n",
        "All prices are without tax and may change\n",
        "\nPrinted:,2026-01-05\n",
        "Total,,55\n(1) Counted twice\nAsk Ana\n",
        "Total: 10 items\n",
        "Notes:\nfragile\n",
    ],
)
def test_notes_below_a_table_are_no_rows(read, notes):
    table = read("item,shelf,units,kind\n" + "".join(f"item {n},top,{n},dry\n" for n in range(1, 11)) + notes)
    assert table.columns["units"] == list(range(1, 11))
    assert "Set aside as footnotes" in table.notes


def test_a_group_that_is_named_once_is_filled_down(read):
    table = read("land;zone;who;n\nES;N;Ana;5\n;;Luis;8\n;S;Eva;2\n;;Pol;4\nTotal ES;;;19\nPT;N;Rui;7\n;;Inês;1\n")
    assert table.columns["land"] == ["ES"] * 4 + ["PT"] * 2
    assert table.columns["zone"] == ["N", "N", "S", "S", "N", "N"]
    assert "named only in its first row: land (4 cell(s))" in table.notes


def test_a_first_column_that_merely_has_gaps_is_not_filled(read):
    table = read("title,who,n\nDr,Ana,5\n,Bob,8\nDr,Eva,2\n,Dan,4\n")
    assert table.columns["title"] == ["Dr", None, "Dr", None]
    assert "title is NULL in 2 row(s)" in table.notes


def test_a_percentage_has_one_value_in_a_workbook_and_in_a_csv_file(tmp_path, read_all, read):
    cells = [(' s="3"', "<v>0.21</v>"), (' s="3"', "<v>0.07</v>"), (' s="4"', "<v>21</v>"), (' s="4"', "<v>7</v>")]
    rows = [["item", "vat", "suffixed"], ["Tea", cells[0], cells[2]], ["Rye", cells[1], cells[3]]]
    book = read_all(workbook(tmp_path / "a.xlsx", {"a": rows}), "xlsx")["a"]
    text = read("item,vat\nTea,21%\nRye,7%\n")
    assert book.columns["vat"] == text.columns["vat"] == book.columns["suffixed"] == [21, 7]
    assert all("vat is in %, so 21 means 21%" in table.notes for table in (book, text))


def test_a_percentage_among_amounts_is_not_added_to_them(tmp_path, read_all):
    rows = [["line", "q1"], ["Margin", (' s="3"', "<v>0.4</v>")], ["Sales", 900.5], ["Costs", 540], ["Tax", 70]]
    table = read_all(workbook(tmp_path / "a.xlsx", {"a": rows}), "xlsx")["a"]
    assert (table.columns["q1"][0], table.columns["q1_as_number"]) == ("40%", [None, 900.5, 540, 70])


def test_a_workbook_whose_zip_headers_disagree_on_a_time_is_read(tmp_path, read_all):
    path = workbook(tmp_path / "a.xlsx", {"a": [["item", "units"], ["tea", 3], ["milk", 4]]})
    data = bytearray(path.read_bytes())
    data[10] ^= 1
    path.write_bytes(data)
    assert read_all(path, "xlsx")["a"].columns["units"] == [3, 4]


@pytest.mark.parametrize("form", ["xls", "ods"])
def test_the_older_and_the_open_format_read_as_they_look_on_screen(read_all, form):
    table = read_all(Path(__file__).with_name("files") / f"sales.{form}", form)["sales"]
    assert table.columns == {
        "zone": ["North", "North", "South"],
        "zip": ["08012", "28004", "17001"],
        "day": ["2026-03-04", "2026-03-05", "2026-03-06"],
        "amount": [1200.5, 800.25, 10],
        "vat": [21, 21, 7.5],
    }
    assert 'totals: row 7 "Total | 2010.75"' in table.notes


def test_json_records_become_rows_with_a_column_for_every_key(tmp_path, read_all):
    records = [
        {"id": 1, "price": 1.234, "at": {"city": "León"}, "tags": ["a", "é"], "paid": True},
        {"price": 2, "id": 2, "at": {"city": "\ud83d"}, "paid": False, "day": "2026-03-04"},
    ]
    (path := tmp_path / "a.json").write_text(json.dumps(records, indent=1), "utf-8-sig")
    assert read_all(path, "json")["a"].columns == {
        "id": [1, 2],
        "price": [1.234, 2],
        "at_city": ["León", "?"],
        "tags": ['["a", "é"]', None],
        "paid": [True, False],
        "day": [None, "2026-03-04"],
    }


@pytest.mark.parametrize(
    ("codec", "word"),
    [
        *[("cp932", "表示ソ"), ("gb18030", "北京亅"), ("big5", "許功蓋會"), ("cp949", "서울"), ("cp1251", "Москва")],
        *[("cp1253", "Αθήνα"), ("cp1255", "חיפה"), ("cp1256", "دبي"), ("cp1250", "Łódź")],
    ],
)
def test_text_is_read_in_whichever_encoding_is_named(tmp_path, codec, word):
    (path := tmp_path / "a.csv").write_bytes(f"place|n\n{word}|5\n".encode(codec))
    [table] = ingest.run(10**9, str(path), "text", codec, str(tmp_path / "a.duckdb"), [], 9)["tables"]
    assert table["preview"] == [[word, 5]]


def test_a_stray_byte_is_replaced_and_counted(tmp_path, read_all):
    (path := tmp_path / "a.csv").write_bytes("zona;n\nCádiz;1\n".encode() + b"Arag\xf3n;3\n")
    table = read_all(path, "text")["a"]
    assert table.columns["zona"] == ["Cádiz", "Arag\ufffdn"]
    assert "1 character(s) could not be decoded" in table.notes


@settings(max_examples=15)
@given(
    st.randoms(use_true_random=True),
    st.sampled_from([1, 3, 400]),
    st.sampled_from(["All", "Total", "Both sexes", "Todos los grupos", "World"]),
)
def test_a_name_that_sums_the_others_is_never_counted_silently_wherever_it_stands(
    tmp_path_factory, random, years, name
):
    rows = [
        (1600 + year, kind, random.randrange(1001, 9999, 2)) for year in range(years) for kind in ("Ox", "Elk", "Ant")
    ]
    whole = sum(amount for _, _, amount in rows)
    rows += [(year, name, sum(row[2] for row in rows if row[0] == year)) for year in range(1600, 1600 + years)]
    random.shuffle(rows)
    folder = tmp_path_factory.mktemp("categories")
    (folder / "t.csv").write_text("\n".join(["year,kind,amount", *(",".join(map(str, row)) for row in rows)]))
    (table,) = ingest.run(10**9, str(folder / "t.csv"), "text", "utf-8", str(folder / "t.duckdb"), [], 9)["tables"]
    with duckdb.connect(folder / "t.duckdb") as stored:
        [(found,)] = stored.sql("SELECT sum(amount) FROM t").fetchall()
    if found == whole:
        assert name in table["set_aside"][0]
    else:
        assert name == "World" and found == 2 * whole and name in table["doubts"][0]


def test_a_last_row_that_nearly_sums_the_rest_is_doubtful_and_two_halves_are_not(read):
    assert '"Jami"' in read("Item,Amount\nRent,1250\nFood,310\nCar,205\nGym,44\nJami,1765").notes
    assert "total" not in read("Side,Amount\nAll debits,1204\nCredit,1000\nAll debits,77\nCredit,281").notes
