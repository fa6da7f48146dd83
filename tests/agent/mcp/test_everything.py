"""Against the protocol's reference server, using only its tools that fetch nothing."""

import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.agent.mcp.helpers import HERE, tools_of
from vitrina.agent.mcp import ServerConfig


@pytest.fixture(params=["stdio", "http"])
def everything(request, serve, session):
    path = os.environ.get("MCP_EVERYTHING", "")
    if not path and os.environ.get("CI") != "true":
        pytest.skip("MCP_EVERYTHING does not name the dist/index.js of @modelcontextprotocol/server-everything")
    assert Path(path).is_file(), f"MCP_EVERYTHING names no file: {path!r}"
    if request.param == "stdio":
        config = ServerConfig("everything", command="node", args=(path, "stdio"))
    else:
        url = serve(
            "node", "--require", HERE / "loopback.cjs", path, "streamableHttp", env={"PATH": os.environ["PATH"]}
        )
        config = ServerConfig("everything", url=url)
    return tools_of(session(config).servers[0])


def test_the_reference_server_lists_and_answers_in_every_form(everything, run):
    for tool in everything.values():
        Draft202012Validator.check_schema(tool.schema)
    assert not everything["echo"].confirm
    assert everything["toggle-simulated-logging"].confirm

    assert run(everything["echo"], message="¡hola! 你好").text == "Echo: ¡hola! 你好"
    assert "42" in run(everything["get-sum"], a=40, b=2).text
    assert "a: 'x' is not of type 'number'" in run(everything["get-sum"], a="x", b=2).text
    assert [display.kind for display in run(everything["get-tiny-image"]).displays] == ["code", "image"]
    assert "temperature" in json.loads(run(everything["get-structured-content"], location="Chicago").text)
    links = run(everything["get-resource-links"], count=2).displays[-1].items
    assert [(link.url, link.snippet[:7]) for link in links] == [("", "demo://")] * 2
    assert "plaintext resource" in run(everything["get-resource-reference"], resourceType="Text", resourceId=1).text
    assert "completed" in run(everything["trigger-long-running-operation"], duration=0.1, steps=2).text
    assert "VITRINA_HOME" not in run(everything["get-env"]).text
