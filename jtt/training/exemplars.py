"""Training data as the kernel reads it: a block of input vectors at a time, gathered from tables."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtt.features.contexts import input_order

Table = np.ndarray | Array


class Subset(NamedTuple):
    """Exemplars `first`, `first + stride`, ..., `size` of them, whose weights sum to `mass`."""

    first: Any
    stride: Any
    size: Any
    mass: Any

    @staticmethod
    def of(start: int, stop: int, stride: int = 1, mass: float | None = None) -> "Subset":
        size = len(range(start, stop, stride))
        return Subset(np.int32(start), np.int32(stride), np.int32(size), np.float32(mass or size))

    def batch(self, size: Array, turn: Array) -> "Subset":
        """Each turn the next `size` exemplars, round and round. On average they must weigh the same."""
        first = self.first + turn % (self.size // size) * size * self.stride
        return Subset(first, self.stride, size, self.mass * (size / self.size))

    def thinned(self, factor: Array, turn: Array) -> "Subset":
        """Every `factor`-th exemplar, starting somewhere new each turn. Only 1 suits weighted exemplars."""
        # Steps of the golden ratio keep successive samples far apart, and so uncorrelated.
        phase = turn.astype(jnp.uint32) * np.uint32(0x9E3779B9) >> 8
        offset = jnp.minimum((phase / 2**24 * factor).astype(jnp.int32), factor - 1)
        size = (self.size - offset + factor - 1) // factor
        mass = jnp.where(factor == 1, self.mass, size)
        return Subset(self.first + offset * self.stride, self.stride * factor, size, mass)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Exemplars:
    """An exemplar's inputs are, for each of its rows, that row of `summary` and `context` rows of `framed`.

    Sliding contexts are never written out, and a plain (X, y) is the case of a summary alone.

    Attributes:
        framed, summary: (table rows, columns). Either may have no columns.
        rows: (exemplars, parties): each party's newest row.
        labels: (exemplars,) from 0 to 1.
        weights: (exemplars,) how many times each counts, or None for once.
    """

    framed: Table
    summary: Table
    rows: Table
    labels: Table
    weights: Table | None
    context: int = field(metadata={"static": True})

    @property
    def order(self) -> np.ndarray:
        """The column of a block that holds each entry of the input vector, after the constant one."""
        order = input_order(self.rows.shape[1], self.context, self.framed.shape[1], self.summary.shape[1])
        return np.append(len(order), order)

    def taken(self, exemplars: np.ndarray, weights: np.ndarray) -> "Exemplars":
        """These exemplars alone, over the same tables."""
        return replace(
            self, rows=self.rows.take(exemplars, 0), labels=self.labels.take(exemplars), weights=weights
        )

    def block(self, subset: Subset, index: Array, size: int) -> tuple[Array, Array, Array]:
        """Block `index` of a subset: (size, columns) inputs, labels, and weights that are 0 past its end."""
        place = index * size + jnp.arange(size, dtype=jnp.int32)
        inside = place < subset.size
        chosen = subset.first + jnp.where(inside, place, 0) * subset.stride
        # The barriers keep XLA from redoing a gather for every element that needs it.
        rows = lax.optimization_barrier(take(self.rows, chosen).ravel())
        parts = [take(self.summary, rows)] if self.summary.shape[1] else []
        if self.framed.shape[1]:
            parts.append(jax.vmap(self._window)(rows))
        parts = lax.optimization_barrier([part.reshape(size, -1).astype(jnp.float32) for part in parts])
        # Writing each part into place is several times faster than XLA's concatenation.
        inputs, column = jnp.ones((size, len(self.order)), jnp.float32), 0
        for part in parts:
            inputs, column = lax.dynamic_update_slice(inputs, part, (0, column)), column + part.shape[1]
        weights = inside if self.weights is None else inside * take(self.weights, chosen)
        return inputs, take(self.labels, chosen), weights

    def _window(self, newest: Array) -> Array:
        first, size = (newest + 1 - self.context) * self.framed.shape[1], self.context * self.framed.shape[1]
        return lax.dynamic_slice_in_dim(self.framed.ravel(), first, size, allow_negative_indices=False)


def take(table: Table, rows: Table) -> Array:
    return jnp.asarray(table).at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)
