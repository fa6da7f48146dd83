"""The main job through the page, on a real model: pick a provider, toggle tools, ask, and watch the call."""

import os
import re

import pytest
from playwright.sync_api import expect

from vitrina.agent.config import Config

pytestmark = pytest.mark.skipif(
    "REAL_MODEL_GGUF" not in os.environ, reason="needs a real model: run scripts/real_model.sh"
)
PATIENCE = 280_000
TOOL = '''
from vitrina import tool

@tool
def get_locker_code(name: str) -> str:
    """Get the code of a person's locker.

    Args:
        name: The person's first name.
    """
    return f"The code of {name}'s locker is 7391."
'''


@pytest.mark.parametrize("provider", ["Ollama", "Built-in model"])
def test_a_real_model_calls_a_tool_and_a_retry_without_it_is_a_second_version(own_app, visit, tmp_path, provider):
    (tmp_path / "lockers.py").write_text(TOOL)
    app = own_app(
        VITRINA_TOOL_FILES=str(tmp_path / "lockers.py"),
        VITRINA_LOCAL_MODEL=os.environ["REAL_MODEL_GGUF"],
        OLLAMA_HOST=os.environ["REAL_MODEL_OLLAMA"],
    )
    tab = visit(app.url)
    tab.pick("Provider", provider)
    expect(tab.sidebar.get_by_role("switch", name="stock_price")).not_to_be_checked()  # a small model starts with three
    for name in ("convert_currency", "get_weather", "run_python"):
        tab.toggle(name)
    tab.sidebar.get_by_text("Prompt and limits").click()
    for label, value in {"System prompt": Config.system, "Temperature": "0", "Output limit, in tokens": "200"}.items():
        tab.type(label, value)
    tab.send("What is the code of Maria's locker?")
    expect(tab.footers).to_contain_text("billed", timeout=PATIENCE)
    expect(tab.states).to_have_text(re.compile("Done"))
    expect(tab.locator(".v-prose").last).to_contain_text("7391")
    tab.screenshot(path=tmp_path / "answer.png")

    tab.toggle("get_locker_code")
    tab.click("Retry")
    expect(tab.footers).to_contain_text("2/2", timeout=PATIENCE)
    expect(tab.main).not_to_contain_text("7391")
    tab.click("Previous version")
    tab.sees("7391")
