"""`vitrina check`: each provider that is set up and each online tool, tried against the real service."""

import json
import secrets

from vitrina import Agent, Fault, Tool, tool
from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.execute import run_directly
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.transcript import Json
from vitrina.tools.catalog import catalog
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


def run() -> int:
    """This costs each paid provider two small requests."""
    default, passed = providers.default_model(), []
    for name in providers.PROVIDERS:
        if providers.client_for(name).configured:
            model = default if default.partition(":")[0] == name else name
            passed.append(_report(model, *_try_model(model)))
    if not passed:
        print("No provider is set up, so none was tried.")
    tools = catalog(OWNER).tools
    passed += [_report(name, *_try_tool(tools[name], arguments)) for name, arguments in TRIALS.items()]
    return 0 if all(passed) else 1


def _try_model(model: str) -> tuple[bool, str]:
    number = str(1000 + secrets.randbelow(9000))

    @tool
    def secret_number() -> str:
        """Get the secret number."""
        return number

    agent = Agent(model, [secret_number], max_steps=3)
    try:
        answer = agent.ask("Call secret_number and tell me the number.")
    except Fault as fault:
        return False, str(fault)
    if number not in answer.replace(",", ""):
        return False, f"It answered, but not from the tool: {answer}"
    return True, f"{agent.chat.turn.replies[-1].model} called a tool and answered from its result."


def _try_tool(tool: Tool, arguments: Json) -> tuple[bool, str]:
    chat = Chat.temporary(OWNER)
    result = run_directly(tool, json.dumps(arguments), chat.context)
    return result.status == "done", result.text


def _report(name: str, passed: bool, text: str) -> bool:
    print(f"{'ok' if passed else 'FAILED':7}{name:18} {for_terminal(html.opening(text, 200, 1))}", flush=True)
    return passed
