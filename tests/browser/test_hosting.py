"""Visitors, behind a real reverse proxy on loopback; and chats that outlive their process."""

import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.scripted.model import call, until


def test_a_visitor_behind_a_proxy_gets_nothing_of_the_hosts(model, app, tab, visit, proxy):
    tab.ask(f"Owner's secret {model.play('Hello.')}", "Hello.")
    visitor = visit(proxy(app.url))
    visitor.sees("Paste a key")
    for text in ("VITRINA_", "Owner's secret", "lookup", "ping_host", "Run a model on this computer"):
        expect(visitor.locator("body")).not_to_contain_text(text)
    visitor.ask(play := model.play("Never."), "needs an API key")
    assert model.seen(play) == []
    visitor.goto(f"{visitor.url.partition('?')[0]}?{urlsplit(tab.url).query}")
    visitor.sees("That chat is not here")


def test_one_visitor_uses_and_sees_nothing_of_anothers(model, app, visit, proxy):
    url = proxy(app.url)
    first = visit(url)
    first.type("API key", "key-of-the-first")
    first.attach("salaries.csv", b"name,pay\nAda,12345\n")
    first.send(play := model.play({"calls": [call("write_file", path="plan.txt", content="Top secret")]}, "Written."))
    first.click("Allow")
    first.sees("Written.")
    assert model.seen(play)[0]["headers"]["Authorization"] == "Bearer key-of-the-first"

    second = visit(first.url)
    second.sees("That chat is not here")
    second.ask(model.play("Never."), "needs an API key")
    second.click("New chat")
    second.type("API key", "key-of-the-second")
    calls = [call("list_directory"), call("list_tables"), call("ping_host", host="127.0.0.1")]
    second.ask(play := model.play({"calls": calls}, "Looked."), "Looked.")
    sent = model.seen(play)[1]["raw"]
    assert "plan.txt" not in sent and "salaries" not in sent and "unknown or switched off" in sent

    first.reload()
    first.sees("Written.")
    expect(first.sidebar).to_contain_text("deleted 7 days after its last message")
    saved = b"".join(file.read_bytes() for file in app.folder.rglob("*") if file.is_file())
    assert b"key-of-the" not in saved and first.evaluate("localStorage.vitrinaSecret").encode() not in saved


def test_a_visitor_takes_a_tour_then_pastes_a_wrong_key_and_a_right_one(model, app, visit, proxy):
    visitor = visit(proxy(app.url), viewport={"width": 390, "height": 700})
    visitor.click("Mistake tour")
    visitor.sees("Anna Puig has missed the most")
    visitor.ask(play := model.play("A real answer."), "Pick a model, and the chat carries on")
    visitor.type("API key", "a-wrong-key", visitor.main)
    visitor.sees("did not accept the API key")
    visitor.type("API key", "a-good-key", visitor.main)
    visitor.click("Retry")
    visitor.sees("A real answer.")
    assert "Anna Puig" in model.seen(play)[0]["raw"] and "a-wrong-key" not in visitor.main.inner_text()


def test_a_kill_in_mid_turn_loses_nothing_and_repeats_nothing(model, own_app, visit):
    app = own_app(**model.environment)
    tab = visit(app.url)
    tab.toggle("get_weather")
    tab.attach("notes.txt", b"Attached words")
    steps = {"calls": [call("change", key="once", seconds=60)]}, {"calls": [call("read_file", path="notes.txt")]}
    tab.send(model.play(*steps, "Finished."))
    tab.click("Allow")
    until(lambda: app.ran == ["once"])
    app.process.kill()

    app = own_app(**model.environment)
    tab = visit(f"{app.url}/?{urlsplit(tab.url).query}")
    tab.sees("This turn was interrupted")
    tab.sees("it may have had an effect")
    expect(tab.sidebar.get_by_role("switch", name="get_weather")).not_to_be_checked()
    tab.click("Continue")
    tab.sees("1: Attached words")
    assert app.ran == ["once"]


def test_two_processes_on_one_postgresql_share_chats_and_budget(model, own_app, visit, postgres):
    lent = {"VITRINA_DAILY_BUDGET": "0.2", "VITRINA_VISITOR_MODELS": "anthropic:claude-sonnet-5-6"}
    settings = model.environment | lent | {"VITRINA_MODE": "public", "VITRINA_DATABASE_URL": postgres}
    one, other = own_app(**settings), own_app(**settings)
    tab = visit(one.url)
    tab.settle()
    secret = tab.evaluate("localStorage.vitrinaSecret")
    tab.ask(model.play({"text": "From the first.", "tokens": 1}), "From the first.")

    # Behind one load balancer both have one origin, and so the browser offers both the same secret.
    storage = {
        "cookies": [],
        "origins": [{"origin": other.url, "localStorage": [{"name": "vitrinaSecret", "value": secret}]}],
    }
    twin = visit(f"{other.url}/?{urlsplit(tab.url).query}", storage_state=storage)
    twin.sees("From the first.")
    twin.ask(model.play({"text": "From the second.", "tokens": 100_000}), "From the second.")
    tab.reload()
    tab.sees("From the second.")
    tab.ask(model.play("Never."), "Today's budget for visitors is used up")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's mapped files")
def test_chatting_loads_no_pandas_into_the_server(model, own_app, visit):
    app = own_app(**model.environment)
    visit(app.url).ask(model.play({"calls": [call("lookup")]}, "Hello."), "Hello.")
    assert not [region.path for region in app.process.memory_maps() if "/pandas/" in region.path]
