"""Where a tool failed, as its author wants to read it: from their own line on."""

from itertools import takewhile
from pathlib import Path
from traceback import TracebackException, extract_tb, walk_tb

from vitrina.agent.transcript import encodable

MOST_CHARACTERS = 20_000
CALLERS = {"vitrina", "langchain", "langchain_core", "strands", "pydantic", "asyncio", "concurrent", "contextlib"}


def from_own_line(error: BaseException) -> str:
    """The traceback without the frames that called the tool. It is empty if no frame is the author's."""
    report = TracebackException.from_exception(error)
    _trim(report, error)
    text = encodable("".join(report.format()).rstrip()) if report.stack else ""
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]}\n…\n{text[-half:]}"


def place(error: BaseException) -> str:
    """The last line that ran in the tool's own file, rather than one deep inside a library."""
    frames = extract_tb(error.__traceback__)
    own = frames[_callers(error) :] or frames[-1:]
    last = next(frame for frame in reversed(own) if frame.filename == own[0].filename)
    return f"{Path(last.filename).name}, line {last.lineno}"


def _trim(report: TracebackException | None, error: BaseException | None) -> None:
    while report and error:
        del report.stack[: _callers(error)]
        report, error = report.__cause__ or report.__context__, error.__cause__ or error.__context__


def _callers(error: BaseException) -> int:
    """How many frames come before the author's first."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in walk_tb(error.__traceback__))
    return len(list(takewhile(lambda module: module.partition(".")[0] in CALLERS, modules)))
