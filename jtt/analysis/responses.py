"""Campbell and Scherer's task: tell one party's activity from the partner's, and how wrong an answer is."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jtt.analysis.scores import Interval, Score
from jtt.corpus.conversation import Conversation
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.models.tape import Series
from jtt.training.reservoir_packs import TEACHER

ERRORS = ("frame_error", "density_error")
SILENCE = -1.0


class Side(NamedTuple):
    """The party of a conversation whose activity is to be told."""

    conversation: Conversation
    party: int

    @property
    def activity(self) -> np.ndarray:
        """(2, frames): its own, then its partner's."""
        return self.conversation.activity[:: 1 - 2 * self.party]


@dataclass(frozen=True, eq=False)
class Responses:
    """A `Task` on (2, frames) activities: the first row is the target, and the second, as +-1, the input.

    Attributes:
        window_frames: The length of the windows in which `density_error` compares shares of speech.
    """

    activities: Sequence[np.ndarray]
    window_frames: int

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([activity.shape[1] for activity in self.activities])

    def series(self, index: int, window: int) -> Series:
        own, partner = 2 * self.activities[index][:, :, None].astype(np.float32) - 1
        return Series.of(partner, TEACHER * own, window, SILENCE)

    def score(self, index: int, outputs: np.ndarray, settings: ReservoirSettings) -> tuple[float, float]:
        return self.errors(index, np.tanh(outputs[0]) > settings.threshold)

    def errors(self, index: int, answer: np.ndarray) -> tuple[float, float]:
        """The `ERRORS` over the frames that both have. Without a whole window the second is NaN."""
        real = self.activities[index][0, : len(answer)]
        excess = answer[: len(real)].view(np.int8) - real.view(np.int8)
        whole = excess[: len(excess) - len(excess) % self.window_frames].reshape(-1, self.window_frames)
        density_error = np.abs(whole.sum(axis=1)).sum() / whole.size if whole.size else np.nan
        return np.count_nonzero(excess) / len(excess), density_error


def baseline_answers(side: Side, following: Side | None) -> dict[str, np.ndarray]:
    """The answers that need no training, given the same side of the set's next conversation, if any."""
    coin = np.random.default_rng([zlib.crc32(side.conversation.name.encode(errors="replace")), side.party])
    answers = {"opposite": ~side.activity[1], "random": coin.random(side.conversation.frames) < 0.5}
    return answers | ({"switched": following.activity[0]} if following else {})


def mean_by_conversation(values: np.ndarray, conversations: np.ndarray) -> Interval:
    """The mean of the values that are defined, with an interval from resampling their conversations."""
    places, defined = np.unique(conversations, return_inverse=True)[1], ~np.isnan(values)
    return (
        Score(np.bincount(places, np.nan_to_num(values)), np.bincount(places, defined))
        .interval()
        .within(0, 1)
    )
