"""Laskowski's network: one hidden layer of tanh units and a sigmoid output."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from jtt.runtime import PRECISION


class Network(NamedTuple):
    """The weights of a trained network, for inputs in their own units."""

    hidden_weights: np.ndarray  # (hidden, inputs)
    hidden_bias: np.ndarray  # (hidden,)
    output_weights: np.ndarray  # (hidden,)
    output_bias: np.ndarray  # ()

    def start(self) -> tuple[()]:
        return ()

    def step(self, state: tuple[()], inputs: Array) -> tuple[tuple[()], Array]:
        """The log odds for (..., inputs). A network keeps no state."""
        hidden = jnp.tanh(jnp.matmul(inputs, self.hidden_weights.T, precision=PRECISION) + self.hidden_bias)
        return state, jnp.matmul(hidden, self.output_weights, precision=PRECISION) + self.output_bias

    def predict(self, inputs: ArrayLike) -> np.ndarray:
        """The probability of a 1 for each row of (..., inputs)."""
        # Inputs far from zero, such as dates, would lose their differences in float32.
        with jax.enable_x64():
            return np.asarray(jax.nn.sigmoid(self.step((), jnp.asarray(inputs, float))[1]))
