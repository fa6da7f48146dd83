"""Why a model request failed, in one sentence that names the cause and what to do."""

import re
from typing import Literal

Cause = Literal["passing", "too long", "no images", "lasting"]

NO_CREDIT = r"credit balance|insufficient[_ ](quota|credits?|balance)|billing_error|usage limits?\b"
TOO_LONG = r"too long|context[_ ](length|size|window)|too_large|exceeds the maximum number of tokens"
NO_IMAGES = r"(image|vision|multimodal).*(not supported|unsupported)|not (support|a) .*(image|vision|multimodal)"
BAD_KEY = r"authentication_error|invalid[_ ]api[_ ]key|api key not valid|valid api key|security token"


class Fault(Exception):
    """A model request failed. The loop tries again, or sends less, unless the cause is lasting."""

    def __init__(self, text: str, cause: Cause = "lasting", retry_after: float | None = None) -> None:
        super().__init__(text)
        self.cause, self.retry_after = cause, retry_after


def diagnose(provider: str, status: int | None, body: object, retry_after: float | None = None) -> Fault:
    """Errors inside a stream come with status 200 or none, so the body counts for more than the status."""

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, str(body)[:2000], re.IGNORECASE))

    detail = _detail(body)
    if status == 402 or says(NO_CREDIT):
        return Fault(f"Your {provider} account is out of credit: add some, or pick another provider.")
    if status == 401 or says(BAD_KEY):
        return Fault(f"{provider} did not accept the API key: check it, or paste another in the sidebar.")
    if status == 403:
        return Fault(f"{provider} does not let this key use the model ({detail}): check the key or pick another model.")
    if status == 413 or says("request too large"):  # Groq and OpenAI call it a rate limit, but waiting never helps
        return too_long()
    if status == 429 or says(r"rate_limit|throttling"):
        return Fault(f"{provider}'s rate limit was reached: wait a minute, then retry.", "passing", retry_after)
    if says(TOO_LONG):
        return too_long()
    if says(NO_IMAGES):
        return Fault("This model does not take images: pick another model.", "no images")
    if status == 404:
        return Fault(f"{provider} does not know this model or address ({detail}): check them in the sidebar.")
    if says("tool_use_failed"):
        return Fault(f"{provider} rejected a tool call that the model wrote ({detail}): retry.", "passing")
    if status in (503, 529) or says("overloaded"):
        return Fault(f"{provider} is overloaded: retry in a moment, or pick another model.", "passing", retry_after)
    if (status and 300 <= status < 500 and status not in (408, 409)) or says("invalid_request"):
        return Fault(f"{provider} rejected the request ({detail}): change the model or its settings, then retry.")
    return Fault(f"{provider}'s server failed ({detail}): retry in a moment.", "passing", retry_after)


def too_long() -> Fault:
    return Fault(
        "This turn does not fit in the model's context window: switch some tools off, send less, "
        "or pick a model with a larger window.",
        "too long",
    )


def dropped(provider: str) -> Fault:
    return Fault(f"The connection to {provider} dropped before the reply was finished: retry to go on.", "passing")


def _detail(body: object) -> str:
    while isinstance(body, dict | list) and body:
        body = body[0] if isinstance(body, list) else body.get("error") or body.get("message") or str(body)
    return " ".join(str(body or "no reason given").split())[:300].rstrip(".")
