"""Working out why a model request failed, and whether trying again can help."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from vitrina.agent.errors import Cause, Fault, PrivateAddress, Refused
from vitrina.agent.problems import Problem, problem
from vitrina.agent.providers import sdks
from vitrina.agent.providers.base import Provider


@dataclass(frozen=True)
class Rule:
    """An error has this problem if it has one of the statuses, or its body has the words."""

    code: str
    cause: Cause
    statuses: tuple[int, ...] = ()
    words: str = ""
    about_request: bool = False  # its words may name an optional part of the request


NO_CREDIT = r"credit[_ ]balance|insufficient[_ ](quota|credit|balance)|billing_error|exceeded_current_quota"
SPEND_LIMIT = r"spend(ing)?[_ ](limit|cap)|billing_hard_limit|usage[_ ]limit"
DAILY_LIMIT = r"(requests|tokens|models)[ _-]?per[ _-]?(\w+per)?day|daily (\w+ )?(limit|quota)"
BAD_KEY = r"authentication(_error| failed)|valid[_ ]api[_ ]key|api key (not valid|expired)|(security|bearer) token"
TOO_LONG = r"too long|too_large|too many input|context[_ ](length|size|window|limit)|tokens allowed|reduce the length"
NO_MODEL = r"model_not_found|model identifier is invalid|not a valid model|decommissioned"
NO_TOOLS = (
    r"(n't|not|that) support (tools|tool[ _](use|call\w*)|function call\w*)\b(?! in stream)"
    r"|(tools?|function)( use| calling)?\W* (is|are) not (supported|enabled)|enable-auto-tool-choice|--jinja"
)
NO_STEERING = r"tool_?choice\b.{0,60}not supported"  # which can read like NO_TOOLS
RULES = (  # the first that fits is taken
    Rule("workspace", "permanent", words="anthropic-workspace-id"),
    Rule("spend limit", "permanent", words=SPEND_LIMIT),
    Rule("no credit", "permanent", (402,), NO_CREDIT, about_request=True),
    Rule("bad key", "permanent", (401,), BAD_KEY),
    # Groq and OpenAI call this one a rate limit, but waiting never helps.
    Rule("too long", "too long", (413,), "request too large", about_request=True),
    Rule("not in plan", "permanent", words=r"quota.*limit: 0\b"),
    Rule("daily limit", "permanent", words=DAILY_LIMIT),
    Rule("rate limit", "temporary", (429,), "rate_limit|throttling"),
    Rule("too long", "too long", words=TOO_LONG, about_request=True),
    Rule("rejected", "refused", words=NO_STEERING, about_request=True),
    Rule("no tools", "permanent", words=NO_TOOLS),
    Rule("unverified", "permanent", words="organi[sz]ation must be verified", about_request=True),
    Rule("wrong country", "permanent", words=r"(location|country|territory)\W+(is )?not supported"),
    Rule("needs profile", "permanent", words="on-demand throughput"),
    Rule("forbidden", "permanent", (403,), "accessDenied", about_request=True),
    Rule("unknown model", "permanent", words=NO_MODEL),
    Rule("unknown model", "refused", (404,), about_request=True),
    Rule("bad call", "temporary", words="tool_use_failed|invalid sequence as part of tooluse"),
    Rule("overloaded", "temporary", (503, 529), "overloaded|serviceUnavailable"),
    Rule("server failed", "temporary", (408, 409, 424)),
    Rule("unreadable", "permanent", (*range(300, 400), 405)),
    Rule("rejected", "refused", (*range(400, 500),), "invalid_(request|argument)|validationEx", about_request=True),
)
ANY_OTHER = Rule("server failed", "temporary", about_request=True)

WAIT = re.compile(r"(?:retryDelay\W+|(?:retry|again) in )(?:(\d+)m(?!s))?([\d.]+)(m?s)\b", re.IGNORECASE)
PAGE = re.compile(r"<(!doctype|html|head|body|h1)\b", re.IGNORECASE)
READ_CHARACTERS = 8000


def explain(error: Exception, provider: Provider, accepted: bool) -> Fault | None:
    """The Fault for an SDK's exception, or None if it is a bug. `accepted` says that the reply had begun."""
    for cause in (error, error.__cause__):
        if isinstance(cause, PrivateAddress):
            return Fault(problem("private address"))
        if isinstance(cause, Fault | Refused):
            return cause if isinstance(cause, Fault) else Fault(str(cause))
    if sdks.is_silence(error):
        return Fault(problem("silent", provider=provider.label, seconds=sdks.SILENT_SECONDS))
    if sdks.is_connection_error(provider.sdk, error):
        unreachable = problem("unreachable", provider=provider.label, advice=provider.if_unreachable)
        return dropped(provider.label) if accepted else Fault(unreachable, "temporary")
    if provider.sdk and isinstance(error, sdks.load(provider.sdk).APIError):
        headers = getattr(getattr(error, "response", None), "headers", {})
        return diagnose(provider.label, getattr(error, "status_code", None), error.body or str(error), headers)
    if isinstance(error, ValueError):  # JSON that does not parse, or a web page
        return Fault(problem("unreadable", provider=provider.label))
    return None


