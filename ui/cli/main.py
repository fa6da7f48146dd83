"""The `vitrina` command. The rest is imported only once the arguments have been checked, so --help is quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from vitrina.ui.cli import process

APP = Path(__file__).parents[2] / "app.py"


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        "vitrina",
        description="Watch an AI agent work. With no command, opens the app; other options go to `streamlit run`.",
    )
    main.add_argument("--version", action="store_true", help="print the version")
    commands = main.add_subparsers(dest="command")
    run = commands.add_parser(
        "run",
        help="open the app with your own tools",
        description="Open the app with your tools on and the built-in ones off. Options after them go to Streamlit.",
    )
    run.add_argument("sources", nargs="+", metavar="FILE_OR_MODULE", help="such as mine.py or helpdesk.tools")
    ask = commands.add_parser("ask", help="ask the agent, and print its steps and answer")
    ask.add_argument("prompt", nargs="?", default="", help="the message; - reads it from standard input")
    ask.add_argument("--model", metavar="PROVIDER:MODEL", help="default: VITRINA_MODEL, or the first provider set up")
    ask.add_argument("--tools", metavar="A,B", help="default: the assistant's, and those in VITRINA_TOOL_FILES")
    ask.add_argument("--assistant", metavar="NAME", default="General")
    ask.add_argument("--yes", action="store_true", help="allow every call that needs approval")
    ask.add_argument("--json", action="store_true", help="print the answer and the transcript as JSON")
    call = commands.add_parser("call", help="run one tool, and print its whole result")
    call.add_argument("tool")
    call.add_argument("arguments", nargs="?", default="{}", metavar="JSON")
    for command in (ask, call):
        command.add_argument("--attach", action="append", default=[], type=Path, metavar="FILE")
    check = commands.add_parser("check", help="try each provider that is set up and each online tool, for real")
    check.add_argument("models", nargs="*", metavar="MODEL", help="PROVIDER or PROVIDER:MODEL; default: all set up")
    return main


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    if not words or (words[0].startswith("--") and words[0] not in ("--help", "--version")):
        return _open_app(words)
    if words[0] == "run" and not {"-h", "--help"} & set(words):
        ours = list(takewhile(lambda word: not word.startswith("-"), words))
        return _open_app_with(parser().parse_args(ours).sources, words[len(ours) :])
    return process.run(lambda: _run(parser().parse_args(words)))


def _run(options: argparse.Namespace) -> int:
    if options.version:
        print(f"vitrina {_version()}")
        return 0

    from vitrina.agent.errors import Refused
    from vitrina.ui.cli import commands

    try:
        return commands.run(options)
    except Refused as refusal:
        print(f"vitrina: {refusal}", file=sys.stderr)
        return 2


def _version() -> str:
    """A clone has its version in pyproject.toml, and may not be installed. A wheel has no such file."""
    import tomllib
    from importlib.metadata import version

    project = APP.with_name("pyproject.toml")
    if project.exists():
        return str(tomllib.loads(project.read_text("utf-8"))["project"]["version"])
    return version("vitrina")


def _open_app_with(sources: list[str], flags: list[str]) -> int:
    from vitrina.agent import settings
    from vitrina.agent.errors import Refused
    from vitrina.tools.support.locations import locate

    chosen = {"VITRINA_TOOL_FILES": ",".join(sources), "VITRINA_ASSISTANT": "Your tools"}
    try:
        for source in sources:
            if "," in source or os.pathsep in source:
                raise Refused(f"{source} has a ',' or '{os.pathsep}'. Give each file or module as a word of its own.")
            locate(Path(source).expanduser())
    except Refused as refusal:
        print(f"vitrina: {refusal}", file=sys.stderr)
        return 2
    settings.from_command.update(chosen)
    os.environ.update(chosen)
    return _open_app(flags)


def _open_app(flags: list[str]) -> int:
    from streamlit.web.cli import main as streamlit

    process.treat_hangup_as_terminate()
    streamlit(["run", str(APP), "--server.address", "127.0.0.1", *flags], "vitrina")  # a later flag wins
    return 0
