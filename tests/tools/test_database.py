import time

import duckdb
import psutil
import pytest

from vitrina import ToolContext, ToolError
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting import programs
from vitrina.agent.hosting.access import Access
from vitrina.tools.database import list_tables, plot_chart, query_database
from vitrina.tools.support.tables import plotting, results, sources
from vitrina.tools.support.tables.engine import connect, query

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) t(i)"


@pytest.fixture
def ask(context):
    """Run the engine in this process, which is quicker."""
    tables = {table.name: table.for_engine(context) for table in sources.permitted(context)}
    return lambda sql: query.run(10**9, sql, tables, 200)


@pytest.fixture
def plot(ask):
    def plot(values, style):
        reply = ask(f"FROM (VALUES {values})")
        return plotting.chart(results.Rows(origins=reply.pop("used"), **reply), style, "")

    return plot


@pytest.fixture
def children(monkeypatch):
    started, start = [], programs._start
    monkeypatch.setattr(programs, "_start", lambda *how: started.append(start(*how)) or started[-1])
    return started


def test_the_listing_gives_sizes_types_and_the_values_to_filter_on(run):
    result = run(list_tables)
    assert "students: 120 rows, from the invented sample school" in result.text
    assert "- name VARCHAR: '1A', '1B', '2A', '2B', '3A', '3B'" in result.text
    assert [row[0] for row in result.displays[0].rows] == ["students", "grades", "subjects", "groups"]


def test_the_school_has_a_story_to_find(run):
    sql = """SELECT g.name, u.name, term, round(avg(grade), 2) AS mean FROM grades
        JOIN students s ON s.id = student_id JOIN groups g ON g.id = group_id JOIN subjects u ON u.id = subject_id
        GROUP BY ALL ORDER BY mean LIMIT 1;"""
    result = run(query_database, sql=sql)
    assert result.text == "1 row, from the invented sample school.\nname,name,term,mean\n2B,Mathematics,2,3.92"
    assert result.displays[0].rows == [["2B", "Mathematics", 2, 3.92]]


def test_values_come_back_as_plain_numbers_and_iso_dates(ask):
    reply = ask("SELECT 7/2, 0.1::DOUBLE + 0.2, 1.50, 2::HUGEINT, DATE '2026-03-04', NULL, 1/0, [1], repeat('x', 9999)")
    assert reply["rows"] == [[3.5, 0.3, 1.5, 2, "2026-03-04", None, "inf", "[1]", "x" * 2000 + "… (cut)"]]


def test_a_long_result_keeps_its_order_and_says_that_it_was_cut(run):
    result = run(query_database, sql="FROM range(5000) ORDER BY 1 DESC")
    assert result.text.startswith("Only the first 200 rows. There are more")
    assert result.displays[0].rows == [[number] for number in range(4999, 4799, -1)]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("DELETE FROM grades", "read-only"),
        ("SELECT 1; SELECT 2", "exactly one SELECT"),
        ("", "exactly one SELECT"),
        ("WITH gone AS (DELETE FROM grades RETURNING *) FROM gone", "read-only"),
        ("COPY grades TO '{file}'", "read-only"),
        ("FROM read_text('{file}')", "reads no files"),
        ("FROM '{file}'", "no table"),
        ("FROM query('SELECT 1')", "not allowed"),
        ("SELECT current_setting('secret_directory')", "reads no settings"),
        ("FROM duckdb_databases, (WITH duckdb_databases AS (SELECT 1) SELECT 1)", "no table"),
        ("SHOW TABLES", "The tables are: students, grades"),
        ("FROM pupils", "The tables are: students, grades"),
        ("SELECT mark FROM grades", "grades(student_id BIGINT, subject_id BIGINT, term BIGINT, grade DOUBLE)"),
        ("SELEC 1", "syntax error"),
    ],
)
def test_a_query_that_cannot_run_says_what_would(ask, tmp_path, sql, said):
    (file := tmp_path / "private.csv").write_text("secret")
    with pytest.raises(ToolError) as raised:
        ask(sql.format(file=file))
    assert said in str(raised.value)
    assert file.read_text() == "secret"


