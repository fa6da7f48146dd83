"""Clicks, reloads and odd text while answers stream."""

import asyncio
import re
import socket
import threading

import pytest
from playwright.sync_api import expect

from tests.scripted.model import call, until

AWKWARD = (
    "It closed at $114.22. Pay 10$ now, 20$ later -> a <= b -- c :smile: :red[x] :material/home: 10:30 <b>hi</b> $x"
)


def words(count, rate=40):
    return {"text": " ".join(f"w{n}" for n in range(count)) + " END", "rate": rate}


def test_a_question_shows_its_calls_results_reasoning_and_answer(model, tab):
    calls = [call("run_python", code="6 * 7"), call("lookup", key="Madrid")]
    tab.ask(
        model.play({"think": "Two things.", "calls": calls}, "- **42**\n- [a link](https://example.com/x)"), "a link"
    )
    for text in ("Two things.", "run_python", "6 * 7", "42", "value of Madrid"):
        tab.sees(text)
    expect(tab.states).to_have_text([re.compile(r"Done · \d")] * 2)
    expect(tab.main.get_by_role("link", name="a link")).to_have_attribute("href", "https://example.com/x")
    expect(tab.main.locator("li strong")).to_have_text("42")


def test_changing_settings_or_page_mid_answer_does_not_touch_it(model, tab):
    may_reply = threading.Event()

    async def held_reply(body):
        await asyncio.to_thread(may_reply.wait, 60)
        return {"calls": [call("lookup", key="a")]}

    play = model.play(held_reply, words(80))
    tab.send(play)
    tab.toggle("draw")
    tab.pick("Model", "scripted-2")
    tab.sees("keeps the set-up that it began with")
    expect(tab.sidebar.get_by_role("combobox", name="Model")).to_have_value("scripted-2")
    tab.go("Tools")
    tab.sees("What the model is told")
    may_reply.set()
    tab.go("Chat")
    tab.sees("w79 END")
    tab.sees("value of a")
    assert tab.main.inner_text().count("w79") == 1
    assert [(body["model"], "'draw'" in str(body["tools"])) for body in model.bodies(play)] == [("scripted", True)] * 2
    tab.ask(after := model.play("Next."), "Next.")
    assert [(body["model"], "'draw'" in str(body["tools"])) for body in model.bodies(after)] == [("scripted-2", False)]


def test_clicks_while_a_tool_runs_repeat_nothing(model, app, tab):
    tab.send(play := model.play({"calls": [call("lookup", key="a", held=True)]}, "Finished."))
    expect(tab.states).to_have_text("Running")
    for _ in range(5):
        tab.toggle("get_weather")
    tab.sees("keeps the set-up that it began with")
    app.release("a")
    tab.sees("Finished.")
    assert len(model.seen(play)) == 2 and app.ran == ["a"]


def test_a_second_message_is_visibly_queued(model, tab):
    tab.send(model.play(words(100)))
    tab.sees("w1 ")
    tab.send(model.play("Second answer."))
    tab.sees("Queued until this turn ends")
    tab.sees("Second answer.")
    tab.sees("w99 END")


@pytest.mark.parametrize("again", ["ask", "retry"])
def test_a_slow_answer_leaves_no_twin_and_runs_no_tool_again(model, app, tab, again):
    tab.ask(model.play({"calls": [call("draw"), call("lookup", key="a")]}, "First answer."), "First answer.")
    if again == "retry":
        tab.ask(slow := model.play({"calls": [call("lookup", key="b")]}, "Old answer."), "Old answer.")
        model.plays[slow.removeprefix("play-")]["steps"] = [{"text": "Slow.", "wait": 60}]
        tab.click("Retry")
    else:
        tab.send(model.play({"text": "Slow.", "wait": 60}))
    tab.sees("Working…")
    expect(tab.main.locator('[data-stale="true"]:visible')).to_have_count(0)
    assert tab.main.inner_text().count("First answer.") == 1 and "Old answer." not in tab.main.inner_text()
    expect(tab.states).to_have_count(2)
    expect(tab.get_by_test_id("stEChartsChart")).to_be_visible()
    expect(tab.button("Edit my message")).to_have_count(0)
    assert sorted(app.ran) == (["a", "b", "draw"] if again == "retry" else ["a", "draw"])
    tab.click("Stop")


def test_three_calls_show_at_once_in_order_each_with_its_own_state(model, app, tab):
    tab.send(model.play({"calls": [call("lookup", key=key, held=True) for key in "abc"]}, "Finished."))
    expect(tab.states).to_have_text(["Running"] * 3)
    done = re.compile("Done")
    for key, states in {"b": ["Running", done, "Running"], "c": ["Running", done, done], "a": [done] * 3}.items():
        app.release(key)
        expect(tab.states).to_have_text(states)
    expect(tab.locator(".v-result")).to_have_text([f"value of {key}" for key in "abc"])


def test_a_card_is_there_while_its_arguments_are_being_written(model, tab):
    tab.send(model.play({"calls": [call("lookup", key="x" * 2000)], "rate": 20}))
    expect(tab.states).to_have_text("Writing")
    tab.click("Stop")
    expect(tab.states).to_have_text("Stopped")


