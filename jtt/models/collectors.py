"""The scan that drives reservoirs through a chunk of tape, and what it can keep of their states."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jtt.models.reservoir import Reservoir, read_out
from jtt.models.tape import Rows
from jtt.runtime import PRECISION, kernel


@dataclass(frozen=True)
class Nothing:
    """Only the last states are wanted."""

    def start(self, states: Array, rows: Rows, readout: Any) -> Any:
        return ()

    def add(self, kept: Any, step: Array, states: Array, rows: Rows, readout: Any) -> Any:
        return kept


@dataclass(frozen=True)
class Outputs:
    """(steps, outputs, lanes) of a readout, or without one the states themselves."""

    def start(self, states: Array, rows: Rows, readout: Any) -> Array:
        outputs = len(states if readout is None else readout)
        return jnp.zeros((len(rows.live), outputs, states.shape[1]), jnp.float32)

    def add(self, kept: Array, step: Array, states: Array, rows: Rows, readout: Any) -> Array:
        outputs = states if readout is None else read_out(readout, states)
        return lax.dynamic_update_index_in_dim(kept, outputs, step, 0)


class Blocks(NamedTuple):
    """S'S without the block that symmetry gives, and [T 1]'S."""

    top: Any
    bottom: Any
    cross: Any


@dataclass(frozen=True)
class Products:
    """The `Blocks` of the fitted rows. Each step's products are taken in `dtype`, and summed in float64."""

    dtype: str

    def start(self, states: Array, rows: Rows, readout: Any) -> Blocks:
        units, split = len(states), self._split(states)
        shapes = (split, split), (units - split, units), (rows.teacher.shape[1] + 1, units)
        return Blocks(*(jnp.zeros(shape, jnp.float64) for shape in shapes))

    def add(self, kept: Blocks, step: Array, states: Array, rows: Rows, readout: Any) -> Blocks:
        def product(left: Array, right: Array) -> Array:
            return jnp.matmul(left, right.T, precision=PRECISION)

        states = (states * rows.fitted[step]).astype(self.dtype)
        teacher = jnp.concatenate([rows.teacher[step], rows.fitted[step]], dtype=self.dtype)
        top, bottom = jnp.split(states, [self._split(states)])
        return Blocks(
            kept.top + product(top, top),
            kept.bottom + product(bottom, states),
            kept.cross + product(teacher, states),
        )

    @staticmethod
    def _split(states: Array) -> int:
        return len(states) // 32 * 16


Collector = Nothing | Outputs | Products


@kernel("collector", "at_once")
def advance(
    collector: Collector,
    at_once: int | None,
    reservoirs: Reservoir,
    readouts: Array | None,
    states: Array,
    chunk: Rows,
    steps: Array,
) -> tuple[Array, Any]:
    """Take `steps` steps from (reservoirs, units, lanes) states. Returns the new ones, and what was kept.

    Args:
        at_once: How many reservoirs to vmap over, or None for one after another, which stays in cache.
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
            states = reservoir.step(carry[0], inputs) * rows.live[index]
            return states, collector.add(carry[1], index, states, rows, readout)

        return lax.fori_loop(0, steps, step, (states, collector.start(states, rows, readout)))

    return lax.map(run, (reservoirs, readouts, states), batch_size=at_once)
