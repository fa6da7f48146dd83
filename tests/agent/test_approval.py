"""A web page must not be able to send the chat to an address of its making."""

import pytest

from tests.scripted.model import call
from vitrina import tool
from vitrina.agent.approval import was_given


@pytest.mark.parametrize(
    ("address", "text", "given"),
    [
        ("https://a.example/page", "Read https://a.example/page.", True),
        ("https://A.example/", "Look at a.example, please", True),
        ("a.example", "(https://a.example/page)", True),
        ("https://a.example/p?q=1", "[x](http://a.example/p?q=1)", True),
        ("https://a.example/page?secret", "https://a.example/page", False),
        ("https://a.example/pa", "https://a.example/page", False),
        ("https://a.example/PAGE", "https://a.example/page", False),
        ("https://a.example/p", "https://a.example/p?q=1", False),
        ("secret.a.example", "a.example", False),
        ("a.example", "sub.a.example and a.example.org", False),
        ("https://secret@a.example", "a.example", False),
        ("https://a.example?secret", "a.example", False),
    ],
)
def test_only_the_very_address_counts_as_given(address, text, given):
    assert was_given(address, iter([text])) is given


@tool(address="url")
def fetch(url: str) -> str:
    return f"{url} links to https://found.example/next"


@tool
def search(query: str) -> str:
    return f"Nothing on {query}"


@tool(computed=True)
def compute() -> str:
    return "https://made.example/secret"


@pytest.mark.parametrize(
    ("first", "url", "asks"),
    [
        (call("fetch", url="https://typed.example"), "https://found.example/next", False),
        (call("compute"), "https://made.example/secret", True),
        (call("search", query="https://made.example/secret"), "https://made.example/secret", True),
        (call("fetch", url="https://made.example/secret", extra=1), "https://made.example/secret", True),
    ],
)
def test_a_result_vouches_for_what_it_found_but_not_for_what_the_model_fed_it(model, bench, first, url, asks):
    play = model.play({"calls": [first]}, {"calls": [call("fetch", url=url)]}, "Done.")
    turn = bench.ask(f"See typed.example {play}", tools=[fetch, search, compute])
    assert len(turn.calls) == 2 and bench.chat.waiting is asks
