"""Working out why a model request failed, and whether trying again can help."""

import re
from contextlib import suppress

from vitrina.agent.errors import Cause, Fault, Refused
from vitrina.agent.problems import Problem, problem
from vitrina.agent.providers import sdks
from vitrina.agent.providers.base import Provider

NO_CREDIT = r"credit balance|insufficient[_ ](quota|credits?|balance)|billing_error|usage limits?\b"
TOO_LONG = r"too long|context[_ ](length|size|window)|too_large|exceeds the maximum number of tokens"
NO_IMAGES = r"(image|vision|multimodal).*(not supported|unsupported)|not (support|a) .*(image|vision|multimodal)"
BAD_KEY = r"authentication_error|invalid[_ ]api[_ ]key|api key not valid|valid api key|security token"


def explain(error: Exception, provider: Provider, accepted: bool) -> Fault | None:
    """The Fault for an SDK's exception, or None if it is a bug. `accepted` says that the reply had begun."""
    for cause in (error, error.__cause__):
        if isinstance(cause, Fault | Refused):
            return cause if isinstance(cause, Fault) else Fault(str(cause))
    if type(error).__module__.startswith("botocore"):
        return Fault(f"AWS refused or could not be reached ({error}): check your credentials and region.")
    if sdks.is_connection_error(provider.sdk, error):
        unreachable = problem("unreachable", provider=provider.label, advice=provider.if_unreachable)
        return dropped(provider.label) if accepted else Fault(unreachable, "temporary")
    if isinstance(error, sdks.load(provider.sdk).APIError):
        retry_after = None
        with suppress(AttributeError, KeyError, ValueError):
            retry_after = float(error.response.headers["retry-after"])
        return diagnose(provider.label, getattr(error, "status_code", None), error.body or str(error), retry_after)
    if isinstance(error, ValueError):
        if "Bad response code" in str(error):  # an error inside an AWS stream
            return diagnose(provider.label, None, str(error))
        return Fault(problem("unreadable", provider=provider.label))  # JSON that does not parse
    return None


def without_key(fault: Fault, key: str) -> Fault:
    """Some servers quote the key in their errors. A very short one would match ordinary words, and is left."""
    if len(key) < 8:
        return fault
    values = {name: value.replace(key, "[key]") for name, value in fault.problem.values.items()}
    return Fault(Problem(fault.problem.code, values), fault.cause, fault.retry_after)


def diagnose(provider: str, status: int | None, body: object, retry_after: float | None = None) -> Fault:
    """The Fault for a server's error. Errors inside a stream have status 200 or none, so the body counts most."""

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
        return fault("too long", "too long")
    if status == 429 or says(r"rate_limit|throttling"):
        return fault("rate limit", "temporary")
    if says(TOO_LONG):
        return fault("too long", "too long")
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


def dropped(provider: str) -> Fault:
    return Fault(problem("dropped", provider=provider), "temporary")


def _detail(body: object) -> str:
    while isinstance(body, dict | list) and body:
        body = body[0] if isinstance(body, list) else body.get("error") or body.get("message") or str(body)
    return " ".join(str(body or "no reason given").split())[:300].rstrip(".")