def test_ordinary_text_is_shown_as_written_everywhere(model, tab):
    answer = f"{AWKWARD}\n\n`$HOME`\n\n```sh\necho $HOME\n```\n\nEND"
    chunks = [answer[at : at + 3] for at in range(0, len(answer), 3)]
    play = model.play({"calls": [call("lookup", key=AWKWARD)]}, {"text": chunks, "rate": 100})
    tab.ask(f"{AWKWARD} **{play}**", "END")
    expect(tab.locator(".v-question")).to_have_text(f"{AWKWARD} **{play}**")
    expect(tab.locator(".v-result")).to_have_text(f"value of {AWKWARD}")
    expect(tab.locator(".v-prose p").first).to_have_text(AWKWARD)
    expect(tab.locator(".v-prose code")).to_have_text(["$HOME", "echo $HOME"])
    expect(tab.locator(".v-chats")).to_contain_text(AWKWARD[:70])
    tab.footers.get_by_role("button", name="Copy").click()
    assert tab.evaluate("navigator.clipboard.readText()") == answer


def test_no_image_or_html_from_a_model_or_a_tool_loads(model, tab):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        address = f"http://127.0.0.1:{trap.getsockname()[1]}/x?q=secret"
        text = f'![]({address}) <img src="{address}"> [x](javascript:alert(1))'
        tab.ask(
            f"{text} {model.play({'calls': [call('lookup', key=text), call('draw', label=text)]}, text + ' END')}",
            "END",
        )
        tab.get_by_test_id("stEChartsChart").hover(position={"x": 200, "y": 150})
        tab.wait_for_timeout(500)
        expect(tab.locator(".v-prose")).to_contain_text(f"[image] {address}")
        assert tab.locator('img[src*="secret"], a[href^="javascript"]').count() == 0
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def test_a_huge_paste_is_folded_and_a_long_stream_arrives_whole(model, tab):
    text = "\n\n".join(" ".join(f"w{row}x{n}" for n in range(20)) for row in range(100))
    tab.ask(model.play({"text": text + " END", "rate": 1000}) + "\nline of pasted text" * 8000, "w99x19 END")
    tab.sees("Show all 160,013 characters")
    assert len(tab.locator(".v-question").inner_text()) < 2000
    assert " ".join(tab.locator(".v-prose").all_inner_texts()).split() == [*text.split(), "END"]


def test_a_message_past_the_limit_is_refused_and_stays_in_the_box(tab):
    tab.send("x" * 200_001)
    tab.sees("A message can hold 200,000 characters")
    assert len(tab.box.input_value()) == 200_001


@pytest.mark.parametrize("size", [(1280, 720), (390, 700)])
def test_the_welcome_starts_at_the_top_and_an_answer_is_followed(model, app, visit, size):
    tab = visit(app.url, viewport={"width": size[0], "height": size[1]})
    tab.settle()
    expect(tab.get_by_role("heading", level=1)).to_be_in_viewport(ratio=1)
    tab.ask(model.play({"text": "A paragraph.\n\n" * 80 + "END", "rate": 100}), "END")
    expect(tab.main.get_by_text("END")).to_be_in_viewport()
    assert tab.get_by_test_id("stMain").evaluate("page => page.scrollWidth <= page.clientWidth")


def test_scrolling_up_stops_the_following(model, tab):
    tab.send(model.play({"text": "A paragraph.\n\n" * 60 + "MIDDLE\n\n" + "More.\n\n" * 100 + "END", "rate": 60}))
    tab.sees("MIDDLE")
    tab.mouse.move(700, 300)
    tab.mouse.wheel(0, -9000)
    tab.sees("END")
    expect(tab.main.get_by_text("END")).not_to_be_in_viewport()


def test_a_reload_or_a_second_tab_returns_to_the_chat_even_mid_answer(model, tab, visit):
    for number in range(3):
        tab.ask(model.play(f"Answer {number}."), f"Answer {number}.")
    tab.reload()
    expect(tab.footers).to_have_count(3)
    tab.send(play := model.play(words(200)))
    tab.sees("w5 ")
    tab.reload()
    for each in (tab, visit(tab.url)):
        each.sees("Answer 0.")
        each.sees("w199 END")
    assert len(model.seen(play)) == 1


def test_chats_can_be_searched_renamed_reopened_and_deleted(model, tab):
    tab.ask(f"First {model.play('About Cádiz.')}", "About Cádiz.")
    tab.click("New chat")
    tab.sees("Watch an AI agent work")
    assert "chat=" not in tab.url
    tab.ask(f"Second {model.play('About Oslo.')}", "About Oslo.")
    rows = tab.locator(".v-chats div")
    tab.type("Search chats", "cadiz")
    expect(rows).to_have_text([re.compile("First")])
    rows.get_by_role("button").first.click()
    tab.sees("About Cádiz.")
    tab.type("Search chats", "")
    rows.last.get_by_role("button").last.click()
    tab.dialog.get_by_label("Title").fill("Renamed")
    tab.click("Rename")
    expect(rows.last).to_contain_text("Renamed")
    address = tab.url
    rows.last.get_by_role("button").last.click()
    tab.click("Delete…")
    tab.click("Delete this chat and its files")
    expect(rows).to_have_text([re.compile("Second")])
    tab.goto(address)
    tab.sees("That chat is not here")


def test_a_written_file_shows_its_diff_and_can_be_downloaded(model, tab):
    tab.send(model.play({"calls": [call("write_file", path="notes.md", content="año </style> -->\n")]}, "Finished."))
    tab.sees("+año")
    tab.click("Allow")
    assert tab.download("Download notes.md").decode() == "año </style> -->\n"


def test_a_lost_connection_to_the_app_returns_to_the_answer(model, app, visit):
    tab, sockets = visit(app.url), []
    tab.route_web_socket("**/stream", lambda socket: sockets.append((socket, socket.connect_to_server())))
    tab.reload()
    tab.send(model.play(words(150)))
    tab.sees("w5 ")
    for end in sockets[0]:
        end.close()
    tab.sees("w149 END")
    until(lambda: len(sockets) > 1)
