"""What a figure is held to."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """`met` takes our figure and, if the target is `relative`, the best peer's."""

    text: str
    met: Callable
    relative: bool = False


WITHIN_A_FRAME = Target("within 17 ms of the best", lambda ours, best: ours <= best + 17, relative=True)


def ratio_at_most(ratio):
    return Target(f"≤ {ratio:g}×", lambda ours, best: ours <= ratio * best, relative=True)


def ratio_at_least(ratio):
    return Target(f"≥ {ratio:g}×", lambda ours, best: ours > 0 and ours >= ratio * best, relative=True)


def at_most(limit):
    return Target(f"≤ {limit:,}" if limit else "0", lambda ours, _: ours <= limit)
