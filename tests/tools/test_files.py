import time
import tracemalloc
from dataclasses import replace

import psutil
import pytest

from vitrina import File, ToolContext, ToolError
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import Access
from vitrina.tools.files import list_directory, read_file, search_files, write_file
from vitrina.tools.support import text_files

LOG = "sample-server.log"
MARKED = f"{LOG} (invented sample)"


@pytest.fixture
def secret(context, tmp_path):
    """A file outside the workspace, with links to it and to its folder inside."""
    (folder := tmp_path / "outside").mkdir()
    (folder / "secret.txt").write_text("swordfish")
    try:
        (context.workspace / "link.txt").symlink_to(folder / "secret.txt")
        (context.workspace / "door").symlink_to(folder, target_is_directory=True)
        (context.workspace / "dangling.txt").symlink_to(folder / "new.txt")
    except OSError:
        pytest.skip("this account may not make links")
    return folder / "secret.txt"


def test_every_workspace_starts_with_the_sample_log(run):
    assert LOG in run(list_directory).text
    assert "1: # Invented sample data" in run(read_file, path=LOG).text


def test_the_sample_log_tells_its_story_step_by_step(run):
    def search(pattern):
        return run(search_files, pattern=pattern, path=LOG).text

    assert search("status=503").startswith("25 matching lines")
    assert "No space left on device" in search("ERROR db")
    assert search("catalog-export.*8 GB").startswith("10 matching lines")
    assert "denied (403) for key K-2291" in search("WARN catalog-export")
    rotation = search("CHG-482")
    assert "revoked K-2291" in rotation and "catalog-export" not in rotation
    assert "none accepted" in search("banned")


@pytest.mark.parametrize(
    "path", ["link.txt", "door/secret.txt", "dangling.txt", "../../outside/secret.txt", "..\\state\\x", "C:x", "{}"]
)
def test_no_tool_leaves_the_workspace(run, secret, path):
    path = path.format(secret)
    calls = [(list_directory, {}), (read_file, {}), (search_files, {"pattern": "."}), (write_file, {"content": "x"})]
    for tool, arguments in calls:
        assert "outside this chat's workspace" in run(tool, path=path, **arguments).text
    assert secret.read_text() == "swordfish" and list(secret.parent.iterdir()) == [secret]


def test_listing_and_searching_do_not_follow_links(run, secret):
    assert run(list_directory).text.startswith("1 file\n")
    assert run(search_files, pattern="swordfish").text.startswith("0 matching lines")


@pytest.mark.parametrize("path", ["missing.txt", "a\0b", "x" * 5000, ".", f"{LOG}/below"])
def test_a_path_that_is_no_file_gets_advice(run, path):
    result = run(read_file, path=path)
    assert result.status == "failed" and ("list_directory" in result.text or LOG in result.text)


def test_reading_goes_by_lines_from_either_end(run, context):
    (context.workspace / "n.txt").write_text("".join(f"row {number}\n" for number in range(1, 11)))
    middle = run(read_file, path="n.txt", start_line=4, max_lines=2).text
    assert middle == "n.txt, lines 4 to 5 of 10 (start_line=6 reads on):\n4: row 4\n5: row 5"
    assert run(read_file, path="n.txt", start_line=-1).text == "n.txt, lines 10 to 10 of 10:\n10: row 10"
    assert "only 10 lines" in run(read_file, path="n.txt", start_line=11).text


def test_a_long_read_stops_at_a_whole_line_and_says_where_to_go_on(run, context):
    (context.workspace / "wide.txt").write_text(("x" * 5000 + "\n") * 10)
    assert run(read_file, path="wide.txt").text.startswith("wide.txt, lines 1 to 3 of 10 (start_line=4")


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_searching_and_reading_agree_in_any_encoding(run, context, encoding, end):
    lines = ["fine"] * 5000 + ["", "ERROR conexión perdida", "fine"]
    (context.workspace / "a.log").write_bytes(end.join(lines).encode(encoding))
    found = run(search_files, pattern="CONEXIÓN.*a$", path="a.log").text
    assert found == "1 matching line among 5,003 lines in 1 file.\n\na.log:\n5002: ERROR conexión perdida"
    assert run(read_file, path="a.log", start_line=5002, max_lines=1).text.endswith("5002: ERROR conexión perdida")


