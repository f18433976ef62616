"""Cross entropy over conversations, with intervals from resampling them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

RESAMPLES = 2000
COVERAGE = 0.95


class Interval(NamedTuple):
    """An estimate and its 95% interval. One conversation gives no interval, and none gives no estimate."""

    value: float | None
    low: float | None
    high: float | None

    def columns(self, name: str) -> dict[str, float | None]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


class Score(NamedTuple):
    """Summed bits and the number of exemplars, for each conversation of a set."""

    bits: np.ndarray
    exemplars: np.ndarray

    @property
    def mean(self) -> float | None:
        """Bits per exemplar, or None for an empty set."""
        return float(self.bits.sum() / self.exemplars.sum()) if self.exemplars.any() else None

    def interval(self) -> Interval:
        present = self.exemplars > 0
        draws = resamples(int(present.sum()))
        return interval_of(self.mean, (draws @ self.bits[present]) / (draws @ self.exemplars[present]))

    def gain_over(self, baseline: "Score") -> Interval:
        """How many bits lower this is than a score on the same conversations, by a paired bootstrap."""
        return Score(baseline.bits - self.bits, self.exemplars).interval()


@lru_cache(maxsize=4)
def resamples(conversations: int) -> np.ndarray:
    """(draws, conversations): how often each is drawn. Sets of one size get the same draws."""
    if conversations < 2:
        return np.zeros((0, conversations))
    draws = np.random.default_rng(0).integers(conversations, size=(RESAMPLES, conversations))
    return np.array([np.bincount(draw, minlength=conversations) for draw in draws], float)


def interval_of(value: float | None, resampled: np.ndarray) -> Interval:
    """The percentile interval of a statistic's resampled values, leaving out those that are undefined."""
    ordered = np.sort(resampled[np.isfinite(resampled)])
    if not len(ordered):
        return Interval(value, None, None)
    tail = int(len(ordered) * (1 - COVERAGE) / 2)
    return Interval(value, float(ordered[tail]), float(ordered[-1 - tail]))
