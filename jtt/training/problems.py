"""A problem: exemplars, which of them train, and how losses add up to scores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import jax
import numpy as np
from scipy import sparse

from jtt.features.counts import Histories, merge_prefixes
from jtt.runtime import rounded_up
from jtt.training.exemplars import Exemplars, Subset

SCORED_AT_ONCE = 65_536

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
    """

    data: Exemplars
    parts: Parts
    summary_gain: float = field(default=1.0, kw_only=True)

    def train(self, stride: int) -> Subset:
        return Subset.of(0, self.parts.train.stop, stride)

    def part_losses(self, losses: Losses) -> np.ndarray:
        """(parts, networks) summed losses."""
        bounds, sums = self.parts.bounds, np.zeros(())
        for start, found in _in_pieces(losses, bounds[-1]):
            edges = np.clip(bounds - start, 0, found.shape[1])
            present = np.flatnonzero(np.diff(edges))
            sums = sums if start else np.zeros((len(bounds) - 1, len(found)))
            sums[present] += np.add.reduceat(found, edges[present], axis=1).T
        return sums

    def sample(self, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """About `most` input vectors, with labels and weights, that stand for the training set."""
        data = jax.device_get(self.data)
        subset = self.train(max(1, self.parts.train.stop // most) if data.weights is None else 1)
        chosen = subset.first + subset.stride * np.arange(subset.size)
        rows = data.rows[chosen]
        parts = data.summary[rows], data.framed[rows[..., None] + np.arange(1 - data.context, 1)]
        columns = np.hstack([part.reshape(len(rows), -1) for part in parts], dtype=float)
        weights = np.ones(len(rows)) if data.weights is None else data.weights[chosen]
        return columns[:, data.order[1:]], data.labels[chosen], weights


@dataclass(frozen=True, eq=False)
class Tallies:
    """The histories of a corpus, tallied for each scored part."""

    histories: Histories
    parts: Parts

    @cached_property
    def train(self) -> np.ndarray:
        return self.histories.tally(self.parts.train)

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

    def part_losses(self, losses: np.ndarray) -> np.ndarray:
        """(parts, models) sums, from the (2 * histories, models) loss of each history and label."""
        losses = losses.astype(np.float64)
        return np.vstack([np.einsum("c,cm->m", self.train.ravel(), losses), self._held_out @ losses])


@dataclass(frozen=True, eq=False)
class CountedProblem(Problem):
    """Each distinct history once, weighted by how often it occurs, which gives the same loss."""

    tallies: Tallies
    train_subsets: dict[int, Subset]

    @staticmethod
    def of(tallies: Tallies, width: int, strides: Iterable[int]) -> "CountedProblem":
        """The problem for the first `width` bits. All widths have the same shapes, and so one kernel."""
        bits, size = tallies.histories.bits, tallies.parts.train.stop
        train = {
            s: tallies.train if s == 1 else tallies.histories.tally(slice(0, size, s))
            for s in sorted({1, *strides})
        }
        # First come every history with each label, for scoring.
        sections = [(np.arange(2 * len(bits)) // 2, np.tile(np.eye(2), (len(bits), 1)))]
        sections += [merge_prefixes(bits, tally, width) for tally in train.values()]
        bounds = np.cumsum([len(rows) for rows, _ in sections])
        subsets = (
            Subset.of(start, stop, mass=tally.sum())
            for start, stop, (_, tally) in zip(bounds, bounds[1:], sections[1:], strict=False)
        )
        table_rows = rounded_up(len(bits), least=4096)
        rows, tally = (
            _padded(np.concatenate(part), (len(sections) + 1) * table_rows)
            for part in zip(*sections, strict=True)
        )
        weights = tally.sum(axis=1).astype(np.float32)
        labels = (tally[:, 1] / np.maximum(weights, 1)).astype(np.float32)
        table = _padded(bits, table_rows).astype(np.float32)
        data = Exemplars(table[:, :0], table, rows.astype(np.int32)[:, None], labels, weights, context=1)
        return CountedProblem(data, tallies.parts, tallies, dict(zip(train, subsets, strict=True)))

    def train(self, stride: int) -> Subset:
        return self.train_subsets[stride]

    def part_losses(self, losses: Losses) -> np.ndarray:
        pieces = [found for _, found in _in_pieces(losses, 2 * len(self.tallies.histories.bits))]
        return self.tallies.part_losses(np.hstack(pieces).T)


def _in_pieces(losses: Losses, exemplars: int) -> Iterator[tuple[int, np.ndarray]]:
    for start in range(0, exemplars, SCORED_AT_ONCE):
        yield start, losses(Subset.of(start, min(start + SCORED_AT_ONCE, exemplars)))


def _padded(array: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([array, np.zeros((rows - len(array), *array.shape[1:]), array.dtype)])
