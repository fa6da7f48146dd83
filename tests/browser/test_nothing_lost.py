"""Versions, the queue, the box, two tabs, restarts and a failing store, as a person meets them."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.scripted.model import call, until


def restart(app, own_app, tab, **settings):
    app.process.kill()
    until(lambda: not tab.screen()["live"])
    return own_app(urlsplit(app.url).port, **settings)


def test_versions_can_be_stepped_through_and_only_json_holds_them_all(model, tab):
    tab.ask(f"My secret {model.play('First answer.')}", "First answer.")
    tab.click("Edit my message")
    tab.dialog.get_by_label("Your message").fill(f"Harmless {model.play('Second answer.')}")
    tab.click("Send again")
    tab.sees("2/2")
    expect(tab.locator(".v-chats")).to_contain_text("Harmless")
    tab.click("Export")
    expect(tab.dialog).to_contain_text("including messages that you edited away")
    assert [b"secret" in tab.download(name) for name in ("Web page", "Markdown", "JSON")] == [False, False, True]
    tab.keyboard.press("Escape")
    tab.click("Previous version")
    tab.sees("First answer.")
    expect(tab.main).not_to_contain_text("Second answer.")


def test_a_second_tab_keeps_up_and_a_stale_retry_replaces_nothing(model, app, visit, relay):
    line = relay(app.url)
    slow = visit(line.url)
    slow.type("API key", "a-key")
    slow.ask(first := model.play("First answer."), "First answer.")
    secret = [{"name": "vitrinaSecret", "value": slow.evaluate("localStorage.vitrinaSecret")}]
    url = relay(app.url).url
    storage = {"cookies": [], "origins": [{"origin": url, "localStorage": secret}]}
    quick = visit(f"{url}/?{urlsplit(slow.url).query}", storage_state=storage)
    quick.type("API key", "a-key")
    with line.frozen():
        quick.ask(model.play("Second answer."), "Second answer.")
        slow.click("Retry")
    slow.sees("Second answer.")
    quick.toggle("get_weather")
    expect(slow.sidebar.get_by_role("switch", name="get_weather")).not_to_be_checked()
    assert len(model.seen(first)) == 1 and slow.screen()["versions"] == []


def test_a_queued_message_waits_after_stop_and_can_be_taken_back_with_its_file(model, tab):
    tab.send(model.play({"wait": 60}))
    tab.sees("Working")
    tab.attach("notes.txt", b"Words")
    tab.send(play := model.play("Read."))
    tab.sees("Queued until this turn ends")
    tab.click("Stop")
    tab.sees("Not sent")
    tab.box.fill("Half typed")
    tab.click("Take back")
    expect(tab.box).to_have_value(f"{play}\n\nHalf typed")
    tab.sees("Goes with your next message")
    assert model.seen(play) == []
    tab.box.press("Enter")
    tab.sees("Read.")
    assert "Attached: notes.txt" in model.seen(play)[0]["raw"]


def test_a_half_typed_message_survives_a_page_switch_and_a_reload(model, tab):
    tab.attach("notes.txt", b"Words")
    tab.box.fill("Half typed")
    tab.go("Tools")
    expect(tab.box).to_be_hidden()
    tab.go("Chat")
    expect(tab.get_by_test_id("stFileChipName")).to_have_text("notes.txt")
    tab.set_viewport_size({"width": 375, "height": 667})
    tab.reload()
    expect(tab.box).to_have_value("Half typed")
    expect(tab.main.get_by_text("Attach them again")).to_be_in_viewport()


def test_a_stray_click_keeps_an_edit(model, tab):
    tab.ask(model.play("Hello."), "Hello.")
    tab.click("Edit my message")
    tab.dialog.get_by_label("Your message").fill("Carefully reworded")
    tab.mouse.click(20, 700)
    tab.settle()
    expect(tab.dialog.get_by_label("Your message")).to_have_value("Carefully reworded")
    tab.keyboard.press("Escape")
    expect(tab.dialog).to_have_count(0)


def test_the_list_of_chats_stays_where_it_was_scrolled(model, tab):
    for number in range(7):
        tab.send(f"Chat {number} {model.play(f'Answer {number}.')}")
        tab.sees(f"Answer {number}.")
        tab.click("New chat")
        tab.sees("Watch an AI agent work")
    tab.locator('[data-action="open"]').last.click()
    tab.sees("Answer 0.")
    tab.settle()
    expect(tab.locator(".v-open")).to_be_in_viewport()


@pytest.mark.parametrize("mode", ["private", "public"])
def test_after_a_restart_the_queue_and_the_key_are_there_and_the_first_message_is_sent(model, own_app, visit, mode):
    settings = model.environment | {"VITRINA_MODE": mode}
    app = own_app(**settings)
    tab = visit(app.url)
    tab.pick("Provider", "OpenAI")
    tab.settle()
    tab.type("API key", "my-own-key")
    tab.send(model.play({"wait": 60}))
    tab.sees("Working")
    tab.send(queued := model.play("From the queue."))
    tab.sees("Queued")
    restart(app, own_app, tab, **settings)
    tab.send(play := model.play({"status": [401]}))
    tab.sees("did not accept")
    assert model.seen(play)[0]["headers"]["Authorization"] == "Bearer my-own-key" and model.seen(queued) == []
    tab.click("Send now")
    tab.sees("From the queue.")


def test_the_first_click_after_a_restart_counts_and_a_lost_upload_is_named(model, own_app, visit):
    app = own_app(**model.environment)
    tab = visit(app.url)
    tab.send(model.play({"calls": [call("change", key="once")]}, "Finished."))
    expect(tab.button("Allow")).to_be_visible()
    tab.attach("notes.txt", b"Words")
    tab.settle()
    app = restart(app, own_app, tab, **model.environment)
    tab.sees("Attach them again")
    expect(tab.get_by_test_id("stFileChip")).to_have_count(0)
    tab.click("Allow")
    tab.sees("Finished.")
    assert app.ran == ["once"]


def test_a_message_that_a_dying_connection_swallows_comes_back_into_the_box(model, own_app, visit, relay):
    line = relay(own_app(VITRINA_MODE="private", **model.environment).url)
    tab = visit(line.url)
    tab.settle()
    with line.frozen():
        tab.send(play := model.play("Arrived."))
        expect(tab.box).to_have_value("")
        with line.cut():
            until(lambda: not tab.screen()["live"])
    expect(tab.box).to_have_value(play)
    assert model.seen(play) == []


def test_the_controls_come_before_the_stream_on_a_slow_computer(model, tab):
    tab.send(model.play({"text": "A line of an answer.\n\n" * 3000, "rate": 150}))
    tab.sees("A line")
    tab.context.new_cdp_session(tab.page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    tab.reload()
    expect(tab.sidebar.get_by_role("switch", name="get_weather")).to_be_attached()
    expect(tab.box).to_be_visible()
    tab.click("Stop")
    tab.sees("You stopped this turn")


def test_a_locked_store_says_so_until_it_has_caught_up(model, app, tab):
    tab.ask(model.play("One."), "One.")
    with closing(sqlite3.connect(app.folder / "home" / "vitrina.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        tab.ask(model.play("Two."), "Two.")
        tab.sees("not being saved: the database is locked")
        other.execute("COMMIT")
        expect(tab.main).not_to_contain_text("not being saved")
        assert other.execute("SELECT count(*) FROM entries WHERE folded_text = 'two.'").fetchone() == (1,)


def test_a_suspended_postgresql_blocks_no_page(model, own_app, visit, relay, postgres):
    line = relay(postgres)
    app = own_app(VITRINA_MODE="public", VITRINA_DATABASE_URL=line.url, **model.environment)
    visit(app.url).settle()
    with line.frozen():
        tab = visit(app.url)
        tab.click("Mistake tour")
        tab.sees("Anna Puig has missed the most")
        tab.sees("not being saved: the database is not answering")
        expect(tab.sidebar).to_contain_text("cannot be listed right now")
    expect(tab.locator("body")).not_to_contain_text("not answering")


def test_a_chat_that_another_tab_deletes_takes_no_message(model, app, tab):
    tab.ask(model.play("Hello."), "Hello.")
    other = tab.beside()
    other.click("Export")
    other.click("Delete…")
    other.click("Delete this chat and its files")
    tab.sees("That chat has been deleted")


def test_a_message_that_the_timer_also_carries_is_sent_once_with_its_file(model, tab):
    tab.attach("notes.txt", b"Words")
    tab.box.fill(play := model.play("Read."))
    tab.settle()
    tab.evaluate("""() => {  // hold back the request for the message until the timer has fired
        const later = setTimeout;
        addEventListener("keydown", () => {
            window.setTimeout = (act, delay) => later(act, delay || 2000);
            later(() => { window.setTimeout = later; });
        }, { capture: true, once: true });
    }""")
    tab.box.press("Enter")
    tab.sees("Read.")
    tab.wait_for_timeout(1000)
    assert len(model.seen(play)) == 1 and "Attached: notes.txt" in model.seen(play)[0]["raw"]
