"""`vitrina ask` and `vitrina call`, which run the same loop and tools as the page."""

import json
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vitrina import Agent, Tool
from vitrina.agent import providers, settings
from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.errors import Refused
from vitrina.agent.execute import run_directly
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.live_updates import frames
from vitrina.agent.mcp import Connections
from vitrina.agent.prices import total_cost
from vitrina.agent.providers.tour import script_of
from vitrina.agent.repairs.arguments import repaired
from vitrina.agent.storage.transfer import export_chat
from vitrina.agent.transcript import Call, Decision, Turn, unrun
from vitrina.tools.catalog import Catalog, catalog
from vitrina.tools.support import attachments
from vitrina.tools.support.assistants import assistants
from vitrina.ui.cli import check, process
from vitrina.ui.cli.terminal import Printer, approve, warn
from vitrina.ui.render import repairs
from vitrina.ui.render.text import for_terminal

Upload = tuple[str, bytes]


def run(options: Namespace) -> int:
    settings.load_secrets()
    with process.reserved_stdout() as stdout:
        if options.command == "check":
            catalog(OWNER)  # This loads the user's tool files, which may print.
            with process.printing_to(stdout):
                return check.run(options.models)
        uploads = [_upload(path) for path in options.attach]
        with _catalog() as tools, process.printing_to(stdout):
            return _ask(options, tools, uploads) if options.command == "ask" else _call(options, tools, uploads)


def _ask(options: Namespace, tools: Catalog, uploads: list[Upload]) -> int:
    found, problems = assistants(OWNER)
    warn(*problems)
    assistant = next((each for name, each in found.items() if name.lower() == options.assistant.lower()), None)
    if not assistant:
        raise Refused(f"There is no assistant called {options.assistant!r}. There are: {', '.join(found)}.")
    model = options.model or assistant.model or providers.default_model()
    prompt = sys.stdin.read() if options.prompt == "-" else options.prompt
    usual = [tool.name for tool in tools.switched_on(assistant.config, providers.find(model).small)]
    if tour := script_of(model):
        prompt, usual = prompt or tour.question, tour.tools
    if not (prompt.strip() or uploads):
        raise Refused('Give a prompt: vitrina ask "What is the weather in Madrid?"')
    names = [name for name in usual if name in tools.tools] if options.tools is None else options.tools.split(",")
    chosen = [_tool(name.strip(), tools) for name in names if name.strip()]
    agent = Agent(model, chosen, config=assistant.config, reader=attachments)
    with _deleting(agent.chat):
        agent.chat.send(prompt, agent, uploads, tour.name if tour else "")
        _print_turn(agent, (lambda call, turn: True) if options.yes else approve, Printer(agent.chat, options.json))
    turn = agent.chat.turn
    if options.json:
        summary = {"answer": turn.answer, "error": turn.halt and turn.halt.text, "cost": total_cost(turn.all_replies)}
        summary |= {"scripted": bool(tour), "steps": turn.steps, "seconds": turn.seconds}
        print(json.dumps(summary | json.loads(export_chat(agent.chat.state))))
    return 1 if turn.halt else 0


def _print_turn(agent: Agent, approve: Callable[[Call, Turn], bool], printer: Printer) -> None:
    """Print the open turn until it ends."""
    chat = agent.chat
    while True:
        for _ in frames(chat):
            printer.update()
        if not chat.waiting:
            return
        call = undecided_calls(chat.turn)[0]
        chat.decide(Decision(call.id) if approve(call, chat.turn) else unrun(call.id, "denied"), agent)


def _call(options: Namespace, tools: Catalog, uploads: list[Upload]) -> int:
    tool = _tool(options.tool, tools)
    call = repaired(Call("call", tool.name, options.arguments), {tool.name: tool})  # as a model's call would be
    if call.repairs:
        warn(repairs.summary(call.repairs))
    with _deleting(Chat.temporary(OWNER)) as chat:
        for name, data in uploads:
            source = chat.context.state / "attached"
            source.write_bytes(data)
            file = attachments.attach(name, source, chat.context)
            warn(f"{file.name}: {file.summary}")
            if file.failed:
                return 1
        result = run_directly(tool, call.arguments, chat.context)
    text = result.full or result.text  # a shell cannot read on
    print(for_terminal(text) if sys.stdout and sys.stdout.isatty() else text)
    warn(*filter(None, [result.traceback]))
    return 0 if result.status == "done" else 1


@contextmanager
def _deleting(chat: Chat) -> Iterator[Chat]:
    """Afterwards, stop the chat and remove its files. A tool that hangs could keep Python from doing so at exit."""
    try:
        yield chat
    finally:
        chat.deleted.set()
        shutil.rmtree(chat.folder, ignore_errors=True)
        chat.stop()


@contextmanager
def _catalog() -> Iterator[Catalog]:
    connections = Connections(OWNER)
    try:
        connections.add_host_servers()
        connections.wait(60)
        tools = catalog(OWNER, connections)
        warn(*tools.problems)
        yield tools
    finally:
        connections.close()


def _tool(name: str, tools: Catalog) -> Tool:
    if name not in tools.tools:
        raise Refused(f"There is no tool called {name!r}. There are: {', '.join(tools.tools)}.")
    return tools.tools[name]


def _upload(path: Path) -> Upload:
    most = attachments.size_limit(path.name, OWNER)
    try:
        if path.stat().st_size > most:
            raise Refused(f"{path} is over the limit of {most // limits.MB} MB for such a file.")
        return path.name, path.read_bytes()
    except OSError as error:
        raise Refused(f"{path} could not be read: {error.strerror}.") from None
