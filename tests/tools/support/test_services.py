import pytest

from tests.tools.web_stubs import Reply, Server, hang_up
from vitrina import ToolError
from vitrina.tools.support import services
from vitrina.tools.support.services import get_json, number


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Reply({"error": True}, 429), "Rate limited by Acme"),
        (Reply({"status": 503}, 503), "Acme failed with HTTP status 503"),
        ("<html>Sign in to the hotel's network</html>", "cannot be read"),
        (b"", "cannot be read"),
        ([], "cannot be read"),
        (hang_up, "Acme could not be reached"),
    ],
)
def test_a_failure_names_the_service_and_the_cause(answer, message):
    with Server(answer) as server, pytest.raises(ToolError, match=message):
        get_json("Acme", server.url, {})


def test_a_silent_service_times_out(monkeypatch):
    monkeypatch.setattr(services, "TIMEOUT", 0.05)
    with Server(lambda _: server.closing.wait() and b"") as server, pytest.raises(ToolError, match="did not answer"):
        get_json("Acme", server.url, {})


def test_the_operators_contact_is_sent_only_when_set(monkeypatch):
    with Server({"ok": 1}) as server:
        get_json("Acme", server.url, {})
        monkeypatch.setenv("VITRINA_CONTACT", "ana@example.org")
        get_json("Acme", server.url, {})
    assert [r.headers["User-Agent"] for r in server.requests] == ["Vitrina/0.1", "Vitrina/0.1 (ana@example.org)"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0.00"),
        (100, "100.00"),
        (3.053, "3.053"),
        (118.69000244, "118.69"),
        (-0.5, "-0.50"),
        (3.8e-8, "0.000000038"),
    ],
)
def test_numbers_keep_their_digits_without_noise_or_exponents(value, text):
    assert number(value) == text
