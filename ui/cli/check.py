"""`vitrina check`: the settings, and then each provider that is set up and each online tool, tried for real."""

import io
import json
import os
import secrets
from collections.abc import Sequence
from contextlib import closing

from vitrina import Agent, Fault, Tool, tool
from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import run_directly
from vitrina.agent.hosting import mistakes
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.live_updates import until_idle
from vitrina.agent.mcp import Connections
from vitrina.agent.providers import fallbacks
from vitrina.agent.providers.for_visitors import for_the_host
from vitrina.agent.storage.connection import Database, Unavailable
from vitrina.agent.transcript import Json, last_setup
from vitrina.tools import catalog
from vitrina.tools.support import attachments
from vitrina.ui.render import html
from vitrina.ui.render.text import for_terminal

TRIALS: dict[str, Json] = {
    "convert_currency": {"amount": 100, "from_currency": "USD", "to_currency": "MXN"},
    "get_weather": {"city": "Madrid"},
    "stock_price": {"company": "AAPL"},
    "web_search": {"query": "Python programming language"},
    "wikipedia": {"query": "Ada Lovelace"},
    "scrape_website": {"url": "https://example.com/"},
}
SECONDS = 120
SLOW = "It had not answered after {seconds} seconds: check that its server is working, or pick another model."
NOT_FROM_TOOL = "It answered, but not from the tool: pick a model that is better at calling tools. It said: {answer}"


def run(models: Sequence[str] = ()) -> int:
    """Try these models, or else everything that is set up. This costs each paid provider three small requests."""
    passed = [_report(False, "settings", mistake) for mistake in [*mistakes.in_settings(), *catalog.mistakes()]]
    to_try = models or _models_set_up()
    passed += [_try_model(model) for model in to_try]
    if not models:
        passed += [*_try_database(), *_try_mcp_servers()]
        if not to_try:
            print("No provider is set up, so none was tried. Set a key, such as ANTHROPIC_API_KEY or GEMINI_API_KEY.")
        tools = catalog.catalog(OWNER).tools
        passed += [_try_tool(tools[name], arguments) for name, arguments in TRIALS.items()]
    return 0 if all(passed) else 1


def _models_set_up() -> list[str]:
    """The default model, even if its provider lacks a key, every other that is set up, and each lent model."""
    default = providers.default_model()
    models = [default] if default else []
    for name in providers.PROVIDERS:
        client = providers.client_for(name)
        if name == default.partition(":")[0]:
            continue
        if client.configured:
            models.append(name)
        elif client.half_configured:
            _print("skipped", name, client.half_configured)
    return list(dict.fromkeys([*models, *mistakes.lent_models()]))


def _try_database() -> list[bool]:
    """This only connects. Opening the store itself would migrate it."""
    if not os.environ.get("VITRINA_DATABASE_URL"):
        return []
    database = Database(os.environ["VITRINA_DATABASE_URL"], prepare=lambda _: None)
    try:
        database.wait(database.query(lambda: None))
    except Unavailable as error:
        return [_report(False, "database", f"VITRINA_DATABASE_URL cannot be used: {error}.")]
    return [_report(True, "database", "It answers.")]


def _try_mcp_servers() -> list[bool]:
    with closing(Connections(OWNER)) as connections:
        connections.add_host_servers()
        connections.wait(SECONDS)
        servers = [server for server in connections.servers if not server.config.problem]  # Those have been reported.
        return [_report(each.state == "ready", f"MCP {each.name}", each.problem or "It answers.") for each in servers]


def _try_model(model: str) -> bool:
    number = str(1000 + secrets.randbelow(9000))

    @tool
    def secret_number() -> str:
        """Get the secret number."""
        return number

    try:
        agent = Agent(model, [secret_number], max_steps=3, max_seconds=SECONDS, reader=attachments)
        answer = agent.ask("Call secret_number and tell me the number.")
    except Refused as refusal:
        return _report(False, model, str(refusal))
    except Fault as fault:
        why = for_the_host(fault.problem, agent.equipment.client.credentials.key_variable)
        return _report(False, model, SLOW.format(seconds=SECONDS) if fault.problem.code == "time limit" else why)
    if number not in answer.replace(",", ""):
        return _report(False, model, NOT_FROM_TOOL.format(answer=html.opening(answer, 200, 1)))
    _report(True, model, f"{agent.chat.turn.replies[-1].model} called a tool and answered from its result.")
    for note in _notes(agent):
        _print("note", model, note)
    return True


def _notes(agent: Agent) -> list[str]:
    """What a model that works cannot do, or had to be sent without. An image is tried here."""
    chat, setup = agent.chat, last_setup(agent.chat.entries)
    assert setup
    notes = []
    if setup.images:
        chat.send("What colour is this image? Answer in one word.", agent, [("square.png", _red_square())])
        submit(until_idle(chat)).result()
        if chat.turn.halt:
            notes.append(f"A message with an image failed. {chat.turn.halt.text}")
    else:
        notes.append("It takes no images, so they are left out. To use images, pick another model.")
    return fallbacks.described(agent.equipment.client.provider, last_setup(chat.entries) or setup) + notes


def _red_square() -> bytes:
    from PIL import Image

    Image.new("RGB", (64, 64), "red").save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def _try_tool(tool: Tool, arguments: Json) -> bool:
    chat = Chat.temporary(OWNER)
    result = run_directly(tool, json.dumps(arguments), chat.context)
    return _report(result.status == "done", tool.name, html.opening(result.text, 200, 1))


def _report(passed: bool, name: str, text: str) -> bool:
    _print("ok" if passed else "FAILED", name, text)
    return passed


def _print(verdict: str, name: str, text: str) -> None:
    print(for_terminal(f"{verdict:8}{name:18} {text}"), flush=True)
