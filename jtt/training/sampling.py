"""Minibatches that dwell on the exemplars that are hard to predict.

Most frames repeat the one before, and add little to a gradient but its cost. So exemplars are drawn in
proportion to how much they surprise a tiny N-gram, and weighted back. The gradient keeps its mean, and needs
about a quarter of the exemplars for the same variance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jtt.corpus.conversation import Conversation
from jtt.features.targets import Target

# Added to every surprise, for the sake of models that find other exemplars hard than the N-gram does.
LEAST_SURPRISE = 0.03


class Draws(NamedTuple):
    """Exemplars in a fixed random order, and weights with a mean of 1 that undo how they were drawn."""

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
        """By the label, the target party's last two frames and the partner's last one."""
        pieces, sizes = [], np.zeros(16, int)
        for conversation in conversations:
            labels = target.labels(conversation.activity)
            past = np.zeros((2, labels.shape[1] + 2), np.uint8)
            past[:, 2:] = conversation.activity[:, : labels.shape[1]]
            pieces.append((8 * past[:, :-2] + 4 * past[:, 1:-1] + 2 * past[::-1, 1:-1] + labels).ravel())
            sizes += np.bincount(pieces[-1], minlength=len(sizes))
        tally = sizes.reshape(-1, 2) + 1
        surprises = (tally[:, ::-1] / tally.sum(axis=1, keepdims=True)).ravel() + LEAST_SURPRISE
        return Strata(np.concatenate(pieces), sizes, surprises)

    @property
    def variance(self) -> float:
        """That of a gradient from `draw`, as a share of that from as many exemplars drawn evenly."""
        mean, square = (np.average(self.surprises**power, weights=self.sizes) for power in (1, 2))
        return float(mean**2 / square)

    def draw(self, size: int) -> Draws:
        shares = self.sizes * self.surprises
        counts = np.diff(np.round(np.cumsum(shares) / shares.sum() * size), prepend=0).astype(int)
        chosen, weights = [], []
        for kind in np.flatnonzero(counts):
            places = np.arange(counts[kind]) * self.sizes[kind] // counts[kind]
            chosen.append(np.flatnonzero(self.kinds == kind)[places].astype(np.int32))
            # Where every exemplar of a kind is drawn, some more often than others, each still counts once.
            copies = np.bincount(places)[places]
            weights.append(
                np.float32(max(1, self.sizes[kind] / counts[kind]) * size / len(self.kinds)) / copies
            )
        order = np.random.default_rng(0).permutation(size)
        return Draws(np.concatenate(chosen)[order], np.concatenate(weights, dtype=np.float32)[order])
