"""Conversations as frames, and a corpus of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from jtt.corpus.framing import Framing

SETS = ("train", "dev", "test")


@dataclass(frozen=True, eq=False)
class Conversation:
    """Two parties' speech activity and frame features. Party a comes first everywhere.

    Attributes:
        name: Unique in its corpus.
        activity: (2, frames) bool.
        features: (2, frames) float32 arrays by name: `energy` where there is audio, and any of the user's.
        speakers: Each party as a person across the corpus, or None where that is unknown.
        split: `train`, `dev`, `test` or None.
        group: The partner group of Campbell and Scherer's protocol, or None.
        segments: Each party's sorted, disjoint (n, 2) speech segments in microseconds, where known.
    """

    name: str
    activity: np.ndarray
    features: Mapping[str, np.ndarray] = field(default_factory=dict)
    speakers: tuple[str | None, str | None] = (None, None)
    split: str | None = None
    group: str | None = None
    segments: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def frames(self) -> int:
        return self.activity.shape[1]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Conversations that share a framing.

    Attributes:
        simulated: The conversations come from jtt's simulator.
        detected: Some speech activity comes from jtt's detector, not from an annotation.
        notes: Sentences that belong beside any result, such as that speakers recur across sets.
    """

    conversations: Sequence[Conversation]
    framing: Framing = field(default_factory=Framing)
    simulated: bool = False
    detected: bool = False
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Conversation]:
        return iter(self.conversations)

    def __len__(self) -> int:
        return len(self.conversations)

    def subset(self, split: str) -> "Corpus":
        """The conversations of one set."""
        return replace(self, conversations=tuple(c for c in self if c.split == split))
