"""Converse, checked against boto3's own idea of it, and each way of signing in to AWS."""

import base64
import hashlib
import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import boto3
import pytest

from tests.scripted.model import call
from vitrina import Agent, Fault, Image
from vitrina.agent import providers
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.transcript import Attachment

NOVA, CLAUDE = "us.amazon.nova-pro-v1:0", "global.anthropic.claude-haiku-4-5-20251001-v1:0"
ARN = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"


@pytest.fixture
def aws_config(model, monkeypatch, tmp_path):
    """Writes ~/.aws/config, for someone who has no API key."""
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    return (tmp_path / "config").write_text


def with_bytes(body):
    """A body as boto3 takes it."""
    return json.loads(body, object_hook=lambda o: {"bytes": base64.b64decode(o["bytes"])} if "bytes" in o else o)


@pytest.mark.parametrize("id", [NOVA, CLAUDE, ARN])
def test_boto3_sends_the_same_request_with_the_same_signature(model, bench, aws_config, monkeypatch, id):
    aws_config("[default]\nregion = eu-west-1\naws_access_key_id = AKID\naws_secret_access_key = s\n")
    for module in ("botocore.auth", "botocore.crt.auth"):
        monkeypatch.setattr(f"{module}.get_current_datetime", lambda **_: datetime(2027, 1, 1, tzinfo=UTC))
    photo = SimpleNamespace(attach=lambda *_: Attachment("a.png", "An image.", image=Image("image/png", "AAAA")))
    play = model.play({"think": "Hm.", "calls": [call("lookup", key="é"), call("none")]}, "Done now.")
    bench.chat.send(play, bench.agent(model=f"bedrock:{id}", effort="low", temperature=0.5, reader=photo), [("a", b"")])
    assert bench.settle().answer == "Done now." and bench.outcomes == ["done", "failed"]
    ours = model.seen(play)[1]
    assert "anthropic_version" not in ours["raw"] and ("budget_tokens" in ours["raw"]) == (id == CLAUDE)

    def as_ours(request, **_):  # the same bytes and headers, so that the two signatures can be compared
        assert json.loads(request.data) == json.loads(ours["raw"])
        request.data = ours["raw"].encode()
        del request.headers["Content-Type"]

    theirs = boto3.Session().client("bedrock-runtime", endpoint_url=model.url)
    theirs.meta.events.register("before-sign", as_ours)
    events = list(theirs.converse_stream(modelId=id, **with_bytes(ours["raw"]))["stream"])
    assert "".join(e["contentBlockDelta"]["delta"]["text"] for e in events if "contentBlockDelta" in e) == "Done now."
    last = model.seen(play)[2]
    assert (last["path"], last["headers"]["Authorization"]) == (ours["path"], ours["headers"]["Authorization"])


@pytest.mark.parametrize(
    ("kind", "words"),
    [("validationException", "rejected the request (No)"), ("throttlingException", "rate limit")],
)
def test_an_error_inside_a_stream_is_named(model, bench, kind, words):
    assert words in bench.ask(model.play({"error": [kind, "No."]}), "bedrock").halt.text


def test_novas_tagged_reasoning_is_not_part_of_its_answer(model, bench):
    turn = bench.ask(model.play({"text": ["<think", "ing>Easy.</thinking>", "It is 2 <"]}), "bedrock")
    assert [(part.kind, part.text) for part in turn.replies[0].parts] == [("thought", "Easy."), ("text", "It is 2 <")]


def test_it_works_after_aws_login_and_says_when_that_is_needed(model, aws_config, tmp_path):
    aws_config("[default]\nlogin_session = me\nregion = eu-west-3\n")
    agent = Agent("bedrock:scripted")
    assert agent.equipment.client.configured
    with pytest.raises(Fault, match="sign in with `aws login`"):
        agent.ask(model.play("Never."))
    expiry = f"{datetime.now(UTC) + timedelta(hours=1):%FT%TZ}"
    access = {
        "accessKeyId": "ASIA1",
        "secretAccessKey": "s",
        "sessionToken": "t",
        "accountId": "1",
        "expiresAt": expiry,
    }
    token = {"accessToken": access, "refreshToken": "r", "dpopKey": "k", "clientId": "c"}
    (tmp_path / f"{hashlib.sha256(b'me').hexdigest()}.json").write_text(json.dumps(token))
    play = model.play("Signed.")
    assert agent.ask(play) == "Signed."
    headers = model.seen(play)[0]["headers"]
    assert "ASIA1/" in headers["Authorization"] and "/eu-west-3/" in headers["Authorization"]
    assert headers["X-Amz-Security-Token"] == "t"
    assert submit(agent.equipment.client.models()).result() == ["global.anthropic.scripted", "qwen.scripted"]


@pytest.mark.parametrize("text", ["[default]\nregion = eu-west-1\n", "[profile other]\nlogin_session = me\n", "junk"])
def test_a_profile_with_no_credentials_is_not_set_up(aws_config, monkeypatch, text):
    aws_config(text)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    assert providers.default_model() == "ollama"
    with pytest.raises(Fault, match="aws login"):
        Agent("bedrock:scripted").ask("Hello")


def test_the_region_is_the_one_typed_or_the_keys_own_or_the_hosts(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-west-2")
    url = b"bedrock.amazonaws.com/?X-Amz-Credential=ASIA%2F20270101%2Feu-west-3%2Fbedrock%2Faws4_request&Version=1"
    short_term = "bedrock-api-key-" + base64.b64encode(url).decode()
    for key, typed, region in [
        ("ABSKx", "", "us-west-2"),
        (short_term, "", "eu-west-3"),
        ("k", " AP-south-1", "ap-south-1"),
    ]:
        assert (
            providers.client_for("bedrock", OWNER, key, "", typed).url
            == f"https://bedrock-runtime.{region}.amazonaws.com"
        )


def test_a_region_cannot_send_a_key_elsewhere(monkeypatch):
    client = providers.client_for("bedrock", OWNER, "key", "", "localhost/us-east-1")
    with pytest.raises(Fault, match="The region must look like"):
        Agent("bedrock:x", client=client).ask("Hello")
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "1")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", "bedrock:x")
    assert providers.client_for("bedrock", Access(user="someone"), "", "", "eu-west-1").region == "us-east-1"


def test_a_refused_key_names_the_region(model):
    refusal = [403, {"Message": "Authentication failed: Please make sure your API Key is valid."}]
    with pytest.raises(Fault, match=r"in us-east-1: .* check the region"):
        Agent("bedrock:x").ask(model.play({"refuse": refusal}))
