"""The whole past of a conversation's speech activity, in a few numbers per party that follow every frame.

There are three kinds: running averages of events, the lengths of recent runs, and habits, which are how
readily a party has started or stopped speaking in each of a few situations. All are bounded, so that a call
of any length stays within what a model has seen. The constants were chosen on Switchboard's dev set.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

AVERAGE_SECONDS = {
    "speech": (0.6, 1.5, 4.0, 12.0, 40.0, 200.0),
    "onsets": (1.5, 5.0, 25.0),
    "overlap": (2.0, 10.0, 100.0),
    "mutual silence": (3.0, 60.0),
}
EARLIER_RUNS = 2
# A time t is given as t / (t + scale). The current run, of speech or of silence, gets two scales.
RUN_SCALES, EARLIER_SCALE, CLOCK_SCALES = (0.7, 4.0), 0.7, (40.0, 5.0, 5.0)
SHORT_SECONDS, LONG_SECONDS = 0.35, 1.05
SITUATIONS = 9
HABIT_SECONDS, HABIT_PRIOR = 120.0, 3.0

_AVERAGES = sum(map(len, AVERAGE_SECONDS.values()))
SIZE = _AVERAGES + 1 + 2 * (len(RUN_SCALES) + EARLIER_RUNS) + len(CLOCK_SCALES) + SITUATIONS


class Memory(NamedTuple):
    """Every array has the two parties on its first axis. Times are in seconds.

    Attributes:
        active, partner: Who spoke in the last frame.
        holding: The party was the last to speak alone.
        run: How long it has been speaking, or silent.
        speeches, pauses: The lengths of its latest finished runs, newest first.
        clocks: The time since the start, since `holding` changed, and since it last spoke for long.
        exposure, changes: For each situation, the time spent in it and how often the party changed then.
    """

    active: Array
    partner: Array
    holding: Array
    run: Array
    speeches: Array
    pauses: Array
    clocks: Array
    averages: Array
    exposure: Array
    changes: Array


def start() -> Memory:
    sizes = 1, 1, 1, 1, EARLIER_RUNS, EARLIER_RUNS, len(CLOCK_SCALES), _AVERAGES, SITUATIONS, SITUATIONS
    return Memory._make(np.zeros((2, size), np.float32) for size in sizes)


def observe(past: Memory, active: Array, partner: Array, step_seconds: float) -> Memory:
    """The memory after a frame with these (2,) flags of each party and of the partner as it hears them."""
    active, partner = active[:, None], partner[:, None]
    onset, offset = active * (1 - past.active), past.active * (1 - active)
    run = (1 - onset - offset) * past.run + step_seconds
    holding = jnp.where(active != partner, active, past.holding)

    def pushed(lengths: Array, ended: Array) -> Array:
        return jnp.where(ended > 0, jnp.hstack([past.run, lengths[:, :-1]]), lengths)

    events = active, onset / step_seconds, active * partner, (1 - active) * (1 - partner)
    going = jnp.hstack([jnp.ones_like(run), holding == past.holding, 1 - active * (run > LONG_SECONDS)])
    situation, kept = _situation(past), np.float32(np.exp(-step_seconds / HABIT_SECONDS))
    return Memory(
        active,
        partner,
        holding,
        run,
        pushed(past.speeches, offset),
        pushed(past.pauses, onset),
        going * (past.clocks + step_seconds),
        averaged(past.averages, events, AVERAGE_SECONDS, step_seconds),
        kept * past.exposure + situation * step_seconds,
        kept * past.changes + situation * (onset + offset),
    )


def values(memory: Memory) -> Array:
    """(2, SIZE) features."""
    run = _bounded(memory.run, np.array(RUN_SCALES, np.float32))
    earlier = _bounded(jnp.hstack([memory.speeches, memory.pauses]), EARLIER_SCALE)
    clocks = _bounded(memory.clocks, np.array(CLOCK_SCALES, np.float32))
    habits = _bounded(memory.changes + HABIT_PRIOR, memory.exposure + HABIT_PRIOR)
    runs = run * memory.active, run * (1 - memory.active)
    return jnp.hstack([memory.averages, memory.holding, *runs, earlier, clocks, habits])


def averaged(
    averages: Array, events: Sequence[Array], seconds: Mapping[str, Sequence[float]], step_seconds: float
) -> Array:
    """Running averages after one more frame of (2, 1) events, each kept over its own time scales."""
    spread = [
        jnp.repeat(event, len(own), axis=1) for event, own in zip(events, seconds.values(), strict=True)
    ]
    share = -np.expm1(-step_seconds / np.concatenate(list(seconds.values()))).astype(np.float32)
    return averages + share * (jnp.hstack(spread) - averages)


def _bounded(value: Array, scale: ArrayLike) -> Array:
    return value / (value + scale)


def _situation(past: Memory) -> Array:
    """(2, SITUATIONS) with one 1 per party: speaking alone (3), overlapping, pausing (3), listening (2)."""
    lasting, long = ((past.run > seconds).astype(jnp.float32) for seconds in (SHORT_SECONDS, LONG_SECONDS))
    speaking = jnp.where(past.partner > 0, 3, lasting + long)
    silent = jnp.where(past.partner > 0, 7 + long, jnp.where(past.holding > 0, 4 + lasting, 6))
    index = jnp.where(past.active > 0, speaking, silent)
    return (index == np.arange(SITUATIONS, dtype=np.float32)).astype(jnp.float32)
