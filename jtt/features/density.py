"""Campbell and Scherer's utterance density: an utterance's duration over the pauses before and after it."""

from typing import NamedTuple

import numpy as np

from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.segments import merge
from jtt.errors import JttError

BRIDGE_MS, MOST_BRIDGE_MS = 200, 60_000
WINDOW_SECONDS = 10


class Density(NamedTuple):
    """One party's utterances.

    Attributes:
        utterances: (utterances, 2): starts and ends in seconds.
        values: (utterances,) densities.
        averages: For each whole 10 s window, the mean density of the utterances that reach into it, or 0.
    """

    utterances: np.ndarray
    values: np.ndarray
    averages: np.ndarray


def utterance_density(
    conversation: Conversation, framing: Framing | None = None, bridge_ms: float = BRIDGE_MS
) -> tuple[Density, Density]:
    """Each party's density, where a pause shorter than `bridge_ms` lies within an utterance.

    The conversation's start and end bound the first and last pause. Two pauses count as at least one frame
    together, so an utterance with none beside it has a finite density.
    """
    if not 0 <= bridge_ms <= MOST_BRIDGE_MS:
        raise JttError(f"bridge_ms must be between 0 and {MOST_BRIDGE_MS:,}, not {bridge_ms}.")
    framing = framing or Framing()
    first, second = (
        _density(merge(segments, round(1000 * bridge_ms)), conversation.frames, framing.step_us)
        for segments in conversation.speech(framing)
    )
    return first, second


def _density(utterances: np.ndarray, frames: int, step_us: int) -> Density:
    starts, ends = utterances.T
    end_us, window_us = frames * step_us, WINDOW_SECONDS * MICROSECONDS
    pauses = np.maximum(np.append(starts, end_us) - np.append(0, ends), 0)
    values = (ends - starts) / np.maximum(pauses[:-1] + pauses[1:], step_us)
    edges = np.arange(end_us // window_us + 1) * window_us
    first, stop = np.searchsorted(ends, edges[:-1], side="right"), np.searchsorted(starts, edges[1:])
    sums = np.append(0, values.cumsum())
    return Density(
        utterances / MICROSECONDS, values, (sums[stop] - sums[first]) / np.maximum(stop - first, 1)
    )
