"""Framed log energy, for whole recordings and for live audio alike.

    e[t] = log10(1e-10 + sum_u w[u] x[end(t) - W + u]^2)

w is a periodic Hann window of W samples with unit sum, and end(t) is the first sample at or after the end of
frame t. Each window is placed from its absolute time, so no sample rate drifts.
"""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.limits import SAMPLE_RATES
from jtt.errors import JttError

SILENT_ENERGY = -10.0
"""The energy of digital silence."""

INT16_SCALE = 2**15
BATCH_SAMPLES = 2**19
FEW_FRAMES = 4


class EnergyState(NamedTuple):
    """The last window's worth of samples, (window, channels), and the number of samples so far."""

    tail: np.ndarray
    samples: int


@dataclass(frozen=True)
class EnergyMeter:
    """Energies of audio that arrives in chunks of any size.

    >>> meter = EnergyMeter(rate=8000)
    >>> state, energy = meter.step(meter.init(), np.zeros((2000, 2), np.float32))
    >>> energy.shape
    (2, 2)
    """

    rate: int
    framing: Framing = field(default_factory=Framing)

    def __post_init__(self) -> None:
        if self.rate not in SAMPLE_RATES:
            raise JttError(
                f"The sample rate must be {SAMPLE_RATES[0]:,} to {SAMPLE_RATES[-1]:,}, not {self.rate}."
            )

    @functools.cached_property
    def window_samples(self) -> int:
        return max(2, round(self.framing.window_us * self.rate / MICROSECONDS))

    @functools.cached_property
    def step_samples(self) -> int:
        """The step between frames, rounded up."""
        return int(self._ends(np.array(0)))

    @functools.cached_property
    def batch_frames(self) -> int:
        return max(1, BATCH_SAMPLES // max(self.step_samples, self.window_samples))

    @property
    def block_samples(self) -> int:
        """The size of chunk that `step` measures fastest."""
        return self.batch_frames * self.framing.step_us * self.rate // MICROSECONDS

    def init(self, channels: int = 2) -> EnergyState:
        return EnergyState(np.zeros((self.window_samples, channels), np.int16), 0)

    def step(self, state: EnergyState, chunk: np.ndarray) -> tuple[EnergyState, np.ndarray]:
        """The (channels, frames) energies of the frames that a (samples, channels) chunk completes.

        Samples are int16, or floats in [-1, 1].
        """
        tail, chunk = _same_type(state.tail, chunk)
        samples = np.concatenate([tail, chunk])
        seen = state.samples + len(chunk)
        done, stop = (self.framing.frames_in(n * MICROSECONDS // self.rate) for n in (state.samples, seen))
        # The tail is one window long, so a window starts in `samples` where it ends in `chunk`.
        starts = self._ends(np.arange(done, stop)) - state.samples
        return EnergyState(samples[len(chunk) :].copy(), seen), self._measure(samples, starts)

    def _ends(self, frames: np.ndarray) -> np.ndarray:
        return -(-(frames + 1) * self.framing.step_us * self.rate // MICROSECONDS)

    def _measure(self, samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Run the kernel on batches of one of two sizes, so that a length never causes a compilation."""
        step, window, channels = self.step_samples, self.window_samples, samples.shape[1]
        size = 1 if len(starts) <= FEW_FRAMES else self.batch_frames
        energy = np.empty((channels, len(starts)), np.float32)
        for first in range(0, len(starts), size):
            batch = starts[first : first + size]
            piece = _padded(samples[batch[0] :], (size - 1) * step + window)
            offsets = _padded((batch - batch[0]).astype(np.int32), size)
            energy[:, first : first + size] = np.asarray(_kernel(piece, offsets, window))[: len(batch)].T
        return energy


def _same_type(tail: np.ndarray, chunk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if tail.dtype == chunk.dtype:
        return tail, chunk
    first, second = (
        x / np.float32(INT16_SCALE) if x.dtype == np.int16 else x.astype(np.float32) for x in (tail, chunk)
    )
    return first, second


def _padded(values: np.ndarray, length: int) -> np.ndarray:
    if len(values) >= length:
        return values[:length]
    return np.concatenate([values, np.zeros((length - len(values), *values.shape[1:]), values.dtype)])


@functools.partial(jax.jit, static_argnames="window")
def _kernel(samples: jax.Array, starts: jax.Array, window: int) -> jax.Array:
    """(frames, channels) energies of the windows that begin at `starts` in (samples, channels) audio."""
    channels = samples.shape[1]
    hann = np.hanning(window + 1)[:-1]
    full_scale = INT16_SCALE if samples.dtype == jnp.int16 else 1
    # One product weighs the samples and parts the interleaved channels; a weighted sum is 10 times slower.
    weights = np.kron(hann[:, None] / hann.sum() / full_scale**2, np.eye(channels)).astype(np.float32)

    def power(start: jax.Array) -> jax.Array:
        x = jax.lax.dynamic_slice_in_dim(samples.ravel(), start * channels, window * channels)
        return jnp.dot(x.astype(jnp.float32) ** 2, weights, precision="highest")

    return jnp.log10(10**SILENT_ENERGY + jax.vmap(power)(starts))
