"""Paying for one request to a lent model: reserve the most that it can cost, send it, and charge what it did cost."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import tzinfo
from time import monotonic, time

from vitrina.agent.context import Request
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault
from vitrina.agent.event_loop import PerProcess, in_thread
from vitrina.agent.hosting import bounds, budget, host_log
from vitrina.agent.hosting.ledger import LEAST_OUTPUT, Quote, Reservation, Verdict
from vitrina.agent.prices import cost
from vitrina.agent.problems import Problem, problem
from vitrina.agent.storage import store
from vitrina.agent.transcript import Json, Usage

SHORTENED = "output limit (to fit the budget)"  # in `Setup.without`
POLL_SECONDS = 0.2
TOKENS_A_SECOND = 400  # more than the providers that stop on a disconnect can write
WAITING = {
    "budget": "Waiting for other answers to finish, as the rest of the host's budget is set aside for them",
    "share": "Waiting for your other answers to finish, as the rest of your share is set aside for them",
}

_line = PerProcess(asyncio.Lock)  # of the requests that wait for the budget, so that the first to come is served first


@dataclass(frozen=True)
class Loan:
    """`can_be_stopped` says that the provider stops writing, and billing, when the connection is closed."""

    user: str
    timezone: tzinfo
    url: str
    can_be_stopped: bool

    @asynccontextmanager
    async def paying_for(self, body: Json, draft: Draft) -> AsyncIterator[None]:
        """Send the draft's request inside this block. If little money is left, its output is shortened first."""
        quote = await in_thread(self._quote, draft.request, body)
        reservation = Reservation(store.current(), self.user, quote, budget.allowance())
        renewing = asyncio.create_task(reservation.keep_fresh())
        spent, counts = 0, False
        try:
            verdict = await _in_turn(reservation, draft)
            if verdict.outcome == "refused":
                raise Fault(self._refusal(verdict, reservation, draft.request.setup.model))
            self._limit_output(verdict, draft)
            began, ending = monotonic(), ""
            try:
                yield
            except Fault as fault:
                ending = fault.problem.code
                raise
            finally:
                spent = self._charge(draft, quote, ending, monotonic() - began)
                counts = not ending or draft.has_content  # An attempt that may be repeated is not the visitor's doing.
        finally:
            renewing.cancel()
            reservation.settle(spent, counts)

    def _quote(self, request: Request, body: Json) -> Quote:
        model, tokens = request.setup.model, request.setup.max_tokens
        if request.model not in budget.priced_models(model.partition(":")[0], self.url):
            raise Fault(problem("not lent"))
        sent = bounds.input_tokens(request, body)
        dearest = max(Usage(sent), Usage(sent, cache_write=sent), key=lambda usage: self._cost(model, usage))
        for_input = self._cost(model, dearest)
        return Quote(for_input, self._cost(model, replace(dearest, output=tokens)) - for_input, tokens)

    def _limit_output(self, verdict: Verdict, draft: Draft) -> None:
        setup = draft.request.setup
        if verdict.limit:
            draft.change_setup(replace(setup, max_tokens=verdict.tokens, without=(*setup.without, SHORTENED)))
            draft.if_cut = problem(f"cut by {verdict.limit}", until=self._until(verdict))
        elif setup.max_tokens == budget.most_output():
            draft.if_cut = problem("cut by host", tokens=f"{setup.max_tokens:,}")

    def _charge(self, draft: Draft, quote: Quote, ending: str, seconds: float) -> int:
        """What a request cost, or else the most that it can have cost. `ending` is its problem's code, if it failed."""
        setup, usage = draft.request.setup, draft.usage
        if usage and usage.output and draft.finish != "broken":
            return self._cost(setup.model, usage)
        unheard = ending in ("dropped", "silent")  # The provider may not know that nobody is listening.
        if ending and not (draft.accepted or unheard):
            return 0
        written = setup.max_tokens
        if self.can_be_stopped and not unheard:  # Reasoning is billed unseen, so the time counts as well as the text.
            texts = (part.arguments if part.kind == "call" else part.text for part in draft.parts)
            so_far = max(sum(map(bounds.text_tokens, texts)), math.ceil(seconds * TOKENS_A_SECOND))
            written = min(written, so_far + TOKENS_A_SECOND)  # It gets a second to notice.
        if usage and usage.input:
            return self._cost(setup.model, replace(usage, output=written, cost=None))
        return quote.cost_of(written)

    def _refusal(self, verdict: Verdict, reservation: Reservation, model: str) -> Problem:
        allowance, needed, until = reservation.allowance, reservation.quote.least, self._until(verdict)
        if verdict.limit == "rate":
            return problem("rate used", rate=f"{allowance.rate:.0f}", until=until)
        if 0 < (most := min(allowance.budget, allowance.share)) < needed:  # Waiting would not help.
            return problem("too dear", cost=_dollars(needed), most=_dollars(most))
        if verdict.limit == "budget":
            host_log.tell("Visitors are being refused, as today's VITRINA_DAILY_BUDGET is all but used up.")
        if verdict.left >= self._cost(model, Usage(bounds.PREAMBLE_TOKENS, LEAST_OUTPUT)):
            return problem(f"{verdict.limit} short", cost=_dollars(needed), left=_dollars(verdict.left), until=until)
        return problem(f"{verdict.limit} used", until=until)

    def _until(self, verdict: Verdict) -> str:
        """The date and the zone keep this true when the chat is read later, or elsewhere."""
        ends = verdict.ends.astimezone(self.timezone)
        return f" until {ends:%H:%M} on {ends.day} {ends:%B} ({ends:%Z})"

    def _cost(self, model: str, usage: Usage) -> int:
        return math.ceil((cost(model, usage, url=self.url) or 0) * budget.MICRODOLLARS)


async def _in_turn(reservation: Reservation, draft: Draft) -> Verdict:
    """Make the reservation, after waiting for money that other requests hold and may give back."""

    async def attempt() -> Verdict | None:
        """None if the request must wait for the budget."""
        try:
            verdict = await reservation.make()
        except store.Unavailable:
            raise Fault(problem("budget unknown"), "temporary") from None
        return None if (verdict.outcome, verdict.limit) == ("wait", "budget") else verdict

    while True:
        verdict = None if _line.get().locked() and reservation.quote.whole else await attempt()
        if not verdict:
            draft.tell(WAITING["budget"])
            async with _line.get():
                while not (verdict := await attempt()):
                    await asyncio.sleep(POLL_SECONDS)
        if verdict.outcome != "wait":
            if draft.status:
                draft.at = time()  # The wait was not the model's.
                draft.tell("")
            return verdict
        if draft.status != WAITING["share"]:  # This wait is outside the line, so that it holds up nobody else.
            draft.tell(WAITING["share"])
        await asyncio.sleep(POLL_SECONDS)


def _dollars(microdollars: int) -> str:
    dollars = microdollars / budget.MICRODOLLARS
    return f"${dollars:.2f}" if dollars >= 0.1 else f"${dollars:.3f}" if dollars >= 0.01 else f"${dollars:.4f}"
