"""Runs app.py in this process with Streamlit's AppTest. What only a browser shows is tested in tests/browser/.

A run of the script lasts until the agent stops, so after each move the page is final and there is nothing to wait for.
"""

import sys
from pathlib import Path

import pytest
import streamlit as st

from tests.browser_rig import free_port
from tests.pages.tab import Tab

OWN_TOOLS = Path(__file__).parents[1] / "browser" / "own_tools.py"


@pytest.fixture
def ran(monkeypatch, tmp_path):
    """Returns the keys that the tools in own_tools.py have been run with."""
    file = tmp_path / "ran"
    file.touch()
    monkeypatch.setenv("RAN", str(file))
    return lambda: file.read_text().splitlines()


@pytest.fixture
def visit(model, ran, monkeypatch):
    """Opens a tab with these settings. With no browser, only VITRINA_MODE can make it the owner's."""
    monkeypatch.setenv("VITRINA_MODEL", "anthropic:scripted")
    monkeypatch.setenv("VITRINA_TOOL_FILES", str(OWN_TOOLS))
    monkeypatch.setenv("VITRINA_TOUR_PACE", "0")
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit puts the script there
    monkeypatch.setattr("vitrina.agent.storage.chats.keep_sweeping", lambda: None)  # it would outlive the test's home
    monkeypatch.setattr("vitrina.agent.storage.chats._recent", {})  # or another test's unsaved chats would be listed
    monkeypatch.setattr("vitrina.ui.web.chat_search.BRIEF_WAIT_SECONDS", 20)  # no timer will bring a late list

    def visit(chat="", **settings):
        for name, value in ({"VITRINA_MODE": "private"} | settings).items():
            monkeypatch.setenv(name, value)
        st.cache_resource.clear()  # each AppTest has its own components, so the bridge must register again
        return Tab(chat)

    return visit


@pytest.fixture
def tab(visit):
    return visit()


@pytest.fixture
def newcomer(visit, model):
    """Opens the tab of an owner who has no key, no model and no tools of their own."""
    nothing = dict.fromkeys([*model.environment, "VITRINA_TOOL_FILES"], "")
    nothing |= {"VITRINA_MODEL": "anthropic", "OLLAMA_HOST": f"127.0.0.1:{free_port()}"}  # not the developer's Ollama
    return lambda **settings: visit(**nothing | settings)
