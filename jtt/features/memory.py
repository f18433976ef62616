"""A party's whole past speech activity, compressed into a few numbers that are updated every frame."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

SPEECH_SECONDS = (0.4, 1.0, 3.0, 10.0, 30.0, 100.0)
ONSET_SECONDS = (1.0, 4.0, 20.0)
RUNS = 4


class Memory(NamedTuple):
    """Every array has the two parties on its first axis."""

    active: Array
    speech: Array
    onsets: Array
    runs: Array


def start() -> Memory:
    def zeros(*shape: int) -> Array:
        return jnp.zeros((2, *shape), jnp.float32)

    return Memory(zeros(1), zeros(len(SPEECH_SECONDS)), zeros(len(ONSET_SECONDS)), zeros(RUNS))


def observe(memory: Memory, active: Array, step_seconds: float) -> Memory:
    return memory


def values(memory: Memory) -> Array:
    return jnp.concatenate(memory, axis=1)


SIZE = 14
