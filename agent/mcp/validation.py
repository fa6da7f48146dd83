"""Checks a call's arguments against its MCP tool's schema. This runs on the event loop, so its time is capped."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, validators

from vitrina.agent.transcript import Json

CPU_SECONDS = 0.03

deadline: ContextVar[float] = ContextVar("deadline")


def timed(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def check(*arguments: Any) -> Any:
        if time.thread_time() > deadline.get():
            raise TimeoutError
        return keyword(*arguments)

    return check


TimedValidator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: timed(keyword) for name, keyword in Draft202012Validator.VALIDATORS.items()}
)


def validate(arguments: Json, schema: Json) -> None:
    """Raise ValueError naming the first few errors. If time runs out, the rest is left for the server to check."""
    json.dumps(arguments, allow_nan=False)  # 1e999 reads as infinity, and would be sent as null.
    deadline.set(time.thread_time() + CPU_SECONDS)
    problems = []
    with suppress(TimeoutError):
        for error in islice(TimedValidator(schema).iter_errors(arguments), 5):
            message = error.message if len(error.message) <= 300 else f"{error.message[:100]} … {error.message[-200:]}"
            problems.append(f"{'.'.join(map(str, error.path))}: {message}" if error.path else message)
    if problems:
        raise ValueError("; ".join(problems))
