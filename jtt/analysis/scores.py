"""Cross entropy over conversations, with intervals from resampling them."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from jtt.corpus.conversation import Conversation
from jtt.features.targets import Target

RESAMPLES = 2000
COVERAGE = 0.95
# A float32 probability can round to 0 or 1, which must not make a score infinite.
LEAST_LIKELIHOOD = 2.0**-24


class Interval(NamedTuple):
    """An estimate and its 95% interval. One conversation gives no interval, and none gives no estimate."""

    value: float | None
    low: float | None
    high: float | None

    def within(self, least: float, most: float = math.inf) -> "Interval":
        """Without the part that the quantity cannot reach, which few conversations can stretch it into."""
        low, high = (None if end is None else min(max(end, least), most) for end in self[1:])
        return Interval(self.value, low, high)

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

    @staticmethod
    def joined(scores: Iterable["Score"]) -> "Score":
        return Score(*map(np.concatenate, zip(*scores, strict=True)))

    def pooled(self) -> "Score":
        """The whole set as one entry."""
        return Score(self.bits.sum(keepdims=True), self.exemplars.sum(keepdims=True))

    def interval(self) -> Interval:
        return ratio_interval(self.bits, self.exemplars)

    def gain_over(self, baseline: "Score") -> Interval:
        """How many bits lower this is than a score on the same conversations, by a paired bootstrap."""
        return Score(baseline.bits - self.bits, self.exemplars).interval()


def likelihoods(
    probabilities: Sequence[np.ndarray], conversations: Sequence[Conversation], target: Target
) -> np.ndarray:
    """(exemplars,): the probability that each conversation's (2, frames) forecasts gave to what happened."""
    pieces = [np.zeros(0, np.float32)]
    for forecast, conversation in zip(probabilities, conversations, strict=True):
        labels = target.labels(conversation.activity)
        pieces.append(np.abs(forecast[:, : labels.shape[1]] - ~labels).ravel())
    return np.maximum(np.concatenate(pieces), LEAST_LIKELIHOOD)


def score_of(likelihood: np.ndarray, conversations: Sequence[Conversation], target: Target) -> Score:
    exemplars = np.array([2 * target.exemplars(conversation.frames) for conversation in conversations], int)
    pieces = np.split(-np.log2(likelihood), exemplars.cumsum())[:-1]
    return Score(np.array([piece.sum(dtype=float) for piece in pieces]), exemplars)


def ratio_interval(totals: np.ndarray, counts: np.ndarray) -> Interval:
    """The sum of each conversation's total over the sum of their counts."""
    totals, counts = totals[counts > 0], counts[counts > 0]
    draws, ratio = resamples(len(counts)), float(totals.sum() / counts.sum()) if len(counts) else None
    return interval_of(ratio, (draws @ totals) / (draws @ counts), len(counts))


@lru_cache(maxsize=4)
def resamples(conversations: int) -> np.ndarray:
    """(draws, conversations): how often each is drawn. Sets of one size get the same draws."""
    if conversations < 2:
        return np.zeros((0, conversations))
    draws = np.random.default_rng(0).integers(conversations, size=(RESAMPLES, conversations))
    return np.array([np.bincount(draw, minlength=conversations) for draw in draws], float)


def interval_of(value: float | None, resampled: np.ndarray, conversations: int) -> Interval:
    """The expanded percentile interval of a statistic's resampled values, without the undefined ones.

    Plain percentiles of few conversations are too narrow (87% coverage for 7), so both ends are stretched as
    Student's t stretches a normal interval.
    """
    ordered = np.sort(resampled[np.isfinite(resampled)])
    if value is None or not len(ordered):
        return Interval(value, None, None)
    tail = int(len(ordered) * (1 - COVERAGE) / 2)
    level, freedom = (1 + COVERAGE) / 2, conversations - 1
    stretch = np.sqrt(conversations / freedom) * stdtrit(freedom, level) / ndtri(level)
    return Interval(value, *(value + stretch * (ordered[[tail, -1 - tail]] - value)).tolist())
