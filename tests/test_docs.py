"""The manual's examples run, and its links lead somewhere."""

import json
import re
import runpy
from pathlib import Path

import pytest

from tests.scripted.model import call
from vitrina import Agent
from vitrina.agent import providers
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.mcp import parse_servers
from vitrina.tools.support import toolfiles
from vitrina.tools.support.assistants import assistants

ROOT = Path(__file__).parents[1]


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_example_tools_work(run, context, tmp_path):
    (tmp_path / "mine.py").write_text("".join(examples("tools.md", "python")[:2]), "utf-8")
    count_letter, tip, remember = toolfiles.load(tmp_path / "mine.py").tools
    assert run(count_letter, word="strawberry", letter="r").text == "3"
    assert run(tip, bill=84).text == "The tip is 8.40." and run(tip, bill=1e6).status == "failed"
    assert run(remember, text="Hi").text == "Saved." and (context.workspace / "note.txt").read_text() == "Hi"


def test_the_example_script_works(model, monkeypatch, capsys):
    steps = [{"calls": [call("word_count", text="to be or not to be")]}, {"text": "Six."}]
    monkeypatch.setitem(model.plays, None, play := {"steps": steps, "seen": []})
    exec(examples("tools.md", "python")[2], {})
    assert capsys.readouterr().out == "Six.\nSix.\n" and '"content":"6"' in play["seen"][1]["raw"]


def test_the_examples_of_delegation_structured_output_and_progress_work(model, monkeypatch, capsys, run):
    inner = model.play({"calls": [call("run_python", code="2340 * 0.17")]}, "397.8")
    steps = [{"calls": [call("ask_calculator", task=inner)]}, {"text": "It is 397.8."}]
    monkeypatch.setitem(model.plays, None, {"steps": steps, "seen": []})
    exec(examples("agents.md", "python")[0], {})
    monkeypatch.setitem(model.plays, None, {"steps": [{"text": '{"customer": "Acme", "total": 120}'}], "seen": []})
    exec(examples("agents.md", "python")[1], {})
    assert capsys.readouterr().out == "It is 397.8.\n120.0\n" and "397.8" in model.seen(inner)[1]["raw"]
    exec(examples("results.md", "python")[0], example := {})
    assert run(example["import_tickets"], pages=2).text == '{"imported":100}'


def test_the_plain_loop_calls_its_tool_and_answers(model, monkeypatch, capsys):
    calls = [call("count_words", text="to be or not to be"), call("count_words", text="to be")]
    monkeypatch.setitem(
        model.plays, None, play := {"steps": [{"text": "Counting.", "calls": calls}, {"text": "Six."}], "seen": []}
    )
    runpy.run_path(ROOT / "examples" / "plain_loop.py")
    assert capsys.readouterr().out.splitlines()[-1] == "Six."
    assert [block["content"] for block in json.loads(play["seen"][1]["raw"])["messages"][-1]["content"]] == ["6", "2"]


def test_the_example_assistant_and_servers_load(tmp_path):
    (folder := tmp_path / "home" / "assistants").mkdir(parents=True)
    (folder / "tutor.toml").write_text(examples("using.md", "toml")[0], "utf-8")
    assert assistants(OWNER)[0]["Tutor"].starters[0].needs == ("run_python",)
    assert [server.name for server in parse_servers(examples("tools.md", "json")[0])] == ["files", "docs"]


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_to_files_and_headings_and_named_source_files_exist(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for path in re.findall(r"`((?:agent|tools|ui|pages|tests|scripts|examples)/[\w./-]*)`", text):
        assert (ROOT / path).exists(), path


def test_the_example_provider_works(model, monkeypatch):
    exec(examples("providers.md", "python")[0], example := {})
    monkeypatch.setitem(providers.PROVIDERS, "mistral", example["Mistral"])
    monkeypatch.delenv("MISTRAL_API_KEY", raising=False)
    assert "MISTRAL_API_KEY" in providers.client_for("mistral").missing
    assert not providers.client_for("mistral").configured
    monkeypatch.setenv("MISTRAL_API_KEY", "its-key")
    monkeypatch.setenv("MISTRAL_BASE_URL", f"{model.url}/v1")
    assert providers.client_for("mistral").configured and Agent("mistral").ask(model.play("Hello.")) == "Hello."
