import base64
import dataclasses
import json
import sys

import PIL.Image
import pytest

from tests.agent.mcp.helpers import HERE, script, tools_of
from tests.scripted.model import WIRES, call, until
from vitrina import Agent, Code, Link, Links
from vitrina.agent.event_loop import submit
from vitrina.agent.mcp import ServerConfig

PNG = base64.b64encode(PIL.Image.new("RGB", (2, 2))._repr_png_()).decode()


def text(words):
    return {"type": "text", "text": words}


@pytest.fixture
def reply(session, site, run):
    tool = tools_of(session(ServerConfig("odd", url=site().url)).servers[0])["reply"]
    return lambda *content, **rest: run(tool, content=content, **rest)


def test_structured_content_is_given_once(reply):
    assert reply(structuredContent={"a": "é"}).text == '{"a": "é"}'
    assert reply(text('{"a":1}'), structuredContent={"a": 1}).text == '{"a":1}'
    assert reply(text("five"), structuredContent={"result": "five"}).text == "five"
    assert reply(text("Found:"), structuredContent={"a": 1}).text == 'Found:\n\n{"a": 1}'


def test_the_card_shows_text_images_and_links_and_the_model_gets_no_base64(reply):
    result = reply(
        text("Look."),
        {"type": "image", "mimeType": "image/jpg", "data": PNG},
        {"type": "resource", "resource": {"uri": "x://p", "blob": PNG}},
        {"type": "resource", "resource": {"uri": "x://t", "text": "Inside."}},
        {"type": "resource_link", "name": "web", "uri": "https://example.com/a"},
        {"type": "resource_link", "name": "script", "uri": "javascript:go()"},
    )
    links = Links([Link("web", "https://example.com/a"), Link("script", snippet="javascript:go()")])
    assert result.displays == (Code("Look.\n\nResource <x://t>:\nInside."), *result.images, links)
    assert [image.media_type for image in result.images] == ["image/png"] * 2 and PNG[:20] not in result.text
    assert all(words in result.text for words in ("Look.", "Inside.", "[Image 2]", "https://example.com/a"))


def test_what_cannot_be_shown_is_named(reply):
    kinds = [("image", "image/svg+xml", "PHN2Zy8+"), ("image", "image/png", "é"), ("audio", "audio/wav", "AAAA")]
    result = reply(*({"type": kind, "mimeType": media, "data": data} for kind, media, data in kinds))
    assert (result.displays, result.text.count("Left out")) == ((), 3)


def test_failures_are_failures_and_leave_the_connection_usable(odd, run):
    for result, words in [
        (run(odd["reply"], content=[text("No such row.")], isError=True), "Error: No such row."),
        (run(odd["reply"], content=[], isError=True), "did not say why"),
        (run(odd["reply"], content=[{"type": "hologram"}]), "not valid MCP"),
        (run(odd["error"], text="Out of ink"), "Out of ink"),
        (run(dataclasses.replace(odd["hang"], timeout=0.1)), "timed out"),
    ]:
        assert (result.status, words in result.text) == ("failed", True), result.text
    assert json.loads(run(odd["echo"], a=1).text) == {"echo": {"a": 1}}


def test_stop_tells_the_server_and_keeps_the_same_connection(odd, run):
    hanging = submit(odd["hang"].function())
    until(lambda: "hang" in run(odd["seen"]).text)
    hanging.cancel()
    until(lambda: "notifications/cancelled" in run(odd["seen"]).text)
    assert json.loads(run(odd["seen"]).text).count("initialize") == 1


def test_a_key_is_sent_but_never_shown(session, site, run):
    web = site()
    tools = tools_of(session(ServerConfig("s", url=web.url, headers={"Authorization": "Bearer hunter2"})).servers[0])
    assert {headers["authorization"] for headers in web.headers} == {"Bearer hunter2"}
    assert run(tools["error"], text="bad key hunter2").text.endswith("bad key •••")
    assert run(tools["reply"], content=[text("bad key hunter2")], isError=True).text == "Error: bad key •••"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_turn_reads_freely_and_asks_before_a_change(model, session, serve, transport):
    if transport == "stdio":
        config = script("notes", file="notes_server.py")
    else:
        config = ServerConfig("notes", url=serve(sys.executable, HERE / "notes_server.py", "0"))
    tools, asked = list(tools_of(session(config).servers[0]).values()), []

    def approve(call):
        asked.append(call.name)
        return "yes" in call.arguments

    for wire in WIRES:
        agent = Agent(f"{wire}:scripted", tools=tools)
        changes = [call("notes__add_note", text=f"yes {wire}"), call("notes__add_note", text="no")]
        assert (
            agent.ask(model.play({"calls": changes}, {"calls": [call("notes__list_notes")]}, "Ok."), approve) == "Ok."
        )
    turn = agent.chat.turn
    assert turn.results[turn.calls[-1].id].text == "\n".join(f"yes {wire}" for wire in WIRES)
    assert asked == ["notes__add_note"] * 2 * len(WIRES)
