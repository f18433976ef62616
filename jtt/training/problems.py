"""A problem: exemplars, which of them train, and how losses add up to scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import repeat
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from jtt.features.counts import Histories, prefix_starts
from jtt.runtime import aligned_zeros, on_every_core
from jtt.training.exemplars import Exemplars, Subset
from jtt.training.sampling import Draws

SCORED_AT_ONCE = 65_536
PROBED_ONE_IN, LEAST_PROBED = 8, 4096
# Histories repeat, so it takes a far thinner sample of the exemplars to leave one in eight of them.
COUNTED_PROBE_STRIDE = 64
COUNTED_ROWS = 2**18

Losses = Callable[[Subset], np.ndarray]
"""The (networks, exemplars) losses of at most `SCORED_AT_ONCE` exemplars."""


class Parts(NamedTuple):
    """Exemplars lie in scored parts: the training set, then each dev and each test conversation."""

    bounds: np.ndarray
    dev_parts: int

    @property
    def train(self) -> slice:
        return slice(0, int(self.bounds[1]))

    @property
    def dev(self) -> slice:
        return slice(int(self.bounds[1]), int(self.bounds[1 + self.dev_parts]))


@dataclass(frozen=True, eq=False)
class Problem:
    """Exemplars listed one by one.

    Attributes:
        summary_gain: Scales the summaries against the frames. Below 1, networks lean on them less.
        draws: The training exemplars that minibatches are cut from, if the schedule has any.
    """

    data: Exemplars
    parts: Parts
    summary_gain: float = field(default=1.0, kw_only=True)
    draws: Draws | None = field(default=None, kw_only=True)

    def train(self, stride: int) -> Subset:
        return Subset.of(0, self.parts.train.stop, stride)

    def probe(self, stride: int) -> tuple[Subset, int]:
        """Where SCG takes its curvature: from a changing one in so many of these exemplars."""
        subset = self.train(stride)
        return subset, int(np.clip(subset.size // LEAST_PROBED, 1, PROBED_ONE_IN))

    def part_losses(self, losses: Losses) -> np.ndarray:
        """(parts, networks) summed losses."""
        bounds = self.parts.bounds

        def sums(subset: Subset) -> np.ndarray:
            found, edges = losses(subset), np.clip(bounds - subset.first, 0, subset.size)
            present, summed = np.flatnonzero(np.diff(edges)), np.zeros((len(bounds) - 1, len(found)))
            summed[present] = np.add.reduceat(found, edges[present], axis=1).T
            return summed

        return reduce(np.add, on_every_core(sums, _pieces(bounds[-1])))

    def inputs(self, exemplars: np.ndarray) -> np.ndarray:
        """These exemplars' input vectors, written out."""
        data = self.data
        rows = data.rows[exemplars]
        parts = data.summary[rows], data.framed[rows[..., None] + np.arange(1 - data.context, 1)]
        return np.hstack([part.reshape(len(rows), -1) for part in parts], dtype=float)[:, data.order[1:]]

    def sample(self, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """About `most` input vectors, with labels and weights, that stand for the training set."""
        data = jax.device_get(self.data)
        subset = self.train(max(1, self.parts.train.stop // most) if data.weights is None else 1)
        chosen = subset.first + subset.stride * np.arange(subset.size)
        weights = np.ones(len(chosen)) if data.weights is None else data.weights[chosen]
        return self.inputs(chosen), data.labels[chosen], weights


@dataclass(frozen=True, eq=False)
class Tallies:
    """The histories of a corpus, tallied for each scored part."""

    histories: Histories
    parts: Parts
    _by_stride: dict[int, np.ndarray] = field(default_factory=dict)

    def every(self, stride: int) -> np.ndarray:
        """The tally of every `stride`-th training exemplar."""
        if stride not in self._by_stride:
            self._by_stride[stride] = self.histories.tally(slice(0, self.parts.train.stop, stride))
        return self._by_stride[stride]

    @property
    def train(self) -> np.ndarray:
        return self.every(1)

    @cached_property
    def dev(self) -> np.ndarray:
        return self.histories.tally(self.parts.dev)

    @cached_property
    def _held_out(self) -> sparse.csr_array:
        bounds = self.parts.bounds[1:]
        cells = self.histories.cells[bounds[0] :].copy()
        shape = len(bounds) - 1, 2 * len(self.histories.bits)
        matrix = sparse.csr_array((np.ones(len(cells), np.float32), cells, bounds - bounds[0]), shape)
        matrix.sum_duplicates()
        return matrix

    def part_losses(self, firsts: np.ndarray, losses: np.ndarray) -> np.ndarray:
        """(parts, models) sums, from (prefixes, 2, models) losses of prefixes that begin at `firsts`."""
        losses = losses.astype(np.float64).repeat(np.diff(firsts, append=len(self.train)), axis=0)
        losses = losses.reshape(-1, losses.shape[-1])
        return np.vstack([np.einsum("c,cm->m", self.train.ravel(), losses), self._held_out @ losses])


@dataclass(frozen=True, eq=False)
class CountedProblem(Problem):
    """Each distinct history once, weighted by how often it occurs, which gives the same loss.

    Attributes:
        firsts: The first of the tallied histories that begins with each row of the table.
    """

    tallies: Tallies
    firsts: np.ndarray
    train_subsets: dict[int, Subset]

    @staticmethod
    def of(tallies: Tallies, width: int, columns: int, strides: Iterable[int]) -> "CountedProblem":
        """The problem for the first `width` bits, padded to `columns` and to one of very few lengths."""
        bits = tallies.histories.bits[:, :width]
        firsts = prefix_starts(bits)
        # First comes every prefix with each label, for scoring.
        sections = [(np.arange(2 * len(firsts)) // 2, np.tile(np.eye(2), (len(firsts), 1)))]
        strides = sorted({1, COUNTED_PROBE_STRIDE, *strides})
        for stride in strides:
            tally = np.add.reduceat(tallies.every(stride), firsts)
            sections.append((seen := np.flatnonzero(tally.any(axis=1)), tally[seen]))
        bounds = np.cumsum([len(rows) for rows, _ in sections])
        masses = [tally.sum() for _, tally in sections[1:]]
        subsets = map(Subset.of, bounds, bounds[1:], repeat(1), masses)

        length = max(COUNTED_ROWS, 1 << int(bounds[-1]).bit_length())
        rows, tally = (np.concatenate(part) for part in zip(*sections, strict=True))
        table = _padded(bits[firsts], (length // 2, columns), np.uint8)
        labels, weights = (
            _padded(x, (length,), np.float32) for x in (tally[:, 1] / tally.sum(1), tally.sum(1))
        )
        data = Exemplars(
            table[:, :0], table, _padded(rows[:, None], (length, 1), np.int32), labels, weights, 1
        )
        return CountedProblem(data, tallies.parts, tallies, firsts, dict(zip(strides, subsets, strict=True)))

    def train(self, stride: int) -> Subset:
        return self.train_subsets[stride]

    def probe(self, stride: int) -> tuple[Subset, int]:
        many = self.train(stride).size > LEAST_PROBED
        return self.train(max(stride, COUNTED_PROBE_STRIDE if many else 1)), 1

    def part_losses(self, losses: Losses) -> np.ndarray:
        pieces = [*map(losses, _pieces(2 * len(self.firsts)))]
        return self.tallies.part_losses(self.firsts, np.hstack(pieces).T.reshape(len(self.firsts), 2, -1))


def _pieces(exemplars: int) -> list[Subset]:
    return [Subset.of(at, min(at + SCORED_AT_ONCE, exemplars)) for at in range(0, exemplars, SCORED_AT_ONCE)]


def _padded(array: np.ndarray, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    padded = aligned_zeros(shape, dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded
