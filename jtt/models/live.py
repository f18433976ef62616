"""One frame of a model for many calls, as cheaply as JAX can be called."""

import math
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jtt.errors import JttError
from jtt.features.extraction import ACTIVITY
from jtt.models.forecaster import first_state
from jtt.models.model import Model
from jtt.runtime import kernel


class Stepper:
    """A model's state for some calls. Each argument of a JAX call costs time, so the state is one matrix.

    Attributes:
        sources: The rows of a frame: activity, then any energy and the user's features.
    """

    def __init__(self, model: Model, calls: int, device: Any = None) -> None:
        if model.acausal:
            raise JttError(
                f"{model.name} cannot run live: it was trained with {' and '.join(model.acausal)}, so it "
                "needs input from after the start of the frame that it predicts. Train it with the defaults."
            )
        forecaster = model.forecaster
        self.sources = (ACTIVITY, *forecaster.reader.sources)
        weights, structure = jax.tree.flatten(forecaster)
        start, layout = jax.tree.flatten(
            jax.device_get(first_state(forecaster, forecaster.origins(model.prior)))
        )
        self._step = _compiled(structure, layout, tuple(part.shape for part in start), self.sources)
        self._start = np.concatenate([part.ravel() for part in start], dtype=np.float32)[:, None]
        self._weights, self._state = jax.device_put((weights, self._start.repeat(calls, axis=1)), device)
        self.probabilities = self._start[-2:].repeat(calls, axis=1)
        self._lowest = np.full((len(self.sources), 2, calls), np.inf, np.float32)
        # Compiled now, so that no frame waits for it.
        self._step(self._weights, self._state, np.zeros_like(self._lowest))

    def step(self, frame: np.ndarray) -> np.ndarray:
        """Take a float32 (sources, 2, calls) frame, and return the (2, calls) forecast for the next."""
        self._state, probabilities = self._step(self._weights, self._state, frame)
        self.probabilities = np.asarray(probabilities)
        np.minimum(self._lowest, frame, out=self._lowest)
        return self.probabilities

    def in_silence(self, steps: int) -> np.ndarray:
        """(2, calls, steps): the forecasts after 0, 1, ... silent frames, which are only imagined."""
        silence, state, found = np.nan_to_num(self._lowest, posinf=0), self._state, [self.probabilities]
        silence[0] = 0
        while len(found) < steps:
            state, probabilities = self._step(self._weights, state, silence)
            found.append(np.asarray(probabilities))
        return np.stack(found, axis=-1)

    def reset(self, calls: np.ndarray) -> None:
        """Start again where (calls,) flags are set."""
        self._state = _restarted(self._state, self._start, calls)
        self._lowest[..., calls] = np.inf
        self.probabilities = np.where(calls, self._start[-2:], self.probabilities)


@cache
def _compiled(
    structure: Any, layout: Any, shapes: tuple[tuple[int, ...], ...], sources: tuple[str, ...]
) -> Any:
    edges = np.cumsum([math.prod(shape) for shape in shapes])[:-1]

    def step(weights: list[Array], state: Array, frame: Array) -> tuple[Array, Array]:
        parts = map(jnp.reshape, jnp.split(state, edges), shapes)
        forecaster = jax.tree.unflatten(structure, weights)
        stepped = forecaster.step(jax.tree.unflatten(layout, parts), dict(zip(sources, frame, strict=True)))
        return jnp.concatenate([part.ravel() for part in jax.tree.leaves(stepped)]), stepped.probabilities

    return kernel()(jax.vmap(step, in_axes=(None, -1, -1), out_axes=-1))


@kernel()
def _restarted(state: Array, start: Array, calls: Array) -> Array:
    return jnp.where(calls, start, state)