def test_what_cannot_be_seen_in_a_line_does_not_hide_it(run, context):
    (context.workspace / "a.log").write_text("\x1b[1;31mERROR\x1b[0m sin\xa0conexio\u0301n\0\n", "utf-8")
    assert run(search_files, pattern="^error sin conexión$", path="a.log").text.endswith("1: ERROR sin conexión")
    assert run(read_file, path="a.log").text.endswith("1: ERROR sin conexio\u0301n")


def test_a_search_counts_every_match_and_shows_the_first_and_the_last(run, context):
    (context.workspace / "big.log").write_text("".join(f"event {number:07} ok\n" for number in range(1, 300_001)))
    result = run(search_files, pattern="0 ok$", path="big.log", max_lines=2)
    assert result.displays[0].value == "30,000"
    assert result.text.endswith("last):\n10: event 0000010 ok\n20: event 0000020 ok\n300000: event 0300000 ok")


def test_a_folder_search_counts_each_file_and_names_those_it_skips(run, context):
    (context.workspace / "z.log").write_text("status=503\n")
    (context.workspace / "blob.bin").write_bytes(bytes(range(256)))
    (context.workspace / "a.log").write_text("status=503\n" * 2)
    text = run(search_files, pattern="status=503").text
    assert "2 in a.log, 1 in z.log" in text and "not text: blob.bin" in text


def test_the_sample_log_is_not_counted_with_the_persons_own(run, context):
    (context.workspace / "mine.log").write_text("status=503\nok\n")
    result = run(search_files, pattern="status=503")
    assert result.text.startswith("1 matching line among 2 lines in 1 file.") and result.displays[0].value == "1"
    assert f"Left out: {MARKED}" in result.text
    assert run(search_files, pattern="status=503", path=LOG).text.startswith("25 matching lines")


def test_a_written_report_does_not_put_the_sample_log_out_of_reach(run, context):
    written = run(write_file, path="report.md", content="Findings")
    text = run(search_files, replace(context, entries=[written]), pattern="status=503").text
    assert text.startswith("25 matching lines")


def test_the_sample_log_is_marked_wherever_it_appears_until_it_is_replaced(run):
    def texts():
        calls = [(list_directory, {}), (read_file, {"path": LOG}), (read_file, {"path": "missing"})]
        calls += [(search_files, {"pattern": pattern}) for pattern in ("status=503", "no such line")]
        return [run(tool, **arguments).text for tool, arguments in calls]

    assert all(MARKED in text for text in texts())
    run(write_file, path=LOG, content="status=503")
    assert not any(MARKED in text for text in texts())


def test_finding_nothing_is_no_failure_and_does_not_echo_the_pattern(run):
    result = run(search_files, pattern="elsewhere.example")
    assert result.status == "done" and "elsewhere" not in result.text


def test_a_match_deep_in_a_long_line_is_shown(run, context):
    (context.workspace / "one.json").write_text("é" * 9000 + "needle" + "y" * 9000, "utf-8")
    text = run(search_files, pattern="needle", path="one.json").text
    assert "éneedley" in text and len(text) < 600


def test_brackets_that_were_meant_as_text_are_pointed_out(run, context):
    (context.workspace / "a.log").write_text("[ERROR] one\n[INFO] two\n")
    assert "the pattern is in 1 line" in run(search_files, pattern="[ERROR]", path="a.log").text


def test_an_invalid_pattern_is_a_failure_with_advice(run):
    result = run(search_files, pattern="denied (403")
    assert result.status == "failed" and "backslash" in result.text


