"""Working out why a model request failed, and whether trying again can help."""

import re

from vitrina.agent.errors import Cause, Fault
from vitrina.agent.problems import problem

NO_CREDIT = r"credit balance|insufficient[_ ](quota|credits?|balance)|billing_error|usage limits?\b"
TOO_LONG = r"too long|context[_ ](length|size|window)|too_large|exceeds the maximum number of tokens"
NO_IMAGES = r"(image|vision|multimodal).*(not supported|unsupported)|not (support|a) .*(image|vision|multimodal)"
BAD_KEY = r"authentication_error|invalid[_ ]api[_ ]key|api key not valid|valid api key|security token"


def diagnose(provider: str, status: int | None, body: object, retry_after: float | None = None) -> Fault:
    """Errors inside a stream come with status 200 or none, so the body counts for more than the status."""

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, str(body)[:2000], re.IGNORECASE))

    def fault(code: str, cause: Cause = "permanent") -> Fault:
        return Fault(problem(code, provider=provider, detail=_detail(body)), cause, retry_after)

    if status == 402 or says(NO_CREDIT):
        return fault("no credit")
    if status == 401 or says(BAD_KEY):
        return fault("bad key")
    if status == 403:
        return fault("forbidden")
    if status == 413 or says("request too large"):  # Groq and OpenAI call it a rate limit, but waiting never helps
        return too_long()
    if status == 429 or says(r"rate_limit|throttling"):
        return fault("rate limit", "temporary")
    if says(TOO_LONG):
        return too_long()
    if says(NO_IMAGES):
        return fault("no images", "no images")
    if status == 404:
        return fault("unknown model")
    if says("tool_use_failed"):
        return fault("bad call", "temporary")
    if status in (503, 529) or says("overloaded"):
        return fault("overloaded", "temporary")
    if (status and 300 <= status < 500 and status not in (408, 409)) or says("invalid_request"):
        return fault("rejected")
    return fault("server failed", "temporary")


def too_long() -> Fault:
    return Fault(problem("too long"), "too long")


def dropped(provider: str) -> Fault:
    return Fault(problem("dropped", provider=provider), "temporary")


def _detail(body: object) -> str:
    while isinstance(body, dict | list) and body:
        body = body[0] if isinstance(body, list) else body.get("error") or body.get("message") or str(body)
    return " ".join(str(body or "no reason given").split())[:300].rstrip(".")
