"""When a server refuses a request, finding a plainer one that it accepts.

Each provider lists the optional parts of its requests, as data. If the refusal names one of them, that part is left
out. If it names none, each part that the model has never accepted is left out in turn, and then several at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vitrina.agent.context import Request, digest
from vitrina.agent.errors import Fault
from vitrina.agent.hosting.loans import SHORTENED
from vitrina.agent.providers.base import Provider
from vitrina.agent.providers.optional import STREAMING, OptionalPart
from vitrina.agent.tool_choice import named_tool
from vitrina.agent.transcript import Json, Setup

IMAGES = OptionalPart("images", words=r"image|vision|multi-?modal", advice="To use images, pick another model.")
OUTPUT, WINDOW = "output limit", "request size"  # these two are made smaller, not left out
LEAST_OUTPUT, USUAL_OUTPUT = 1024, 4096

ABOUT_OUTPUT = re.compile(
    r"max(imum)?[_ ]?(output|completion|new)?[_ ]?tokens|(output|completion) (tokens|limit)", re.I
)
ABOUT_SCHEMA = (
    r"(output_?config\W)?(text|response|output)[._ ]?format|output_config\.format"
    r"|json[_ ]?(schema|mode)|\bschema|grammar|structured"
)
LIMITS = [  # the first of these that matches gives the limit that a refusal states
    re.compile(before + r"(\d{1,3}(,\d{3})+|\d{4,})\b", re.IGNORECASE)
    for before in (r"\d\D{0,9}> ?", r"(?:<=|at most|equal to|afford|limit|maximum|context (?:size|length))\D{0,40}")
]


@dataclass(frozen=True)
class Concessions:
    """What is given up so that a model accepts requests. `without` names the parts, and the limits that are lower."""

    without: frozenset[str] = frozenset()
    max_tokens: int | None = None
    window: int | None = None

    def applied_to(self, setup: Setup) -> Setup:
        window = min(setup.window, self.window or setup.window)
        max_tokens = min(setup.max_tokens, self.max_tokens or setup.max_tokens, window // 4)
        images = setup.images and IMAGES.name not in self.without
        if _choice(setup).name in self.without:
            setup = replace(setup, choice_enforced=False)
        if _format(setup).name in self.without:
            setup = replace(setup, output_format=None)
        return replace(setup, without=tuple(sorted(self.without)), window=window, max_tokens=max_tokens, images=images)

    def plus(self, *names: str, **limits: int) -> Concessions:
        return replace(self, without=self.without | set(names), **limits)


class Fallbacks:
    """The search for one request. `accepted` holds what this model has taken before, which is never guessed at."""

    def __init__(self, provider: Provider, concessions: Concessions, accepted: frozenset[str]) -> None:
        self.provider, self.concessions, self.accepted = provider, concessions, accepted
        self.unexplained: Fault | None = None  # the refusal that the guesses are about, which is the one to report
        self._guesses: Iterator[Concessions] = iter(())

    def follow(self, fault: Fault, request: Request) -> bool:
        """Concede what the refusal names. Returns False if it names nothing that can be conceded."""
        if not fault.said:
            return False
        setup, said = request.setup, re.sub(rf"\b{re.escape(request.model)}\b", "", fault.said)  # a name can mislead
        limit = _stated_limit(said)
        mentions = [(re.search(part.words, said, re.IGNORECASE), part) for part in self._parts(request)]
        named = sorted(((match.start(), part.name) for match, part in mentions if match), key=lambda found: found[0])
        if fault.cause == "too long" and "output tokens per" not in said:  # a plan can also limit the output alone
            if not limit or limit >= setup.window:
                return False
            self.concessions = self.concessions.plus(WINDOW, window=limit)
        elif ABOUT_OUTPUT.search(said) and limit and limit < setup.max_tokens:
            self.concessions = self.concessions.plus(OUTPUT, max_tokens=limit)
        elif named:  # a server may go on to list the fields that it does take, so only the first counts
            self.concessions = self.concessions.plus(named[0][1])
        elif ABOUT_OUTPUT.search(said) and setup.max_tokens > LEAST_OUTPUT:
            self.concessions = self.concessions.plus(OUTPUT, max_tokens=_smaller_output(setup))
        else:
            return False
        return True

    def guess(self, fault: Fault, request: Request) -> bool:
        """Move on to the next thing to try without. Returns False when there is none left."""
        if self.unexplained is None:
            self.unexplained, self._guesses = fault, self._all_guesses(fault, request)
        if (guess := next(self._guesses, None)) is None:
            return False
        self.concessions = guess
        return True

    @property
    def lasting(self) -> Concessions:
        """What to remember once a request is accepted. A part that the model has taken before was refused just once."""
        return replace(self.concessions, without=self.concessions.without - self.accepted)

    def _parts(self, request: Request) -> list[OptionalPart]:
        return _parts(self.provider, request, self.provider.body(request))

    def _all_guesses(self, fault: Fault, request: Request) -> Iterator[Concessions]:
        setup, before, code = request.setup, self.concessions, fault.problem.code
        parts = [part for part in self._parts(request) if part.name not in self.accepted]
        images = [IMAGES.name] if IMAGES in parts else []
        fields = [part for part in parts if part is not IMAGES and code == "rejected"]
        new_limit = _output(setup) not in self.accepted and setup.max_tokens > LEAST_OUTPUT
        output = [OUTPUT] if new_limit and code in ("rejected", "too long") else []

        # A server might ignore a renamed limit, and the person would miss streaming and images, so those go last.
        harmless = [part.name for part in fields if not part.renamed and part is not STREAMING]
        most = [part.name for part in fields] + output
        alone, with_harmless = [[name] for name in most + images], [[*harmless, name] for name in most + images]
        groups = [*alone, *with_harmless, most, most + images]
        for names in dict.fromkeys(map(frozenset, filter(None, groups))):
            yield before.plus(*names, max_tokens=_smaller_output(setup)) if OUTPUT in names else before.plus(*names)


def shown_to_work(provider: Provider, request: Request, body: Json) -> frozenset[str]:
    """What a request that was accepted shows its model to take."""
    return frozenset([_output(request.setup), *(part.name for part in _parts(provider, request, body))])


def described(provider: Provider, setup: Setup) -> list[str]:
    """A sentence or two for each concession in a request."""
    sentences = {
        OUTPUT: f"The server refused a larger output limit, so it is {setup.max_tokens:,} tokens.",
        WINDOW: f"The model, or your plan, allows only {setup.window:,} tokens in a request. So the output limit is "
        f"{setup.max_tokens:,}, and older turns are left out when they do not fit.",
        SHORTENED: f"The host's budget could pay for only {setup.max_tokens:,} tokens of output, so that is the limit.",
    }
    for part in (*provider.optional, IMAGES):
        instead = f"it is sent as {part.renamed}" if part.renamed else "requests go without"
        sentences[part.name] = f"The server refused {part.name}, so {instead}. {part.advice}".strip()
    return [sentences[name] for name in setup.without if name in sentences]


def _parts(provider: Provider, request: Request, body: Json) -> list[OptionalPart]:
    """The optional parts that a request has."""
    parts = [_choice(request.setup)] if request.tool_choice else []
    if request.output_format:
        parts.append(_format(request.setup))
    parts += [part for part in provider.optional if part.name not in request.setup.without and part.is_in(body)]
    return [*parts, IMAGES] if request.images else parts


def _choice(setup: Setup) -> OptionalPart:
    """A server that refuses one kind of choice may take the others, so each has its own name."""
    kind = "by name" if named_tool(setup.tool_choice) else setup.tool_choice
    return OptionalPart(f"tool choice {kind}", words=r"(thinking.{0,60}|toolConfig\W)?tool[_ ]?choice")


def _format(setup: Setup) -> OptionalPart:
    """So has each schema."""
    return OptionalPart(f"output schema {digest({'schema': setup.output_schema})}", ABOUT_SCHEMA)


def _output(setup: Setup) -> str:
    return f"{OUTPUT} {setup.max_tokens}"


def _smaller_output(setup: Setup) -> int:
    return max(LEAST_OUTPUT, min(setup.max_tokens // 4, USUAL_OUTPUT))


def _stated_limit(said: str) -> int | None:
    return next((int(match[1].replace(",", "")) for pattern in LIMITS if (match := pattern.search(said))), None)
