"""The three failures that Vitrina expects. Any other exception is a bug, in Vitrina or in a tool."""

from typing import Literal

from vitrina.agent.problems import Problem, problem

Cause = Literal["temporary", "too long", "refused", "permanent"]


class ToolError(Exception):
    """A tool could not do what was asked. The model gets the message as it is, so say what to do instead."""


class Refused(Exception):
    """Something is not allowed, or is past a limit. The message is for the person."""


class PrivateAddress(Refused):
    """A request was not sent, because its address is not a public one."""


class Fault(Exception):
    """A request to the model failed. Unless the cause is permanent, it is retried, perhaps with less in it.

    `said` holds the server's own words, if they may name a part of the request.
    """

    def __init__(
        self, what: Problem | str, cause: Cause = "permanent", retry_after: float | None = None, said: str = ""
    ) -> None:
        self.problem = problem("other", text=what) if isinstance(what, str) else what
        self.cause: Cause = cause
        self.retry_after, self.said = retry_after, said
        super().__init__(self.problem.text)

    def saying(self, what: Problem) -> Fault:
        """The same failure, in other words for the person."""
        return Fault(what, self.cause, self.retry_after, self.said)
