"""Laskowski's normalisations of log energy (his sections 5.3 to 5.5), one frame at a time."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jtt.corpus.conversation import Conversation
from jtt.features.energy import SILENT_ENERGY

PSEUDO_FRAMES = 20
LEAST_DEVIATION = 0.01


class Moments(NamedTuple):
    frames: ArrayLike
    mean: ArrayLike
    variance: ArrayLike

    def including(self, value: Array, weight: ArrayLike) -> "Moments":
        """Welford's update, for a weight of 0 or 1."""
        count = jnp.add(self.frames, weight)
        share, offset = weight / count, value - self.mean
        return Moments(count, self.mean + share * offset, (1 - share) * (self.variance + share * offset**2))

    def standardised(self, value: Array) -> Array:
        return (value - self.mean) / jnp.maximum(jnp.sqrt(self.variance), LEAST_DEVIATION)


class Statistics(NamedTuple):
    """What is known of a channel's energy: over all its frames, over its speech frames, and its extremes."""

    channel: Moments
    speech: Moments
    lowest: ArrayLike
    highest: ArrayLike

    def including(self, energy: Array, active: Array) -> "Statistics":
        extremes = jnp.minimum(self.lowest, energy), jnp.maximum(self.highest, energy)
        return Statistics(self.channel.including(energy, 1), self.speech.including(energy, active), *extremes)


class Prior(NamedTuple):
    """The training set's energy, from which a channel's running statistics start."""

    mean: float = SILENT_ENERGY
    variance: float = 0.0
    speech_mean: float = SILENT_ENERGY
    speech_variance: float = 0.0

    @staticmethod
    def of(conversations: Iterable[Conversation]) -> "Prior":
        sums = np.zeros((2, 3))
        for conversation in conversations:
            energy = conversation.features["energy"].astype(np.float64).ravel()
            for row, values in enumerate([energy, energy[conversation.activity.ravel()]]):
                sums[row] += len(values), values.sum(), np.square(values).sum()
        sums[1] = sums[1] if sums[1, 0] else sums[0]
        mean, square = (sums[:, 1:] / np.maximum(sums[:, :1], 1)).T
        return Prior(*np.stack([mean, np.maximum(square - mean**2, 0)], 1).ravel().tolist())

    def statistics(self) -> Statistics:
        """Both channels' statistics before frame 0."""
        count, mean, variance, *speech = np.array([[x, x] for x in (PSEUDO_FRAMES, *self)], np.float32)
        return Statistics(Moments(count, mean, variance), Moments(count, *speech), mean, mean)

    def whole(self, conversation: Conversation) -> Statistics:
        """Both channels' statistics over the whole conversation. The prior stands in for missing frames."""
        start, energy = self.statistics(), conversation.features["energy"].astype(np.float64)
        if not conversation.frames:
            return start

        def moments(included: np.ndarray, otherwise: Moments) -> Moments:
            found = np.array(otherwise)
            for party in np.flatnonzero(included.any(1)):
                values = energy[party, included[party]]
                found[:, party] = len(values), values.mean(), values.var()
            return Moments(*found)

        channel = moments(np.ones_like(conversation.activity), start.channel)
        extremes = energy.min(1).astype(np.float32), energy.max(1).astype(np.float32)
        return Statistics(channel, moments(conversation.activity, start.speech), *extremes)


def _floored(alpha: int, energy: Array, active: Array, known: Statistics) -> Array:
    # The paper prints the threshold as the mean plus alpha deviations; positive values need minus.
    return jnp.maximum(0, alpha + known.speech.standardised(energy))


def _gated(alpha: int, energy: Array, active: Array, known: Statistics) -> Array:
    return active * _floored(alpha, energy, active, known)


LOUDNESS: dict[str, Callable[[Array, Array, Statistics], Array]] = {
    "e": lambda energy, active, known: energy,
    "e-mean": lambda energy, active, known: energy - known.channel.mean,
    "e-min": lambda energy, active, known: jnp.maximum(energy - known.lowest, 0),
    "e-max": lambda energy, active, known: energy - known.highest,
    "z": lambda energy, active, known: known.channel.standardised(energy),
    "e-speech-mean": lambda energy, active, known: energy - known.speech.mean,
    "z-speech": lambda energy, active, known: known.speech.standardised(energy),
    **{f"z-floor{alpha}": partial(_floored, alpha) for alpha in range(7)},
    **{f"z-gated{alpha}": partial(_gated, alpha) for alpha in range(7)},
}
