"""A visitor on the host's models: what they are offered, and what they are never shown."""

import json
import re
from urllib.parse import unquote

import pytest

from tests.browser_rig import ROOT, free_port
from tests.pages.tab import text_of
from tests.scripted.model import call
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import OWNER
from vitrina.ui.render.export_in_child import exported

HAIKU = "claude-haiku-5-5"
LENDING = {
    "VITRINA_MODE": "public",
    "VITRINA_MODEL": "",
    "VITRINA_DAILY_BUDGET": "2",
    "VITRINA_VISITOR_MODELS": f"anthropic:{HAIKU}, ollama:scripted",
}
ACCOUNT = "org-of-the-host"


@pytest.fixture(autouse=True)
def nothing_logged_yet():
    host_log._log_once.cache_clear()


@pytest.fixture
def sees_nothing_private(model, tmp_path):
    private = [
        r"VITRINA_",
        r"[A-Z]_API_KEY",
        r"OLLAMA_|ANTHROPIC_|AWS_",
        r"mcp\.json|hosting\.md",
        ACCOUNT,
        "host-\\w+-key",
    ]
    private += [re.escape(str(tmp_path.parent)), re.escape(str(ROOT)), r"127\.0\.0\.1:(?!11434)"]

    def check(tab):
        sent_to_the_browser = [str(node.proto) for node in tab.app if not hasattr(node, "children")]
        ours = [each for each in sent_to_the_browser if "css_content" not in each and "js_content" not in each]
        everything = unquote("\n".join([*ours, tab.exported().decode()]))
        assert not re.findall(f".{{0,60}}(?:{'|'.join(private)}).{{0,60}}", everything)

    return check


def test_the_sidebar_offers_only_the_output_and_effort_that_the_host_pays_for(visit):
    tab = visit(**LENDING)
    tab.open_settings()
    limit = tab.field("Output limit, in tokens")
    assert (limit.value, limit.max, tab.field("Reasoning effort").options) == (4096, 4096, ["Low", "Medium"])
    tab.set("API key", "my-own-key")
    assert tab.field("Output limit, in tokens").max == 128_000 and "High" in tab.field("Reasoning effort").options


@pytest.mark.parametrize("hosts_default", ["", "anthropic:claude-opus-5-6"])
def test_a_pasted_key_keeps_the_model_also_in_new_chats(visit, model, hosts_default):
    tab = visit(**LENDING | {"VITRINA_MODEL": hosts_default})
    tab.set("API key", "my-own-key")
    tab.ask(play := model.play("Hello."))
    tab.click("New chat")
    tab.ask(play)
    assert [body["model"] for body in model.bodies(play)] == [HAIKU, HAIKU] and tab.field("Model").value == HAIKU
    assert model.seen(play)[1]["headers"]["Authorization"] == "Bearer my-own-key"


def test_a_failure_of_the_hosts_account_goes_to_the_log_once(visit, model, caplog, sees_nothing_private):
    tab = visit(**LENDING)
    failures = [
        (401, "invalid x-api-key", "a problem on the host's side"),
        (401, "invalid x-api-key", "a problem on the host's side"),
        (400, "Your credit balance is too low", "a problem on the host's side"),
        (400, "anthropic-workspace-id is required", "a problem on the host's side"),
        (404, "no such model", "a problem on the host's side"),
        (429, "rate_limit", "rate limit was reached"),
        (400, "Not like that", "the host's log has the details"),
    ]
    for status, words, told in failures:
        tab.ask(model.play({"refuse": [status, f"{words} ({ACCOUNT})"]}))
        assert told in tab.texts(".v-note")[-1] and "check it" not in tab.text
        sees_nothing_private(tab)
    tab.go("Inspector")
    sees_nothing_private(tab)
    assert [caplog.text.count(words) for words in ("did not accept", "out of credit", "Not like that")] == [1, 1, 1]


