"""Framed log energy, for whole recordings and for live audio alike.

    e[t] = log10(1e-10 + sum_u w[u] x[end(t) - W + u]^2)

w is a periodic Hann window of W samples with unit sum, and end(t) is the first sample at or after the end of
frame t. Each window is placed from its absolute time, so no sample rate drifts.

Audio from files and microphones is measured with NumPy, in batches that stay in the processor's cache. That
is as fast as the same product under `jit`, and needs neither JAX's import nor a compilation.
`device_energy.framed_energy` runs it on JAX.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.limits import SAMPLE_RATES
from jtt.errors import JttError

SILENT_ENERGY = -10.0
"""The energy of digital silence."""

INT16_SCALE = 2**15
LONG_CHUNK = 2**16
# Larger products wake BLAS's own threads, and smaller batches keep threads waiting for the interpreter.
PRODUCT_VALUES, PRODUCTS_IN_BATCH = 2**16, 6
MOST_ROWS = 32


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
            lowest, highest = SAMPLE_RATES[0], SAMPLE_RATES[-1]
            raise JttError(f"The sample rate must be {lowest:,} to {highest:,}, not {self.rate}.")

    @functools.cached_property
    def window_samples(self) -> int:
        return max(2, round(self.framing.window_us * self.rate / MICROSECONDS))

    @functools.cached_property
    def rows(self) -> int:
        """How many steps make a window, so that windows can share rows of one step. 0 if they cannot."""
        step, fraction = divmod(self.framing.step_us * self.rate, MICROSECONDS)
        rows, rest = divmod(self.window_samples, step)
        return 0 if fraction or rest or rows > MOST_ROWS else rows

    def frames_in(self, samples: int) -> int:
        return self.framing.frames_in(samples * MICROSECONDS // self.rate)

    def end_of(self, frame: Any) -> Any:
        """The first sample after a frame, or after each of an array of frames."""
        return -(-(frame + 1) * self.framing.step_us * self.rate // MICROSECONDS)

    def init(self, channels: int = 2) -> EnergyState:
        return EnergyState(np.zeros((self.window_samples, channels), np.int16), 0)

    def step(self, state: EnergyState, chunk: np.ndarray) -> tuple[EnergyState, np.ndarray]:
        """The (channels, frames) energies of the frames that a (samples, channels) chunk completes.

        Samples are int16, or floats in [-1, 1].
        """
        (tail, before), window = state, self.window_samples
        if not tail.dtype == chunk.dtype == np.int16:
            tail, chunk = _as_float(tail), _as_float(chunk)
        # Only the windows that reach back into the tail need a long chunk's samples copied.
        head = chunk if len(chunk) < LONG_CHUNK else chunk[:window]
        samples, seen = np.concatenate([tail, head]), before + len(chunk)
        done, joined = self.frames_in(before), self.frames_in(before + len(head))
        energy = self._measure(samples, range(done, joined), before)
        if len(head) < len(chunk):
            rest = self._measure(chunk, range(joined, self.frames_in(seen)), before + window)
            samples, energy = chunk, np.concatenate([energy, rest])
        return EnergyState(samples[-window:].copy(), seen), energy.T

    def _measure(self, samples: np.ndarray, frames: range, before: int) -> np.ndarray:
        """(frames, channels) energies. `samples` start one window ahead of the sample numbered `before`."""
        window, channels = self.window_samples, samples.shape[1]
        if not frames:
            return np.empty((0, channels), np.float32)
        weights = hann_weights(window, self.rows or 1, channels, samples.dtype)
        stack = max(1, PRODUCT_VALUES >> len(weights).bit_length())
        size = stack * PRODUCTS_IN_BATCH
        if self.rows:
            first, last = self.end_of(frames[0]) - before, self.end_of(frames[-1]) - before
            rows = samples[first : last + window].reshape(-1, len(weights))
            batches = (rows[row : row + size] for row in range(0, len(rows), size))
        else:
            windows = sliding_window_view(samples.ravel(), len(weights))[::channels]
            starts = self.end_of(np.arange(frames.start, frames.stop)) - before
            batches = (windows[starts[row : row + size]] for row in range(0, len(starts), size))
        sums = [_weighted_squares(batch, weights, stack) for batch in batches]
        return log_energy(sums[0] if len(sums) == 1 else np.concatenate(sums), channels)


@functools.lru_cache(maxsize=16)
def hann_weights(window: int, rows: int, channels: int, dtype: np.dtype) -> np.ndarray:
    """A matrix that weighs a row of interleaved samples, by channel, as each of a window's rows in turn."""
    hann = np.hanning(window + 1)[:-1]
    scaled = hann / hann.sum() / (INT16_SCALE**2 if dtype == np.int16 else 1)
    return np.kron(scaled.reshape(rows, -1).T, np.eye(channels)).astype(np.float32, order="F")


def _weighted_squares(rows: np.ndarray, weights: np.ndarray, stack: int) -> np.ndarray:
    """`rows**2 @ weights`, as one call that multiplies at most `stack` rows at a time."""
    squares = rows.astype(np.float32)
    squares *= squares
    if len(rows) <= stack:
        return squares.dot(weights)
    return (squares.reshape(-1, math.gcd(len(rows), stack), len(weights)) @ weights).reshape(len(rows), -1)


def log_energy(sums: Any, channels: int, log10: Callable[[Any], Any] = np.log10) -> Any:
    """(windows, channels) energies from `samples**2 @ hann_weights`, in NumPy or JAX.

    Window t takes its first part from row t, its second from row t + 1, and so on.
    """
    rows = sums.shape[1] // channels
    windows, power = len(sums) - rows + 1, 10**SILENT_ENERGY
    for row in range(rows):
        power = power + sums[row : row + windows, row * channels : (row + 1) * channels]
    return log10(power)


def _as_float(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.int16:
        return samples / np.float32(INT16_SCALE)
    return samples.astype(np.float32, copy=False)
