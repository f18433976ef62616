"""Whether two parties' densities move together, against partners switched between conversations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jtt.analysis.responses import mean_by_conversation
from jtt.analysis.scores import Interval

PERMUTATIONS = 199
LEAST_WINDOWS = 3


class Correlation(NamedTuple):
    """Pearson's r between the parties' 10 s averages, as a mean over conversations.

    Attributes:
        each: By conversation. None for fewer than three windows, or if a party's density is constant.
        switched: With partners from other conversations, both cut to the shorter.
        gap: How far `real` lies below `switched`, conversation by conversation.
        null: The mean under each random permutation of the partners.
        p: Two-sided: how often a permutation lies as far from the null's centre as the real pairs do.
    """

    each: list[float | None]
    real: Interval
    switched: Interval
    gap: Interval
    null: np.ndarray
    p: float | None


def correlate(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Correlation:
    """From each conversation's averages: one party's, and its partner's."""
    lengths = np.array([len(own) for own, _ in pairs])
    starts, every = lengths.cumsum() - lengths, np.arange(len(pairs))
    own, partner = (np.concatenate(party) for party in zip(*pairs, strict=True))

    def with_partners(order: np.ndarray) -> np.ndarray:
        shared = np.minimum(lengths, lengths[order])
        window = np.arange(shared.sum()) - np.repeat(shared.cumsum() - shared, shared)
        return _pearson(
            own[starts.repeat(shared) + window], partner[starts[order].repeat(shared) + window], shared
        )

    generator = np.random.default_rng(0)
    orders = np.array([generator.permutation(len(pairs)) for _ in range(PERMUTATIONS)])
    real, permuted = with_partners(every), np.array([with_partners(order) for order in orders])
    # A permutation that leaves some pairs together keeps the test exact, but they are not switched.
    switched = _defined_mean(np.where(orders == every, np.nan, permuted).T)
    means = [mean_by_conversation(values, every) for values in (real, switched, switched - real)]
    null = (drawn := _defined_mean(permuted))[~np.isnan(drawn)]
    p = None
    if means[2].value is not None:
        together = np.append(means[0].value or 0.0, null)
        distances = np.abs(together - together.mean())
        p = float(np.mean(distances >= distances[0] - 1e-12))
    each = [None if np.isnan(value) else value for value in real.tolist()]
    return Correlation(each, means[0], means[1], means[2], null, p)


def _pearson(first: np.ndarray, second: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each run of these lengths, or NaN."""
    present, found = lengths > 0, np.full(len(lengths), np.nan)
    starts, count = (lengths.cumsum() - lengths)[present], lengths[present]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts) / count

    squares = mean(first * first), mean(second * second)
    variances = squares[0] - mean(first) ** 2, squares[1] - mean(second) ** 2
    usable = (
        (count >= LEAST_WINDOWS) & (variances[0] > 1e-9 * squares[0]) & (variances[1] > 1e-9 * squares[1])
    )
    covariance = mean(first * second) - mean(first) * mean(second)
    found[present] = covariance / np.sqrt(np.where(usable, variances[0] * variances[1], np.nan))
    return found.clip(-1, 1)


def _defined_mean(values: np.ndarray) -> np.ndarray:
    """Of each row, without its NaNs."""
    return np.ma.masked_invalid(values).mean(axis=1).filled(np.nan)
