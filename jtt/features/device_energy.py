"""Framed log energy on JAX, for audio that is on a device already or inside a jitted program."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jtt.corpus.framing import Framing
from jtt.errors import JttError
from jtt.features.energy import EnergyMeter, hann_weights, log_energy

BATCH_FRAMES = 32


@functools.partial(jax.jit, static_argnames=("rate", "framing"))
def framed_energy(samples: ArrayLike, rate: int, framing: Framing | None = None) -> jax.Array:
    """The (channels, frames) energies of a whole (samples, channels) recording, as `EnergyMeter` gives them.

    Samples are int16, or floats in [-1, 1]. `jax.vmap` maps it over recordings of one length.

    >>> framed_energy(np.zeros((2000, 2), np.float32), 8000).shape
    (2, 2)
    """
    audio, meter = jnp.asarray(samples), EnergyMeter(rate, framing or Framing())
    if audio.ndim != 2 or not (audio.dtype == jnp.int16 or jnp.issubdtype(audio.dtype, jnp.floating)):
        raise JttError(
            f"Audio is (samples, channels) of int16 or floats, not {audio.shape} of {audio.dtype}."
        )
    window, channels = meter.window_samples, audio.shape[1]
    padded = jnp.pad(audio, ((window, 0), (0, 0)))
    weights = hann_weights(window, 1, channels, audio.dtype)

    def energy(start: jax.Array) -> jax.Array:
        row = jax.lax.dynamic_slice_in_dim(padded, start, window).reshape(1, -1)
        return log_energy(row.astype(jnp.float32) ** 2 @ weights, channels, jnp.log10)[0]

    starts = meter.end_of(np.arange(meter.frames_in(len(audio))))
    with jax.default_matmul_precision("highest"):
        return jax.lax.map(energy, starts, batch_size=BATCH_FRAMES).T