def test_a_visitor_sees_nothing_of_a_badly_set_up_host(visit, model, caplog, tmp_path, sees_nothing_private):
    (tmp_path / "file").write_text("raise SystemExit('broken')")
    servers = {"down": {"url": f"http://127.0.0.1:{free_port()}/mcp"}, "unset": {"url": "${VITRINA_NOWHERE}"}}
    (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    mistakes = {
        "VITRINA_HOME": str(tmp_path / "file" / "home"),
        "VITRINA_TOOL_FILES": str(tmp_path / "file"),
        "VITRINA_VISITOR_TOOLS": "lookup",
        "VITRINA_MCP_CONFIG": str(tmp_path / "servers.json"),
        "VITRINA_VISITOR_MCP": "down, unset",
        "VITRINA_VISITOR_MODELS": "antropic:x, ollama:scripted, local:missing, groq:openai/gpt-oss-20b",
        "VITRINA_ALLOW_HOSTS": "",
        "OLLAMA_HOST": f"127.0.0.1:{free_port()}",
    }
    tab = visit(**LENDING | mistakes)
    sees_nothing_private(tab)
    tab.ask("Hi")
    assert "a problem on the host's side" in tab.text
    for provider in ("local", "groq", "bedrock", "compatible", "anthropic"):
        tab.set("Provider", provider, tab.sidebar)
        tab.ask("Hi")
        sees_nothing_private(tab)
    tab.set("API key", "junk", tab.sidebar)
    assert "your key was not sent" in tab.text
    for page in ("Chat", "Inspector", "Tools", "Compare"):
        tab.go(page)
        sees_nothing_private(tab)
    for words in ("cannot hold chats", "Did you mean anthropic?", "SystemExit", "Set GROQ_API_KEY", "Nothing answered"):
        assert caplog.text.count(words) == 1, words


def test_files_and_tools_name_no_path_when_the_home_folder_is_unusable(visit, model, tmp_path, sees_nothing_private):
    (tmp_path / "file").touch()
    tab = visit(**LENDING | {"VITRINA_HOME": str(tmp_path / "file" / "home")})
    tab.set("API key", "my-own-key")
    tab.ask(model.play("Read."), {"notes.txt": b"words", "table.csv": b"a,b\n1,2\n"})
    sees_nothing_private(tab)
    calls = [
        call("list_directory"),
        call("list_tables"),
        call("query_database", sql="SELECT 1"),
        call("search_knowledge_base", query="refund"),
        call("read_file", path="notes.txt"),
        call("write_file", path="a.txt", content="a"),
    ]
    tab.ask(model.play({"calls": calls}, "Done."))
    if tab.buttons("Allow"):
        tab.click("Allow")
    assert "Done." in tab.text
    sees_nothing_private(tab)


def test_the_log_says_why_someone_is_a_visitor(visit, caplog, sees_nothing_private):
    sees_nothing_private(visit(VITRINA_MODE=""))
    visit(VITRINA_MODE="")
    assert caplog.text.count("through a proxy, a tunnel or Docker") == 1


def test_a_visitor_exports_and_imports_through_a_child_what_the_owner_would(model, visit):
    tab = visit(**LENDING)
    tab.ask(model.play({"calls": [call("run_python", code="6 * 7")]}, "Line\u2028and **more** 😀"))
    chat = tab.app.session_state.session.chat
    for form in ("html", "md"):
        assert exported(form, "Título", chat.entries, chat.access) == exported(form, "Título", chat.entries, OWNER)
    tab.import_chat(tab.exported())
    assert tab.app.session_state.session.chat is not chat and tab.app.session_state.session.chat.entries == chat.entries


@pytest.mark.parametrize(
    ("entries", "said"), [("[1]", "damaged at"), (f"[{'[],' * 1_000_000}[]]", "too complex")], ids=["damaged", "dense"]
)
def test_a_visitors_bad_import_names_its_cause(visit, entries, said):
    tab = visit(**LENDING)
    tab.import_chat(f'{{"format": "vitrina-chat", "version": 2, "entries": {entries}}}'.encode())
    assert said in text_of(tab.dialog)
