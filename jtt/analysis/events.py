"""Turn events: the mutual silences after which the speaker either goes on (a hold) or is replaced (a shift)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import MICROSECONDS, Framing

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
    """The silences of at least this length where one party has the second before, and one the second after."""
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


def shift_probability(probabilities: ArrayLike, speaker: ArrayLike) -> np.ndarray:
    """The chance that the other party speaks next, as its share of the two parties' probabilities.

    >>> shift_probability([0.1, 0.3], speaker=0).round(2).item()
    0.75

    Args:
        probabilities: (2, ...) forecasts, made during a mutual silence.
        speaker: The party who spoke last, 0 or 1, or an array of them.
    """
    a, b = np.asarray(probabilities, float) + np.finfo(np.float32).tiny
    return np.where(speaker, a, b) / (a + b)


def _alone(own: np.ndarray, other: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether the other party is silent in each span, and this one fills it once its pauses are bridged."""
    broken = _active(other, own[:-1, 1], own[1:, 0])
    firsts, lasts = np.append(own[:1, 0], own[1:, 0][broken]), np.append(own[:-1, 1][broken], own[-1:, 1])
    filled = np.searchsorted(firsts, start, side="right") > np.searchsorted(lasts, end)
    return filled & ~_active(other, start, end)


def _active(segments: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether any of the sorted, disjoint segments overlaps each span."""
    return np.searchsorted(segments[:, 0], end) > np.searchsorted(segments[:, 1], start, side="right")