def test_a_pattern_that_would_backtrack_for_ever_is_answered(run, context):
    (context.workspace / "a.log").write_text("a" * 5000 + "!\n")
    assert run(search_files, pattern="^(a+)+$", path="a.log").text.startswith("0 matching lines")


@pytest.mark.parametrize("ending", ["deadline", "stop"])
def test_a_slow_search_leaves_no_process(run, context, monkeypatch, tmp_path, ending):
    note = tmp_path / "pid"
    sleeper = f"import os, time; print(os.getpid(), file=open({str(note)!r}, 'w'), flush=True); time.sleep(60)"
    (tmp_path / "sleeper.py").write_text(sleeper)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(text_files, "GREP", "sleeper")
    monkeypatch.setattr(text_files, "SEARCH_SECONDS", 1 if ending == "deadline" else 60)
    search = submit(search_files("x", context))
    while not (search.done() or (note.exists() and note.read_text())):
        time.sleep(0.01)
    if ending == "stop":
        search.cancel()
    else:
        with pytest.raises(ToolError, match="simpler pattern"):
            search.result()
    deadline = time.monotonic() + 10
    while psutil.pid_exists(int(note.read_text())) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not psutil.pid_exists(int(note.read_text()))


def test_writing_saves_the_file_and_offers_it(run, context):
    result = run(write_file, path="notes/día 1.md", content="héllo\n")
    assert (context.workspace / "notes" / "día 1.md").read_bytes() == "héllo\n".encode()
    assert write_file.confirm and result.displays[-1] == File("día 1.md", "héllo\n")


def test_the_preview_is_a_diff_and_the_write_keeps_the_line_ends(run, context):
    (file := context.workspace / "a.ini").write_bytes(b"x=1\r\ny=2\r\n")
    (diff,) = write_file.preview(path="a.ini", content="x=1\ny=3\n", context=context)
    assert diff.text.endswith(" x=1\n-y=2\n+y=3") and file.read_bytes() == b"x=1\r\ny=2\r\n"
    run(write_file, path="a.ini", content="x=1\ny=3\n")
    assert file.read_bytes() == b"x=1\r\ny=3\r\n"


@pytest.mark.parametrize("path", ["con.txt", "a?.txt", "dot./a.txt", "report.pdf", ".", f"{LOG}/a.txt", "blob"])
def test_a_write_that_would_not_work_everywhere_is_refused(run, context, path):
    (context.workspace / "blob").write_bytes(bytes(range(256)))
    result = run(write_file, path=path, content="x")
    assert result.status == "failed" and " raised " not in result.text
    assert sorted(file.name for file in context.workspace.iterdir()) == ["blob", LOG]


def test_a_visitor_cannot_write_past_the_workspace_limit(run, tmp_path, monkeypatch):
    monkeypatch.setattr("vitrina.agent.hosting.limits.VISITOR_WORKSPACE_BYTES", 1000)
    visitor = ToolContext(tmp_path / "visitor", Access())
    assert [run(write_file, visitor, path=path, content="x" * 600).status for path in "aab"] == [
        "done",
        "done",
        "failed",
    ]


def test_reading_a_file_of_one_long_line_never_holds_it_whole(run, context):
    (context.workspace / "a.txt").write_text("😀" + "x" * 10_000_000 + "\nsecond", "utf-8")
    run(read_file, path="a.txt", start_line=2)
    tracemalloc.start()
    first, second = run(read_file, path="a.txt"), run(read_file, path="a.txt", start_line=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "line cut" in first.text + first.full and second.text.endswith("2: second") and peak < 15_000_000


def test_a_long_file_gets_a_true_diff(run):
    lines = [f"line {number}" for number in range(1000)]
    run(write_file, path="a.txt", content="\n".join(lines))
    diff = run(write_file, path="a.txt", content="\n".join([*lines, "more"])).displays[0].text
    assert diff.endswith(" line 999\n+more") and "line 500" not in diff