def without_key(fault: Fault, key: str) -> Fault:
    """Some servers quote the key in their errors. A very short one would match ordinary words, and is left."""
    if len(key) < 8:
        return fault
    values = {name: value.replace(key, "[key]") for name, value in fault.problem.values.items()}
    return fault.saying(Problem(fault.problem.code, values))


def diagnose(provider: str, status: int | None, body: object, headers: Mapping[str, str] | None = None) -> Fault:
    """The Fault for a server's error. Errors inside a stream have status 200 or none, so the body counts most."""
    if isinstance(body, str) and PAGE.search(body):  # a proxy's error page, whose words are not the service's
        body = _status_in_words(status)
    if status in (None, 200) and isinstance(body, dict) and isinstance(body.get("code"), int):
        status = body["code"]
    said = " ".join(_texts(body))[:READ_CHARACTERS]

    def fits(rule: Rule) -> bool:
        return status in rule.statuses or bool(rule.words and re.search(rule.words, said, re.IGNORECASE))

    rule = next(filter(fits, RULES), ANY_OTHER)
    what = problem(rule.code, provider=provider, detail=_detail(body))
    return Fault(
        what, rule.cause, _wait(headers or {}, str(body)[:READ_CHARACTERS]), said if rule.about_request else ""
    )


def dropped(provider: str) -> Fault:
    return Fault(problem("dropped", provider=provider), "temporary")


def _texts(body: object) -> Iterator[str]:
    """Every text in an error, apart from the copy of the request that some servers include."""
    if isinstance(body, dict):
        yield from _texts([value for key, value in body.items() if key not in ("input", "body", "failed_generation")])
    elif isinstance(body, list):
        for item in body:
            yield from _texts(item)
    elif isinstance(body, str):
        yield " ".join(body[:READ_CHARACTERS].split())


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks us to wait, in a header or in its error."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(ValueError):
        if asked := WAIT.search(body):
            return int(asked[1] or 0) * 60 + float(asked[2]) / (1000 if asked[3] == "ms" else 1)
    return None


def _status_in_words(status: int | None) -> str:
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    return f"HTTP {status}{phrase}" if status else "an error page"


def _detail(body: object) -> str:
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):
            body = body[0]
        else:  # OpenRouter keeps the reason that its own provider gave under `metadata`
            upstream = body["metadata"].get("raw") if isinstance(body.get("metadata"), dict) else None
            reasons = (body.get(key) for key in ("error", "message", "Message", "detail"))
            body = upstream or next(filter(None, reasons), None) or " ".join(_texts(body))
    return " ".join(str(body or "no reason given").split())[:300].rstrip(".")
