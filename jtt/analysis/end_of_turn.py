"""End of turn: how long an agent waits before it speaks, against how often it cuts the speaker off.

From 100 ms into a silence the agent speaks as soon as the shift probability passes a threshold, or a timeout
runs out. The model then hears only silence, so the other party's real reply gives nothing away, and the
speaker's silence is the only new evidence: the agent's own is discounted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jtt.analysis.events import Silences, find_silences, shift_probabilities
from jtt.analysis.scores import Interval, ratio_interval
from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import MICROSECONDS
from jtt.models.model import Model
from jtt.models.turns import held_back

SHORTEST_US, LISTENING_US = 100_000, 3 * MICROSECONDS
BUDGETS = (0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4)
THRESHOLDS = np.linspace(0.02, 1, 50)
NEVER = np.iinfo(np.int64).max


class Waits(NamedTuple):
    """One conversation's silences, with times in microseconds.

    Attributes:
        passed: (silences, thresholds) how far into each the shift probability first passed a threshold.
    """

    passed: np.ndarray
    length: np.ndarray
    shift: np.ndarray


class Agent(NamedTuple):
    """The settings that waited least within a budget of false cut-offs, and how they did on other calls.

    Attributes:
        threshold: None for a plain timeout.
        false_cut_offs: The share of holds in which it spoke before the speaker went on.
        waiting_seconds: Its mean delay at shifts.
        like_timeout_seconds: The shortest plain timeout that cuts off no more of the very same holds.
    """

    budget: float
    threshold: float | None
    timeout_seconds: float
    false_cut_offs: Interval
    waiting_seconds: Interval
    like_timeout_seconds: float | None


class EndOfTurn(NamedTuple):
    """An agent for each budget, with the model and the timeout alone. None without events to tune on."""

    shifts: int
    holds: int
    model: list[Agent]
    timeout: list[Agent]


def waits(model: Model, conversations: Sequence[Conversation], heard: Sequence[Conversation]) -> list[Waits]:
    """The silences of `conversations`, as they seem to a model whose input is `heard`."""
    step_us = model.framing.step_us
    found = [find_silences(conversation, model.framing, SHORTEST_US) for conversation in conversations]
    frames = 1 + LISTENING_US // step_us

    def of(silences: Silences, probability: np.ndarray) -> Waits:
        start = silences.start[:, None]

        def ready(steps: np.ndarray) -> np.ndarray:
            """How far into each silence the agent has the forecast that is so many steps after its first."""
            return np.maximum(((start + SHORTEST_US) // step_us + steps) * step_us - start, SHORTEST_US)

        probability = held_back(probability, ready(np.arange(frames)) / MICROSECONDS)
        below = (np.maximum.accumulate(probability, axis=1)[..., None] <= THRESHOLDS).sum(axis=1)
        return Waits(np.where(below < frames, ready(below), NEVER), silences.length, silences.shift)

    return [*map(of, found, shift_probabilities(model, heard, found, SHORTEST_US, frames))]


def score_end_of_turn(rounds: Sequence[tuple[Sequence[Waits], Sequence[Waits]]]) -> EndOfTurn:
    """Each round gives the conversations that choose the settings, and others that are scored with them."""
    shift = _joined([own for _, scored in rounds for own in scored]).shift
    tunings = [_joined(tuning) for tuning, _ in rounds]

    def agents(columns: range) -> list[Agent]:
        if not all(tuning.shift.any() and not tuning.shift.all() for tuning in tunings):
            return []
        return [
            _scored(
                budget,
                [_tuned(tuning, budget, columns) for tuning in tunings],
                [scored for _, scored in rounds],
            )
            for budget in BUDGETS
        ]

    # No probability passes the last threshold, which leaves the timeout alone.
    every = range(len(THRESHOLDS))
    return EndOfTurn(int(shift.sum()), int((~shift).sum()), agents(every[::-1]), agents(every[-1:]))


def _joined(each: Sequence[Waits]) -> Waits:
    nothing = Waits(np.zeros((0, len(THRESHOLDS)), int), np.zeros(0, int), np.zeros(0, bool))
    return Waits(*map(np.concatenate, zip(nothing, *each, strict=True)))


def _tuned(tuning: Waits, budget: float, columns: range) -> tuple[int, int]:
    """The threshold's column and the timeout that wait least and cut off at most this share of the holds."""
    lengths, allowed = tuning.length[~tuning.shift], int(budget * (~tuning.shift).sum())
    options = []
    for column in columns:
        spared = lengths[tuning.passed[~tuning.shift, column] >= lengths]
        if (left := allowed - (len(lengths) - len(spared))) >= 0:
            timeout = np.partition(spared, -1 - left)[-1 - left]
            options.append((np.minimum(tuning.passed[tuning.shift, column], timeout).mean(), column, timeout))
    return min(options, key=lambda option: option[0])[1:]


def _scored(budget: float, settings: list[tuple[int, int]], scored: list[Sequence[Waits]]) -> Agent:
    sums = []
    for (column, timeout), each in zip(settings, scored, strict=True):
        for passed, length, shift in each:
            delay = np.minimum(passed[:, column], timeout)
            sums.append(
                [
                    (delay < length)[~shift].sum(),
                    (~shift).sum(),
                    delay[shift].sum() / MICROSECONDS,
                    shift.sum(),
                ]
            )
    cut_off, holds, waited, shifts = np.transpose(sums)
    lengths = np.sort(np.concatenate([own.length[~own.shift] for each in scored for own in each]))
    like = (
        float(np.append(SHORTEST_US, lengths)[-1 - int(cut_off.sum())] / MICROSECONDS)
        if len(lengths)
        else None
    )
    threshold, seconds = np.mean(
        [(THRESHOLDS[column], timeout / MICROSECONDS) for column, timeout in settings], axis=0
    ).tolist()
    return Agent(
        budget,
        threshold if threshold < 1 else None,
        seconds,
        ratio_interval(cut_off, holds).within(0, 1),
        ratio_interval(waited, shifts).within(0),
        like,
    )
