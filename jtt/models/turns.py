"""From forecasts of speech to the chance that the turn changes hands."""

import numpy as np
from numpy.typing import ArrayLike

from jtt.features.targets import Target
from jtt.models.model import Model

LOOKAHEAD_SECONDS = 2.0
# How long people take to reply, as the mean of an exponential. Chosen on Switchboard's dev set.
REPLY_SECONDS = 0.5


def lookahead(model: Model) -> int:
    """How many forecasts `shift_probability` takes. A target further ahead than the next frame needs one."""
    if Target.parse(model.target, model.framing) != Target():
        return 1
    return max(1, model.framing.to_frames(LOOKAHEAD_SECONDS))


def shift_probability(forecasts: np.ndarray, speaker: ArrayLike) -> np.ndarray:
    """The chance that the other party is the first to speak, and not the one who spoke last.

    Each frame that could end the silence is shared between the parties by their probabilities, and the last
    stands for all that follow.

    Args:
        forecasts: (2, ..., lookahead): the latest forecast, and those that more silence would bring.
        speaker: Who spoke last, 0 or 1, or an array of them.
    """
    a, b = forecasts.astype(float) + np.finfo(np.float32).tiny
    share, silence = np.where(np.expand_dims(speaker, -1), a, b) / (a + b), (1 - a) * (1 - b)
    shift = share[..., -1]
    for frame in reversed(range(share.shape[-1] - 1)):
        shift = share[..., frame] + silence[..., frame] * (shift - share[..., frame])
    return shift


def held_back(shift: np.ndarray, seconds: ArrayLike) -> np.ndarray:
    """The shift probability when the other party is an agent that has kept silent for `seconds` by choice.

    A model takes a late reply as a sign that none is coming, since between people it is. An agent's silence
    is no such sign, so the odds are divided by the share of replies that take that long.
    """
    return shift / (shift + (1 - shift) * np.exp(-np.asarray(seconds, float) / REPLY_SECONDS))