def test_files_stay_shut_even_to_a_query_that_was_not_checked(tmp_path):
    (tmp_path / "private.csv").write_text("secret")
    with connect(10**9, threads=1) as connection:
        query._open(connection, [])
        for sql in (f"FROM read_text('{tmp_path / 'private.csv'}')", "SET enable_external_access = true"):
            with pytest.raises(duckdb.Error, match=r"disabled|locked"):
                connection.execute(sql)


def test_a_slow_query_is_killed_at_the_limit(run, children, monkeypatch):
    monkeypatch.setattr(results, "SECONDS", 0.3)
    assert "more than the limit of 0.3 seconds" in run(query_database, sql=ENDLESS).text
    assert children[0].returncode is not None


def test_a_visitor_has_less_memory_than_the_owner(run, context):
    sql = "SELECT strlen(repeat('x', 140000000 + n::INT)) FROM range(1) t(n)"
    assert "limit of 190 MB of memory" in run(query_database, ToolContext(context.folder, Access()), sql=sql).text
    assert run(query_database, sql=sql).displays[0].rows == [[140000000]]


def test_the_child_has_no_keys_and_stop_kills_it(context, children, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    running = submit(query_database(ENDLESS, context))
    while not (children and (environment := psutil.Process(children[0].pid).environ())):
        assert not running.done()
        time.sleep(0.01)
    running.cancel()
    assert children[0].wait(timeout=5) != 0
    assert "SOME_API_KEY" not in environment


def test_a_chart_shows_the_query_and_gives_the_model_its_figures(run):
    result = run(plot_chart, sql="SELECT year, count(*) AS n FROM groups GROUP BY 1", style="line", title="Groups")
    [chart] = result.displays
    assert (chart.x, chart.series, chart.title, chart.y_label) == ([1, 2, 3], {"n": [2, 2, 2]}, "Groups", "n")
    assert "year,n" in result.text


@pytest.mark.parametrize(
    ("values", "style", "x", "series"),
    [
        ("('b', 1, 2), (NULL, 3, 4)", "bar", ["b", "(none)"], {"col1": [1, 3], "col2": [2, 4]}),
        ("(2, 'a', 5), (1, 'a', 6), (2, 'b', 7)", "line", [1, 2], {"a": [6, 5], "b": [None, 7]}),
        ("('x', 25, 5), ('x', 26, 6), ('y', 25, 7)", "bar", ["x", "y"], {"col1 25": [5, 7], "col1 26": [6, None]}),
        ("(1, 'a', 5), (1, 'a', 6), (2, 'b', 7)", "scatter", [1, 1, 2], {"a": [5, 6, None], "b": [None, None, 7]}),
        ("(DATE '2026-02-01', 1), (DATE '2026-01-01', 2)", "line", ["2026-01-01", "2026-02-01"], {"col1": [2, 1]}),
    ],
)
def test_wide_and_long_results_both_become_series(plot, values, style, x, series):
    chart = plot(values, style)
    assert (chart.x, chart.series) == (x, series)


def test_a_chart_owns_up_to_points_that_have_no_place(plot):
    assert plot("(1, 2), (NULL, 3)", "scatter").x_label == "col0 (not drawn: 1 without a value)"


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ("(1)", "two columns"),
        ("(1, 'a')", "not numeric"),
        ("('a', 1), ('a', 2)", "GROUP BY"),
        (", ".join(f"(1, 's{n}', 1)" for n in range(21)), "21 series"),
        (", ".join(f"({n}, 1)" for n in range(201)), "Group the rows"),
    ],
    ids=range(5),
)
def test_a_chart_that_would_mislead_is_refused(plot, values, said):
    with pytest.raises(ToolError, match=said):
        plot(values, "bar")
