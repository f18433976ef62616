"""The fixed, random part of an echo state network.

    x[n] = (1 - a) x[n-1] + a tanh(W_in u[n] + b + W x[n-1])

Campbell and Scherer have a leak rate a of 1 and no bias b. Their W_back is in no equation, so nothing is fed
back.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtt.errors import JttError
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.runtime import PRECISION

MOST_DRAWS = 100
# Past either of these, a matrix product is quicker than fetching each unit's sources.
MOST_SPARSE_CONNECTIVITY, MOST_SPARSE_SOURCES = 0.12, 48


class Reservoir(NamedTuple):
    """Unit i hears `strengths[k, i]` times unit `sources[k, i]`, summed over the slots k.

    A dense reservoir has a slot for every unit in order, and so lists no sources.
    """

    input_weights: np.ndarray  # (units, inputs)
    bias: np.ndarray  # (units,)
    sources: np.ndarray  # (slots, units), or (0, units)
    strengths: np.ndarray  # (slots, units)
    leak_rate: Any  # (), or None to compile a quicker step for a rate of 1

    @property
    def matrix(self) -> np.ndarray:
        """(units, units): the recurrent weights W."""
        if not len(self.sources):
            return self.strengths.T
        matrix = np.zeros((len(self.bias),) * 2, self.strengths.dtype)
        np.add.at(matrix, (np.arange(len(self.bias)), self.sources), self.strengths)
        return matrix

    def step(
        self, states: Array, inputs: Array, live: Array | float = 1.0, common: int | None = None
    ) -> Array:
        """The next (units, lanes) states, given (inputs, lanes). A lane that is not live goes to zero.

        Args:
            common: Only the `crowded` units use more slots than this.
        """
        drive = jnp.matmul(self.input_weights, inputs, precision=PRECISION) + self.bias[:, None]
        if not len(self.sources):
            drive += jnp.matmul(self.strengths.T, states, precision=PRECISION)
        elif common is None:
            drive += self._heard(states, np.s_[:, :])
        else:
            further = drive[: self.crowded] + self._heard(states, np.s_[common:, : self.crowded])
            drive = lax.dynamic_update_slice(drive, further, (0, 0)) + self._heard(states, np.s_[:common, :])
        if self.leak_rate is None:
            return jnp.tanh(live * drive)
        return live * (1 - self.leak_rate) * states + self.leak_rate * jnp.tanh(live * drive)

    @property
    def crowded(self) -> int:
        """Units are drawn in order of how many sources they have, and the first few have most."""
        return self.bias.shape[-1] // 6

    def _heard(self, states: Array, part: tuple[slice, slice]) -> Any:
        return sum(
            strengths[:, None] * states.at[sources].get(mode="promise_in_bounds", wrap_negative_indices=False)
            for sources, strengths in zip(self.sources[part], self.strengths[part], strict=True)
        )

    def padded(self, inputs: int, slots: int) -> "Reservoir":
        """The same reservoir with further inputs and slots, all of weight zero."""
        more = [(0, slots - len(self.strengths)), (0, 0)]
        return self._replace(
            input_weights=np.pad(self.input_weights, [(0, 0), (0, inputs - self.input_weights.shape[1])]),
            sources=np.pad(self.sources, more),
            strengths=np.pad(self.strengths, more),
        )

    def check(self) -> None:
        """Raise a ValueError unless the arrays, such as a file's, fit together."""
        units, slots = len(self.input_weights), len(self.sources)
        shapes = [np.shape(array) for array in self[1:]]
        expected = [(units,), (slots, units), (slots or units, units), ()]
        if shapes != expected or not np.isin(self.sources, range(units)).all():
            raise ValueError("a reservoir's arrays do not fit together")


