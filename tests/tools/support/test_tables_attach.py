import shutil
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from vitrina import ToolContext, ToolError
from vitrina.agent.displays import Note
from vitrina.tools.database import list_tables, query_database
from vitrina.tools.support.archives import OLE
from vitrina.tools.support.tables import sources
from vitrina.tools.support.tables.attach import is_table, load


@pytest.fixture
def attach(context):
    def attach(name, data):
        (context.workspace / name).write_bytes(data)
        return load(context.workspace / name, context)

    return attach


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_attached_file_is_previewed_and_can_be_queried_in_a_copy_of_the_chat(attach, run, context, encoding):
    text = "Ventas\r\nPoblación;Día;Importe\r\nCádiz;13/01/2026;1.500,25 €\r\nLeón;02/02/2026;2.000 €\r\n"
    output = attach("Ana's ventas.CSV", text.encode(encoding))
    assert f"Read as {encoding} text, separated by semicolons" in output.text
    assert output.displays[-1].rows == [["Cádiz", "2026-01-13", 1500.25], ["León", "2026-02-02", 2000]]

    copy = ToolContext(shutil.move(context.folder, context.folder.with_name("it's a copy")))
    result = run(query_database, copy, sql="SELECT sum(importe), max(día) FROM ana_s_ventas")
    assert result.displays[0].rows == [[3500.25, "2026-02-02"]]
    assert "ana_s_ventas" not in run(list_tables).text


def test_a_file_named_like_a_sample_takes_the_name_and_never_joins_the_samples_by_accident(attach, run):
    assert "now start with sample_" in attach("students.csv", b"id,name\n1,Mine\n").text
    assert run(query_database, sql="SELECT name, (SELECT count(*) FROM sample_groups) FROM students").text.endswith(
        "Mine,6"
    )
    assert "no table 'grades'" in run(query_database, sql="FROM grades").text


def test_attaching_a_name_again_replaces_its_table_and_another_file_gets_another_name(attach, context):
    with ThreadPoolExecutor() as pool:
        list(pool.map(attach, ["a b.csv", "a-b.tsv"], [b"n\n1\n"] * 2))
    names = {table.file: table.name for table in sources.attached(context)}
    assert set(names.values()) == {"a_b", "a_b_2"}

    assert "replaces the earlier a b.csv" in attach("a b.csv", b"n\n1\n2\n").text
    assert {table.name: table.rows for table in sources.attached(context)} == {names["a b.csv"]: 2, names["a-b.tsv"]: 1}
    assert len(list(sources.folder(context).glob("*.duckdb"))) == 2
    with pytest.raises(ToolError, match="earlier file's rows are still in a_b"):
        attach("a b.csv", b"")


def test_what_was_set_aside_is_on_the_card_and_what_is_doubtful_comes_with_each_query(attach, run):
    output = attach("oil.csv", b"firm,land,sales\nShell,UK,10\nTotal,FR,35\nEni,IT,20\nTotal,,65\n")
    aside, doubt, preview = output.displays
    assert aside == Note('Set aside as totals: row 5 "Total | 65".')
    assert 'may be totals that a sum would count twice: row 3 "Total | FR | 35"' in doubt.text
    assert len(preview.rows) == 3
    assert {aside.text, doubt.text} <= set(output.text.splitlines()) & set(run(list_tables).text.splitlines())

    result = run(query_database, sql="SELECT sum(sales) AS sales FROM oil")
    assert result.text.endswith(f"oil: {doubt.text}\nsales\n65")
    assert result.displays[0] == Note(f"oil: {doubt.text}")
    assert "may be totals" not in run(query_database, sql="SELECT count(*) FROM students").text


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_a_workbook_is_known_by_its_content_whatever_its_extension(attach, name):
    output = attach("report.xlsx", (Path(__file__).with_name("files") / name).read_bytes())
    assert "report: 3 rows" in output.text


def test_an_export_that_is_only_called_xls_is_read_as_the_text_that_it_is(attach):
    assert attach("a.xls", b"item\tn\nTea\t3\n").displays[-1].rows == [["Tea", 3]]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.JSON", '\ufeff[{"a": 1}, {}, {"b": {"c": 2}}]', True),
        ("a.ods", "", True),
        ("a.jsonl", '{"a": 1}\n{"a": 2}', False),
        *(("a.json", text, False) for text in ('{"a": [{"b": 1}]}', "[1]", "[]", "[{}]", '[{"a": 1}, 2]', '[{"a": 1}')),
    ],
)
def test_json_is_a_table_only_if_it_is_an_array_of_records(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, "utf-8")
    assert is_table(tmp_path / name, ToolContext(tmp_path)) == expected


def zipped(folder, content):
    with zipfile.ZipFile(folder / "made", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", content)
    return (folder / "made").read_bytes()


def database(folder):
    with closing(sqlite3.connect(folder / "made")) as connection:
        connection.execute("CREATE TABLE t AS SELECT hex(zeroblob(50000)) AS a")
    return (folder / "made").read_bytes()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.csv", lambda folder: b"", "is empty"),
        ("a.csv", lambda folder: bytes(range(256)) * 9, "binary data"),
        ("a.xlsx", lambda folder: zipped(folder, "<a/>")[:-9], "damaged"),
        ("a.xlsx", lambda folder: zipped(folder, "<a"), "damaged"),
        ("a.xlsx", lambda folder: zipped(folder, " " * 11_000_000), "zip bomb"),
        ("a.xls", lambda folder: OLE + bytes(600), "damaged"),
        ("a.xlsx", lambda folder: OLE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.db", lambda folder: b"plain text", "not a SQLite database"),
        ("a.db", lambda folder: database(folder)[:9000], "damaged SQLite"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_leaves_no_table(attach, context, tmp_path, name, make, cause):
    with pytest.raises(ToolError, match=cause):
        attach(name, make(tmp_path))
    assert sources.attached(context) == []


def test_the_app_never_imports_the_engines_libraries(tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    script = """
import sys, pathlib, vitrina, vitrina.tools.database
from vitrina.tools.support.tables.attach import load
folder = pathlib.Path(sys.argv[1])
load(folder / "a.csv", vitrina.ToolContext(folder))
print({"duckdb", "python_calamine", "pandas"} & set(sys.modules))"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[3], text=True
    )
    assert printed.strip() == "set()"


def test_a_query_is_told_of_a_total_that_it_did_not_find_and_of_a_filled_column(attach, run):
    attach("t.csv", b"zone,seller,amount\nNorth,Ana,1204\n,Luis,877\n,Eva,12\nSouth,Pau,459\n,Mar,30\n,Total,2582\n")
    nothing = run(query_database, sql="SELECT * FROM t WHERE seller = 'Total'").text
    assert "Total | 2582" in nothing and "Filled down" in nothing
    assert "Set aside" not in run(query_database, sql="SELECT * FROM t").text
