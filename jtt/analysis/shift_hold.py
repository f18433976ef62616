"""Shift or hold: one decision, 200 ms into each mutual silence of at least 250 ms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jtt.analysis.events import find_silences, shift_probabilities
from jtt.analysis.scores import Interval, interval_of, resamples
from jtt.corpus.conversation import Conversation
from jtt.models.model import Model

SHORTEST_US, DECISION_US = 250_000, 200_000
# The area's bootstrap compares every pair of units, so more conversations than this are resampled in runs.
MOST_RESAMPLED = 1000


class Decisions(NamedTuple):
    """One conversation's silences: the shift probability in each, and whether a shift followed."""

    probability: np.ndarray
    shift: np.ndarray


class ShiftHold(NamedTuple):
    """Balanced accuracy is the mean of the shares of shifts and of holds that were called right.

    Attributes:
        threshold: A shift is called above it. Where two halves of a corpus each have one, their mean.
    """

    shifts: int
    holds: int
    threshold: float
    balanced_accuracy: Interval
    area_under_curve: Interval


def decisions(
    model: Model, conversations: Sequence[Conversation], heard: Sequence[Conversation]
) -> list[Decisions]:
    """The silences of `conversations`, as judged by a model whose input is `heard`."""
    found = [find_silences(conversation, model.framing, SHORTEST_US) for conversation in conversations]
    each = shift_probabilities(model, heard, found, DECISION_US, frames=1)
    return [Decisions(own[:, 0], silences.shift) for own, silences in zip(each, found, strict=True)]


def score_shift_hold(rounds: Sequence[tuple[Sequence[Decisions], Sequence[Decisions]]]) -> ShiftHold:
    """Each round gives the conversations that choose a threshold, and the others that are scored with it."""
    thresholds = [_best_threshold(_joined(tuning)) for tuning, _ in rounds]
    scored = [
        (own, threshold) for (_, each), threshold in zip(rounds, thresholds, strict=True) for own in each
    ]
    probability, shift = _joined([own for own, _ in scored])
    right = np.concatenate([(own.probability > threshold) == own.shift for own, threshold in scored])
    units = min(len(scored), MOST_RESAMPLED)
    owner = np.repeat(np.arange(len(scored)) * units // len(scored), [len(own.shift) for own, _ in scored])
    # The first row counts every conversation once, and the others are the bootstrap's.
    draws = np.vstack([np.ones(units), resamples(units)])

    def count(events: np.ndarray) -> np.ndarray:
        return draws @ np.bincount(owner[events], minlength=units)

    def interval(values: np.ndarray) -> Interval:
        return interval_of(float(values[0]) if np.isfinite(values[0]) else None, values[1:], units).within(
            0, 1
        )

    with np.errstate(invalid="ignore"):
        accuracy = (count(right & shift) / count(shift) + count(right & ~shift) / count(~shift)) / 2
        area = ((draws @ _wins(probability, shift, owner, units)) * draws).sum(axis=1)
        area /= count(shift) * count(~shift)
    return ShiftHold(
        int(shift.sum()), int((~shift).sum()), float(np.mean(thresholds)), interval(accuracy), interval(area)
    )


def _joined(each: Sequence[Decisions]) -> Decisions:
    nothing = Decisions(np.zeros(0), np.zeros(0, bool))
    return Decisions(*map(np.concatenate, zip(nothing, *each, strict=True)))


def _best_threshold(decided: Decisions) -> float:
    """The one with the highest balanced accuracy, or a half where there are no shifts or no holds."""
    shifts, holds = np.sort(decided.probability[decided.shift]), np.sort(decided.probability[~decided.shift])
    if not (len(shifts) and len(holds)):
        return 0.5
    gains = np.searchsorted(holds, holds, "right") / len(holds) - np.searchsorted(
        shifts, holds, "right"
    ) / len(shifts)
    return float(holds[np.argmax(gains)])


def _wins(probability: np.ndarray, shift: np.ndarray, owner: np.ndarray, conversations: int) -> np.ndarray:
    """How often a shift of conversation i has a higher probability than a hold of j. A tie counts a half."""
    order = np.argsort(probability[shift])
    shifts, owners = probability[shift][order], owner[shift][order]
    wins = np.zeros((conversations, conversations))
    for index, holds in enumerate(
        np.split(probability[~shift], np.searchsorted(owner[~shift], range(1, conversations)))
    ):
        places = np.concatenate([np.searchsorted(shifts, holds, side) for side in ("left", "right")])
        below = np.bincount(places, minlength=len(shifts) + 1).cumsum()[:-1] / 2
        wins[:, index] = np.bincount(owners, below, conversations)
    return wins
