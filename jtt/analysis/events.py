"""Turn events: mutual silences after which the speaker goes on (a hold) or is replaced (a shift)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.models.model import Model
from jtt.models.offline import forecasts_in_silence
from jtt.models.turns import lookahead, shift_probability

CLEAR_US = MICROSECONDS


class Silences(NamedTuple):
    """Mutual silences, with times in microseconds.

    Attributes:
        speaker: The party who spoke before it, 0 or 1.
        shift: The other party speaks after it.
    """

    start: np.ndarray
    length: np.ndarray
    speaker: np.ndarray
    shift: np.ndarray


def find_silences(conversation: Conversation, framing: Framing, shortest_us: int) -> Silences:
    """The silences this long or longer where one party has the second before, and one the second after."""
    parties = conversation.speech(framing)
    speech = np.concatenate(parties)
    speech = speech[np.argsort(speech[:, 0], kind="stable")]
    start, end = np.maximum.accumulate(speech[:-1, 1]), speech[1:, 0]
    before = np.array([_alone(*pair, start - CLEAR_US, start) for pair in (parties, parties[::-1])])
    after = np.array([_alone(*pair, end, end + CLEAR_US) for pair in (parties, parties[::-1])])
    framed = end < conversation.frames * framing.step_us
    kept = (end - start >= shortest_us) & before.any(axis=0) & after.any(axis=0) & framed
    speaker, following = before[1, kept].astype(int), after[1, kept]
    return Silences(start[kept], (end - start)[kept], speaker, speaker != following)


def shift_probabilities(
    model: Model, heard: Sequence[Conversation], found: Sequence[Silences], real_us: int, frames: int
) -> list[np.ndarray]:
    """(silences, frames) for each conversation, as both parties stay silent.

    The first is from the latest forecast that is ready `real_us` into a silence. The model hears nothing real
    after that, so that it cannot tell how the silence ends.
    """
    ahead = lookahead(model)
    branches = [(silences.start + real_us) // model.framing.step_us for silences in found]
    each = forecasts_in_silence(model.forecaster, model.prior, heard, branches, frames + ahead - 1)
    return [
        shift_probability(sliding_window_view(forecasts, ahead, axis=-1), silences.speaker[:, None])
        for forecasts, silences in zip(each, found, strict=True)
    ]


def _alone(own: np.ndarray, other: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether the other party is silent in each span, and this one fills it once its pauses are bridged."""
    broken = _active(other, own[:-1, 1], own[1:, 0])
    firsts, lasts = np.append(own[:1, 0], own[1:, 0][broken]), np.append(own[:-1, 1][broken], own[-1:, 1])
    filled = np.searchsorted(firsts, start, side="right") > np.searchsorted(lasts, end)
    return filled & ~_active(other, start, end)


def _active(segments: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether any of the sorted, disjoint segments overlaps each span."""
    return np.searchsorted(segments[:, 0], end) > np.searchsorted(segments[:, 1], start, side="right")
