"""What a corpus holds, in continuous time."""

from typing import NamedTuple

import numpy as np

from jtt.corpus.conversation import Conversation, Corpus, Segments
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.segments import merge, overlap_us, total_us


class Summary(NamedTuple):
    """One conversation in figures.

    Attributes:
        seconds: The time that its whole frames cover.
        pause_seconds: Each silence of both parties after which the last speaker goes on.
        gap_seconds: Each silence of both parties after which the other party speaks.
    """

    conversation: str
    speakers: tuple[str, str]
    split: str | None
    frames: int
    seconds: float
    speech_seconds: tuple[float, float]
    overlap_seconds: float
    pause_seconds: np.ndarray
    gap_seconds: np.ndarray
    repairs: tuple[str, ...]


def summarise(corpus: Corpus) -> list[Summary]:
    """A summary of each conversation."""
    return [_summary(conversation, corpus.framing) for conversation in corpus]


def _summary(conversation: Conversation, framing: Framing) -> Summary:
    first, second = conversation.speech(framing)
    return Summary(
        conversation.name,
        conversation.parties,
        conversation.split,
        conversation.frames,
        conversation.frames * framing.step_us / MICROSECONDS,
        (total_us(first) / MICROSECONDS, total_us(second) / MICROSECONDS),
        overlap_us(first, second) / MICROSECONDS,
        *_silences((first, second)),
        conversation.repairs,
    )


def _silences(segments: Segments) -> tuple[np.ndarray, np.ndarray]:
    anyone = merge(np.concatenate(segments))
    begins, ends = anyone[:-1, 1], anyone[1:, 0]
    resumed = np.zeros(len(begins), bool)
    for own in filter(len, segments):
        resumed |= _among(begins, own[:, 1]) & _among(ends, own[:, 0])
    seconds = (ends - begins) / MICROSECONDS
    return seconds[resumed], seconds[~resumed]


def _among(times: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    """`np.isin`, without its sort."""
    return ascending.take(ascending.searchsorted(times), mode="clip") == times
