"""The scan that drives reservoirs through a chunk of tape, and what it can keep of their states."""

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtt.models.reservoir import Reservoir, read_out
from jtt.models.tape import Rows
from jtt.runtime import PRECISION, kernel

TILE = 64


@dataclass(frozen=True)
class Nothing:
    """Only the last states are wanted."""

    def start(self, states: Array, rows: Rows, readout: Any) -> Any:
        return ()

    def add(self, kept: Any, step: Array, states: Array, rows: Rows, readout: Any) -> Any:
        return kept


@dataclass(frozen=True)
class Outputs:
    """(lanes, steps, outputs) of a readout, or without one the states themselves."""

    def start(self, states: Array, rows: Rows, readout: Any) -> Array:
        outputs = len(states if readout is None else readout)
        return jnp.zeros((states.shape[1], len(rows.live), outputs), jnp.float32)

    def add(self, kept: Array, step: Array, states: Array, rows: Rows, readout: Any) -> Array:
        outputs = states if readout is None else read_out(readout, states)
        return lax.dynamic_update_index_in_dim(kept, outputs.T, step, 1)


@dataclass(frozen=True)
class Products:
    """For states S = [A B] and a teacher T on the fitted rows, A'A and S'[B T 1]. Symmetry gives the rest.

    Each step's products are taken in `dtype`, and summed in float64.
    """

    dtype: str

    def start(self, states: Array, rows: Rows, readout: Any) -> tuple[Array, Array]:
        split, columns = self._split(states, rows)
        return jnp.zeros((split, split), jnp.float64), jnp.zeros((len(states), columns), jnp.float64)

    def add(self, kept: Any, step: Array, states: Array, rows: Rows, readout: Any) -> tuple[Array, Array]:
        split, fitted = self._split(states, rows)[0], rows.fitted[step]
        first = (states[:split] * fitted).astype(self.dtype)
        teacher = jnp.concatenate([rows.teacher * rows.fitted, rows.fitted], axis=1)[step]
        rest = jnp.concatenate([states[split:] * fitted, teacher]).astype(self.dtype)
        corner = jnp.matmul(first, first.T, precision=PRECISION)
        return kept[0] + corner, kept[1] + jnp.matmul(states.astype(self.dtype), rest.T, precision=PRECISION)

    @staticmethod
    def _split(states: Array, rows: Rows) -> tuple[int, int]:
        """The widths of A and of [B T 1]: about half each, with the second in whole tiles of a product."""
        total = len(states) + rows.teacher.shape[1] + 1
        split = min(len(states), max(0, total - TILE * math.ceil(total / 2 / TILE)))
        return split, total - split


Collector = Nothing | Outputs | Products


@kernel("collector", "at_once", "common")
def advance(
    collector: Collector,
    at_once: bool,
    common: int | None,
    reservoirs: Reservoir,
    readouts: Array | None,
    states: Array,
    chunk: Rows,
    steps: Array,
) -> tuple[Array, Any]:
    """Take `steps` steps from (reservoirs, units, lanes) states. Returns the new ones, and what was kept.

    Args:
        at_once: Vmap over the reservoirs, as suits a GPU. One after another, each stays in a CPU's cache.
        common: As in `Reservoir.step`.
    """
    # With the lanes last, fetching a unit's sources copies whole rows, and everything vectorises.
    rows: Any = Rows(*(jnp.swapaxes(part, 1, 2) for part in chunk))  # type: ignore[arg-type]
    room, lanes = len(rows.live), states.shape[-1]
    window, newest_first = len(rows.framed) - room + 1, rows.framed[::-1]

    def run(own: tuple[Reservoir, Any, Array]) -> tuple[Array, Any]:
        reservoir, readout, states = own

        def step(index: Array, carry: tuple[Array, Any]) -> tuple[Array, Any]:
            framed = lax.dynamic_slice_in_dim(newest_first, room - 1 - index, window).reshape(-1, lanes)
            inputs = jnp.concatenate([rows.summary[index], framed])
            states = reservoir.step(carry[0], inputs, rows.live[index], common)
            return states, collector.add(carry[1], index, states, rows, readout)

        return lax.fori_loop(0, steps, step, (states, collector.start(states, rows, readout)))

    stacked = reservoirs, readouts, states
    return jax.vmap(run)(stacked) if at_once else lax.map(run, stacked)
