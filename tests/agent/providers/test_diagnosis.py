"""Each error gets its lasting cause, or the wait that the server asks for."""

import pytest

from tests.scripted.model import WIRES
from vitrina.agent.providers import sdks
from vitrina.agent.providers.diagnosis import diagnose


def google(quota, limit=20):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "45s"}]
    message = f"You exceeded your current quota, please check your plan and billing details. limit: {limit}, model: x"
    return [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}]


@pytest.mark.parametrize(
    ("status", "body", "code"),
    [
        (429, google("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "daily limit"),
        (429, google("GenerateContentInputTokensPerModelPerDay-FreeTier"), "daily limit"),
        (429, google("GenerateRequestsPerDayPerProjectPerModel-FreeTier", 0), "not in plan"),
        (429, "Rate limit reached on tokens per day (TPD). Please try again in 7m2s.", "daily limit"),
        (429, "Rate limit exceeded: free-models-per-day. Add 10 credits", "daily limit"),
        (429, {"type": "ThrottlingException", "message": "Too many tokens per day, please wait"}, "daily limit"),
        (429, {"code": "project_spend_limit_exceeded"}, "spend limit"),
        (400, "You have reached your specified API usage limits.", "spend limit"),
        (429, {"code": "credit_balance_exhausted"}, "no credit"),
        (None, {"code": 402, "message": "Top up"}, "no credit"),
        (400, "anthropic-workspace-id is required when authenticating with an identity-linked API key", "workspace"),
        (400, [{"error": {"message": "Please pass a valid API key", "status": "INVALID_ARGUMENT"}}], "bad key"),
        (404, "No endpoints found that support tool use.", "no tools"),
        (400, "`tool calling` is not supported with this model", "no tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "no tools"),
        (400, "Invocation of model ID x with on-demand throughput isn't supported.", "needs profile"),
        (404, "Your organization must be verified to use the model `x`.", "unverified"),
        (400, "User location is not supported for the API use.", "wrong country"),
    ],
)
def test_a_lasting_cause_is_named_and_not_retried(status, body, code):
    fault = diagnose("It", status, body)
    assert (fault.problem.code, fault.cause) == (code, "permanent")


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        (google("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"), {}, 45),
        ("Rate limit reached on tokens per minute (TPM). Please try again in 1m2.5s. Upgrade today.", {}, 62.5),
        ("Please try again in 250ms.", {}, 0.25),
        ("Please try again in 9s.", {"retry-after": "3"}, 3),
        ("Slow down.", {"retry-after": "Wed, 21 Oct 2026 07:28:00 GMT"}, None),
    ],
)
def test_the_wait_that_a_server_asks_for_is_read(body, headers, seconds):
    fault = diagnose("It", 429, body, headers)
    assert (fault.problem.code, fault.cause, fault.retry_after) == ("rate limit", "temporary", seconds)


def test_the_reason_behind_a_gateway_is_shown():
    body = {"message": "Provider returned error", "code": 400, "metadata": {"raw": "The schema is too deep"}}
    assert "(The schema is too deep)" in str(diagnose("It", 400, body))
    assert diagnose("It", 429, body).problem.servers_words == "The schema is too deep"


def test_json_in_place_of_a_stream_is_read_as_the_reply_or_the_error(model, bench):
    whole = {"choices": [{"message": {"content": "Whole."}}]}
    assert bench.ask(model.play({"refuse": [200, whole]}), "compatible").answer == "Whole."
    for wire in ("compatible", "openai"):
        failed = model.play({"refuse": [200, {"error": {"message": "Out of memory", "code": 502}}]})
        assert "(Out of memory)" in bench.ask(failed, wire).halt.text


@pytest.mark.parametrize("wire", WIRES)
def test_a_server_that_hangs_is_named_with_the_time_waited(model, bench, wire, monkeypatch):
    monkeypatch.setattr(sdks, "SILENT_SECONDS", 0.5)
    assert "sent nothing for 0.5 seconds" in bench.ask(model.play({"wait": 30}), wire).halt.text
