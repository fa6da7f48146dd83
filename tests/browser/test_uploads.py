"""Files on their way from the input box to the server, and those that are turned away."""

from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from tests.scripted.model import until
from vitrina.agent.hosting.limits import LOG_BYTES, VISITOR_FILE_BYTES


def choose(tab, folder, sizes):
    for name, size in sizes.items():
        with (folder / name).open("wb") as file:
            file.write(b"words\n")
            file.truncate(size)
    tab.locator("input[type=file]").set_input_files([folder / name for name in sizes])
    expect(tab.get_by_test_id("stFileChip")).to_have_count(len(sizes))


def test_the_owner_and_the_model_hear_of_a_file_over_the_limit_among_good_ones(model, tab, tmp_path):
    choose(tab, tmp_path, {"small.log": 6, "huge.log": 2 * LOG_BYTES, "huge.csv": 2 * LOG_BYTES})
    tab.ask(play := model.play("Answered."), "Answered.")
    expect(tab.states).to_have_text(["Attached", "Not read", "Not read"])
    assert tab.locator(".v-question").text_content() == play and tab.box.input_value() == ""
    for told in (tab.main.inner_text(), model.seen(play)[0]["raw"]):
        assert "huge.log was not attached. It is over the limit of 200 MB" in told
        assert "huge.csv was not attached. It is over the limit of 50 MB" in told


@pytest.mark.parametrize("touch", [False, True])
def test_a_visitor_who_sends_only_a_file_over_the_limit_is_told(app, visit, proxy, tmp_path, touch):
    visitor = visit(proxy(app.url), has_touch=touch, is_mobile=touch)
    visitor.settle()
    choose(visitor, tmp_path, {"big.log": 2 * VISITOR_FILE_BYTES})
    if touch:
        visitor.box.press("Enter")  # which may send the message, or only begin a new line
        visitor.settle()
        assert visitor.box.input_value().strip() == ""
    if visitor.get_by_test_id("stFileChip").count():
        visitor.get_by_test_id("stChatInputSubmitButton").click()
    visitor.sees("big.log was not attached. It is over the limit of 10 MB")
    expect(visitor.states).to_have_text(["Not read"])


def test_files_past_a_messages_total_hold_the_message_and_none_that_arrived_is_lost(model, app, visit, proxy, tmp_path):
    visitor = visit(proxy(app.url))
    visitor.type("API key", "their-own")
    choose(visitor, tmp_path, {f"{number}.log": VISITOR_FILE_BYTES for number in range(5)})
    expect(visitor.locator("[data-testid=stFileChip][aria-invalid]")).to_have_count(2)
    visitor.ask(play := model.play("Answered."), "can add up to 30 MB")
    expect(visitor.main.get_by_text("Goes with your next message")).to_have_count(3)
    expect(visitor.box).to_have_value(play)
    assert model.seen(play) == []
    visitor.box.press("Enter")
    visitor.sees("Answered.")
    expect(visitor.states).to_have_text(["Attached"] * 3)


def uploader(tab):
    """Upload a file as the page does, and return the address and headers for more of the same tab."""
    with tab.expect_request(lambda request: request.method == "PUT") as put:
        tab.attach("a.txt", b"words")
    headers = {name: value for name, value in put.value.all_headers().items() if name in ("cookie", "x-xsrftoken")}
    return put.value.url.rpartition("/")[0], headers


def test_a_visitors_oversized_upload_is_refused_before_it_has_been_read(app, visit, proxy):
    url = proxy(app.url)
    address, headers = uploader(visit(url))
    address, start = (
        address.replace(url, app.url),
        b'--x\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n',
    )
    headers["content-type"] = "multipart/form-data; boundary=x"

    def status(more_headers, body):
        """The body never ends, so only an early refusal gives an answer."""
        with closing(HTTPConnection(urlsplit(address).netloc, timeout=20)) as connection:
            connection.putrequest("PUT", urlsplit(address).path + "/another")
            for name, value in (headers | more_headers).items():
                connection.putheader(name, value)
            connection.endheaders(body)
            return connection.getresponse().status

    assert status({"content-length": str(2 * VISITOR_FILE_BYTES)}, start) == 413
    chunk = b"%x\r\n" % (2 * VISITOR_FILE_BYTES) + start + bytes(VISITOR_FILE_BYTES + 10_000)
    assert status({"transfer-encoding": "chunked"}, chunk) == 413
    assert status({"content-length": "500", "x-xsrftoken": "wrong"}, start) == 403


@pytest.mark.skipif(not psutil.LINUX, reason="it looks for files that have no name")
def test_an_upload_waits_on_disk_and_goes_with_its_chip_or_its_tab(model, own_app, visit, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    app = own_app(**model.environment, TMPDIR=str(folder), STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="5")

    def waiting():
        sizes = []
        for link in Path(f"/proc/{app.process.pid}/fd").iterdir():
            with suppress(OSError):
                sizes += [link.stat().st_size] if link.readlink().is_relative_to(folder) else []
        return sorted(sizes)

    tab = visit(app.url)
    choose(tab, tmp_path, {"a.log": 100_000, "b.log": 200_000})
    until(lambda: waiting() == [100_000, 200_000])
    tab.get_by_test_id("stFileChipDeleteBtn").first.get_by_role("button").click()
    until(lambda: len(waiting()) == 1)
    tab.close()
    until(lambda: not waiting())


@pytest.mark.parametrize("width", [390, 1280])
def test_the_arrow_sends_a_message_with_several_refused_files(app, visit, proxy, tmp_path, width):
    phone = {"has_touch": True, "is_mobile": True} if width < 500 else {}
    visitor = visit(proxy(app.url), viewport={"width": width, "height": 700}, **phone)
    visitor.settle()
    choose(visitor, tmp_path, {f'"{number}".txt': 6 for number in range(23)})
    expect(visitor.locator("[data-testid=stFileChip][aria-invalid]")).to_have_count(3)
    visitor.box.fill("x")
    visitor.get_by_test_id("stChatInputSubmitButton").click()
    expect(visitor.get_by_text("A message can have 20 files")).to_be_in_viewport(ratio=1)
    expect(visitor.box).to_have_value("x")
    assert "%22" not in visitor.main.inner_text()
    expect(visitor.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
