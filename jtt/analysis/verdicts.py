"""A paper's claim, and what a corpus says about it."""

from collections.abc import Iterable
from typing import NamedTuple

from jtt.analysis.scores import Interval

HELD, NOT_HELD, UNDECIDED = "held", "not held", "undecided"


class Claim(NamedTuple):
    """A statement, its verdict on this corpus, and the figures of the paper and of this corpus as text."""

    statement: str
    verdict: str
    paper: str
    ours: str


def exceeds(interval: Interval, threshold: float = 0.0) -> str:
    """Held if the whole interval lies above the threshold, and not held if none of it does."""
    if interval.low is None or interval.high is None:
        return UNDECIDED
    return HELD if interval.low > threshold else NOT_HELD if interval.high <= threshold else UNDECIDED


def all_of(verdicts: Iterable[str]) -> str:
    """The verdict on several statements at once."""
    found = set(verdicts)
    return NOT_HELD if NOT_HELD in found else HELD if found == {HELD} else UNDECIDED


def in_words(interval: Interval, decimals: int = 4) -> str:
    """Such as `0.0151 (0.0143 to 0.0159)`."""
    value, low, high = (None if number is None else f"{number:z.{decimals}f}" for number in interval)
    return "" if value is None else value if low is None else f"{value} ({low} to {high})"