class CalibratedReservoir(NamedTuple):
    """A reservoir, a linear readout, and a piecewise linear map from that to log odds: a `Predictor`."""

    input_weights: np.ndarray
    bias: np.ndarray
    sources: np.ndarray
    strengths: np.ndarray
    leak_rate: np.ndarray
    readout: np.ndarray  # (units + 1,), the intercept last
    knots: np.ndarray  # (knots,), rising
    log_odds: np.ndarray  # (knots,)

    def start(self) -> Array:
        return jnp.zeros(len(self.bias), jnp.float32)

    def step(self, state: Array, inputs: Array) -> tuple[Array, Array]:
        states = Reservoir(*self[:5]).step(state[:, None], inputs[:, None])
        output = read_out(self.readout[None], states)[0, 0]
        return states[:, 0], jnp.interp(output, self.knots, self.log_odds)


def read_out(readout: Any, states: Array) -> Array:
    """(outputs, lanes), from an (outputs, units + 1) readout whose last column is the intercept."""
    return jnp.matmul(readout[:, :-1], states, precision=PRECISION) + readout[:, -1:]


def draw_reservoir(settings: ReservoirSettings, inputs: int, *, biased: bool = False) -> Reservoir:
    """Uniform weights that follow the seed alone. Other scales or further inputs leave the rest as it is."""
    sources, strengths = recurrence(settings)
    generator = np.random.default_rng([settings.seed, 1])
    weights = settings.input_scale * generator.uniform(-1, 1, (1 + inputs, settings.units))
    single = weights.astype(np.float32)
    leak_rate = np.array(settings.leak_rate, np.float32)
    return Reservoir(single[1:].T, biased * single[0], sources, strengths, leak_rate)


def recurrence(settings: ReservoirSettings) -> tuple[np.ndarray, np.ndarray]:
    """The `sources` and `strengths` of a reservoir."""
    units, connectivity = settings.units, settings.connectivity
    if settings.spectral_radius:
        sources, strengths = _unit_recurrence(units, connectivity, settings.seed)
    else:
        sources, strengths = _in_slots(np.zeros((units, units)), connectivity)
    return sources, (settings.spectral_radius * strengths).astype(np.float32)


@lru_cache(maxsize=1024)
def _unit_recurrence(units: int, connectivity: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Recurrent weights of spectral radius 1. Weights that form no loop have none, and are drawn again."""
    generator = np.random.default_rng([seed, 0])
    for _ in range(MOST_DRAWS):
        matrix = np.zeros(units * units)
        count = generator.binomial(matrix.size, connectivity)
        matrix[generator.choice(matrix.size, count, replace=False)] = generator.uniform(-1, 1, count)
        order = np.argsort(-np.count_nonzero(matrix.reshape(units, units), axis=1), kind="stable")
        matrix = matrix.reshape(units, units)[np.ix_(order, order)]
        if len(looping := _between_loops(matrix)):
            return _in_slots(matrix / np.abs(np.linalg.eigvals(looping)).max(), connectivity)
    raise JttError(
        f"A reservoir with units={units} and connectivity={connectivity:g} is too sparse to have a spectral "
        f"radius: {MOST_DRAWS} draws had no loop. Raise either, or set spectral_radius to 0."
    )


def _between_loops(matrix: np.ndarray) -> np.ndarray:
    """The matrix without the units that no loop feeds or that feed no loop, whose eigenvalues are zero."""
    while not (kept := matrix.any(axis=0) & matrix.any(axis=1)).all():
        matrix = matrix[np.ix_(kept, kept)]
    return matrix


def _in_slots(matrix: np.ndarray, connectivity: float) -> tuple[np.ndarray, np.ndarray]:
    if connectivity > min(MOST_SPARSE_CONNECTIVITY, MOST_SPARSE_SOURCES / len(matrix)):
        return np.zeros((0, len(matrix)), np.int32), matrix.T.astype(np.float32)
    slots = max(1, np.count_nonzero(matrix, axis=1).max())
    sources = np.argsort(matrix == 0, axis=1, kind="stable")[:, :slots]
    return sources.T.astype(np.int32), np.take_along_axis(matrix, sources, axis=1).T.astype(np.float32)
