"""Minibatches that dwell on the exemplars that are hard to predict.

Most frames repeat the one before, and add little to a gradient but its cost. So exemplars are drawn in
proportion to how much they surprise a tiny N-gram, and weighted back. The gradient keeps its mean, and needs
about a quarter of the exemplars for the same variance. Every minibatch also holds each kind of exemplar in
its due share, which saves more where the last few frames are most of what a model sees.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from jtt.corpus.conversation import Conversation
from jtt.features.counts import append_frames
from jtt.features.targets import Target

# Added to every surprise, for the sake of models that find other exemplars hard than the N-gram does.
LEAST_SURPRISE = 0.03
GOLDEN_SECTION = (5**0.5 - 1) / 2


class Draws(NamedTuple):
    """Exemplars in a fixed, well mixed order, and weights with a mean of 1 that undo how they were drawn."""

    exemplars: np.ndarray
    weights: np.ndarray


class Strata(NamedTuple):
    """Training exemplars, sorted into a few kinds.

    Attributes:
        kinds: (exemplars,) uint8.
        sizes, surprises: (kinds,) how many there are of each, and the error that a model can expect on one.
    """

    kinds: np.ndarray
    sizes: np.ndarray
    surprises: np.ndarray

    @staticmethod
    def uniform(exemplars: int) -> "Strata":
        return Strata(np.zeros(exemplars, np.uint8), np.array([exemplars]), np.ones(1))

    @staticmethod
    def of(conversations: Sequence[Conversation], target: Target) -> "Strata":
        """By a byte: the label, both parties' last three frames, and the target party's one before."""
        pieces, sizes = [], np.zeros(256, int)
        for conversation in conversations:
            kinds = target.labels(conversation.activity).astype(np.uint8)
            append_frames(kinds, conversation.activity, range(1, 4), parties=2)
            append_frames(kinds, conversation.activity, range(4, 5), parties=1)
            pieces.append(kinds.ravel())
            sizes += np.bincount(pieces[-1], minlength=len(sizes))
        tally = sizes.reshape(2, -1) + 1
        surprises = (tally[::-1] / tally.sum(axis=0)).ravel() + LEAST_SURPRISE
        return Strata(np.concatenate(pieces), sizes, surprises)

    @property
    def variance(self) -> float:
        """That of a gradient from `draw`, as a share of that from as many exemplars drawn evenly."""
        mean, square = (np.average(self.surprises**power, weights=self.sizes) for power in (1, 2))
        return float(mean**2 / square)

    def draw(self, size: int) -> Draws:
        shares = self.sizes * self.surprises
        counts = np.diff(np.round(np.cumsum(shares) / shares.sum() * size), prepend=0).astype(int)
        members = np.split(np.argsort(self.kinds, kind="stable"), np.cumsum(self.sizes))
        chosen, weights, rng = [], [], np.random.default_rng(0)
        for kind in np.flatnonzero(counts):
            places = (2 * rng.permutation(counts[kind]) + 1) * self.sizes[kind] // (2 * counts[kind])
            chosen.append(members[kind][places].astype(np.int32))
            # Where every exemplar of a kind is drawn, some more often than others, each still counts once.
            copies = np.bincount(places)[places]
            weights.append(
                np.float32(max(1, self.sizes[kind] / counts[kind]) * size / len(self.kinds)) / copies
            )
        # Golden steps through the sorted draws spread every run of them evenly over the kinds.
        step = next(step for step in count(round(size * GOLDEN_SECTION)) if math.gcd(step, size) == 1)
        order = np.arange(size) * step % size
        return Draws(np.concatenate(chosen)[order], np.concatenate(weights, dtype=np.float32)[order])
