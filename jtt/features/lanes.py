"""Run a recurrence over many sequences of unequal length at once, with one compiled shape."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax

from jtt.runtime import cores, on_every_core

PyTree = Any
MOST_LANES = 64
CHUNK_STEPS, SHORT_STEPS = 512, 4096


def scan_lanes(
    step: Callable[[PyTree, PyTree], tuple[PyTree, PyTree]], states: PyTree, chunk: PyTree
) -> PyTree:
    """Scan `step` over a (lanes, steps, ...) chunk. States have their lanes last, where they vectorise."""
    across = jax.vmap(step, in_axes=-1, out_axes=-1)
    states, outputs = lax.scan(across, states, jax.tree.map(lambda x: jax.numpy.moveaxis(x, 0, -1), chunk))
    return states, jax.tree.map(lambda y: jax.numpy.moveaxis(y, -1, 0), outputs)


def fill_lanes(
    advance: Callable[[PyTree, PyTree], tuple[PyTree, PyTree]],
    starts: Sequence[PyTree],
    sequences: Sequence[PyTree],
    take: Callable[[int, int, PyTree], None],
) -> None:
    """Feed sequences, side by side and a chunk at a time, to a compiled `scan_lanes` on every core.

    Args:
        advance: Takes states and a chunk, and returns new states and the chunk's outputs.
        starts: Each sequence's first state.
        sequences: Pytrees of (steps, ...) arrays.
        take: Gets a sequence's index, a step, and its outputs from that step on, in order.
    """
    threads = max(1, min(cores(), len(sequences) // MOST_LANES))

    def fill(first: int) -> None:
        for index, at, outputs in _run_lanes(advance, starts[first::threads], sequences[first::threads]):
            take(first + index * threads, at, outputs)

    list(on_every_core(fill, range(threads)))


def _run_lanes(
    advance: Callable[[PyTree, PyTree], tuple[PyTree, PyTree]],
    starts: Sequence[PyTree],
    sequences: Sequence[PyTree],
) -> Iterator[tuple[int, int, PyTree]]:
    lengths = np.array([len(jax.tree.leaves(sequence)[0]) for sequence in sequences], int)
    order = np.argsort(-lengths, kind="stable")
    # On short sequences, idle lanes cost less than compiling for another number of them.
    needed = 1 << (len(order) - 1).bit_length() if lengths.max(initial=0) > SHORT_STEPS else MOST_LANES
    lanes = min(MOST_LANES, needed)
    for first in range(0, len(order), lanes):
        batch = order[first : first + lanes].tolist()
        steps = -(-lengths[batch[0]] // CHUNK_STEPS) * CHUNK_STEPS

        def side_by_side(*arrays: np.ndarray, steps: int = steps) -> np.ndarray:
            padded = np.zeros((lanes, steps, *arrays[0].shape[1:]), arrays[0].dtype)
            for lane, array in zip(padded, arrays, strict=False):
                lane[: len(array)] = array
            return padded

        inputs = jax.tree.map(side_by_side, *(sequences[index] for index in batch))
        states = jax.tree.map(lambda *x: np.stack(x, -1), *(starts[i] for i in (batch * lanes)[:lanes]))
        for at in range(0, steps, CHUNK_STEPS):
            states, outputs = advance(
                states, jax.tree.map(lambda x, at=at: x[:, at : at + CHUNK_STEPS], inputs)
            )
            leaves, structure = jax.tree.flatten(jax.device_get(outputs))
            for lane, index in enumerate(index for index in batch if lengths[index] > at):
                own = [leaf[lane, : lengths[index] - at] for leaf in leaves]
                yield index, at, jax.tree.unflatten(structure, own)
