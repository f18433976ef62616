"""Forecasts for whole conversations, many side by side."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array
from optax import tree

from jtt.corpus.conversation import Conversation
from jtt.features.extraction import ACTIVITY, Frame
from jtt.features.lanes import fill_lanes, scan_lanes
from jtt.features.loudness import Prior
from jtt.models.forecaster import Forecaster, State, first_state
from jtt.runtime import kernel

Frames = dict[str, np.ndarray]


def forecasts(
    forecaster: Forecaster, prior: Prior, conversations: Sequence[Conversation]
) -> list[np.ndarray]:
    """(2, frames) probabilities for each conversation, as forecast at the start of each frame."""
    frames = [forecaster.reader.frames(conversation) for conversation in conversations]
    found = _run(_follow, forecaster, _starts(forecaster, prior, conversations), frames)
    return [probabilities.T for probabilities in found]


def forecasts_in_silence(
    forecaster: Forecaster,
    prior: Prior,
    conversations: Sequence[Conversation],
    branches: Sequence[np.ndarray],
    steps: int,
) -> list[np.ndarray]:
    """What would be forecast if both parties stayed silent from certain frames on.

    Args:
        branches: For each conversation, the sorted frames from which silence replaces what was said.

    Returns:
        For each conversation, (2, branches, steps): the forecasts after 0, 1, ... such frames.
    """
    scripts, places = [], []
    for conversation, frames in zip(conversations, branches, strict=True):
        real = forecaster.reader.frames(conversation)
        at, step = np.repeat(frames, steps), np.tile(np.arange(steps), len(frames))
        script = {
            name: np.insert(real[name], at, quiet[at], axis=0) for name, quiet in _silence(real).items()
        }
        scripts.append((script, np.insert(np.full(conversation.frames, -1, np.int32), at, step)))
        places.append(scripts[-1][1] >= 0)
    starts = [(start, start) for start in _starts(forecaster, prior, conversations)]
    found = _run(_branch, forecaster, starts, scripts)
    return [each[imagined].T.reshape(2, -1, steps) for each, imagined in zip(found, places, strict=True)]


def _silence(real: Frames) -> Frames:
    """What stands for silence from each frame on: no speech, and each feature at its lowest so far."""
    lowest = {name: np.minimum.accumulate(np.concatenate([x[:1], x[:-1]])) for name, x in real.items()}
    return lowest | {ACTIVITY: np.zeros_like(real[ACTIVITY])}


def _starts(forecaster: Forecaster, prior: Prior, conversations: Sequence[Conversation]) -> list[State]:
    if forecaster.reader.sees_whole_conversation:
        return [jax.device_get(first_state(forecaster, forecaster.origins(prior, c))) for c in conversations]
    return [jax.device_get(first_state(forecaster, forecaster.origins(prior)))] * len(conversations)


def _run(
    advance: Callable[..., Any], forecaster: Forecaster, starts: list[Any], sequences: list[Any]
) -> list[np.ndarray]:
    found = [np.empty((len(jax.tree.leaves(sequence)[0]), 2), np.float32) for sequence in sequences]

    def take(index: int, at: int, probabilities: np.ndarray) -> None:
        found[index][at : at + len(probabilities)] = probabilities

    fill_lanes(partial(advance, jax.device_put(forecaster)), starts, sequences, take)
    return found


@kernel()
def _follow(forecaster: Forecaster, states: State, chunk: Frame) -> tuple[State, Array]:
    return scan_lanes(
        lambda state, frame: (forecaster.step(state, frame), state.probabilities), states, chunk
    )


@kernel()
def _branch(forecaster: Forecaster, states: tuple[State, State], chunk: Any) -> Any:
    """A script's frames are real (-1), or the first (0) or a later step of a branch off the real ones."""

    def step(states: tuple[State, State], line: tuple[Frame, Array]) -> tuple[tuple[State, State], Array]:
        (real, latest), (frame, place) = states, line
        before = tree.where(place > 0, latest, real)
        latest = forecaster.step(before, frame)
        return (tree.where(place < 0, latest, real), latest), before.probabilities

    return scan_lanes(step, states, chunk)
