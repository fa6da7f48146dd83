import json

import pytest

from tests.agent.mcp.helpers import VISITOR
from vitrina.agent import settings
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.mcp import host_servers, parse_servers

SERVERS = {
    "files": {"command": "npx", "args": ["-y", "a,]", 8], "env": {"DEBUG": True}, "cwd": "/srv"},
    "web": {"type": "http", "url": "https://example.com//mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}},
    "off": {"command": "x", "disabled": True},
}


def listing(**servers):
    return json.dumps({"mcpServers": servers})


@pytest.mark.parametrize(
    "text",
    [
        listing(**SERVERS),
        "\ufeff" + listing(**SERVERS),
        listing(**SERVERS).encode("utf-8-sig"),
        listing(**SERVERS).encode("utf-16"),
        json.dumps({"mcp": {"servers": SERVERS}}),
        f'{{ // "mine"\r\n "inputs": [], /* two\nlines */ "servers": {json.dumps(SERVERS)}, // end\n}}',
    ],
    ids=range(6),
)
def test_a_list_is_read_as_other_apps_save_it_and_nothing_typed_is_expanded(text, monkeypatch):
    monkeypatch.setenv("TOKEN", "the host's")
    files, web = parse_servers(text)
    assert (files.command, files.args, files.env, files.cwd) == ("npx", ("-y", "a,]", "8"), {"DEBUG": "true"}, "/srv")
    assert (web.url, web.headers) == ("https://example.com//mcp", {"Authorization": "Bearer ${TOKEN}"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('/*\n*/{\n"mcpServers": hunter2}', "line 3"),
        (b"\x80hunter2", "cannot be read"),
        ("[" * 100_000, "cannot be read"),
        (" " * 200_001, "200,000"),
        ("[]", "mcpServers"),
        (listing(a="hunter2"), "must be an object"),
        (listing(a={}), "either"),
        (listing(a={"command": "x", "url": "http://example.com"}), "either"),
        (listing(a={"command": "x", "args": "hunter2"}), "list of strings"),
        (listing(a={"command": "x", "env": {"K": ["hunter2"]}}), "object of strings"),
        (listing(a={"command": "x", "envFile": ".env"}), "envFile"),
        (listing(a={"url": "file:///hunter2"}), "http://"),
        (listing(a={"url": "http://me:hunter2/"}), "valid address"),
        (listing(a={"url": "http://example.com", "headers": {"K": "hunter2\nX: y"}}), "line break"),
        (listing(a={"type": "sse", "url": "http://example.com"}), "SSE"),
        (listing(**{"\ud800": {"command": "x"}}), "name"),
    ],
    ids=range(17),
)
def test_a_bad_list_is_refused_without_quoting_its_values(text, message):
    with pytest.raises(Refused, match=message) as caught:
        parse_servers(text)
    assert "hunter2" not in str(caught.value)


def test_a_config_shows_no_secret_and_hides_them_in_what_others_say():
    url = "https://me:pass%20one@example.com:8443/s/long-key-in-path/mcp?key=query-key"
    web, local = parse_servers(
        listing(
            web={"url": url, "headers": {"Authorization": "Bearer header-key"}},
            local={"command": "/bin/db", "args": ["pg://me:db-key@host"], "env": {"K": "env-key", "N": "1"}},
        )
    )
    assert repr([web, local]) == "[ServerConfig('web', 'https://example.com:8443'), ServerConfig('local', 'db')]"
    assert web.hide("pass one, long-key-in-path, query-key, header-key") == "•••, •••, •••, •••"
    assert local.hide("env-key, db-key, line 1") == "•••, •••, line 1"


def test_the_hosts_file_is_expanded_and_a_visitor_gets_only_listed_urls(monkeypatch):
    assert host_servers(OWNER) == []
    settings.home().mkdir()
    extra = {"unset": {"url": "${NO_SUCH_URL}"}, "private": {"url": "${NO_SUCH_URL:-http://localhost/mcp}"}}
    (settings.home() / "mcp.json").write_text(listing(**SERVERS, **extra))
    monkeypatch.setenv("TOKEN", 'a"b')
    _, web, unset, private = host_servers(OWNER)
    assert (web.headers["Authorization"], private.url) == ('Bearer a"b', "http://localhost/mcp")
    assert "NO_SUCH_URL" in unset.problem
    assert host_servers(VISITOR) == []
    monkeypatch.setenv("VITRINA_VISITOR_MCP", "files, web, off, unset")
    assert [(c.name, c.problem) for c in host_servers(VISITOR)] == [
        ("web", ""),
        ("unset", "It is not set up properly."),
    ]


def test_only_the_owner_is_told_which_file_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("VITRINA_MCP_CONFIG", str(tmp_path / "gone.json"))
    monkeypatch.setenv("VITRINA_VISITOR_MCP", "web")
    with pytest.raises(Refused, match=r"gone\.json"):
        host_servers(OWNER)
    with pytest.raises(Refused, match=r"could not be read\.$"):
        host_servers(VISITOR)
