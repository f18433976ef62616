"""The whole past of a conversation's speech activity, in a few numbers per party that follow every frame.

There are three kinds: running averages of events, the lengths of recent runs, and each party's habits, which
are how readily it has started or stopped in each of a few situations.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

AVERAGE_SECONDS = {
    "speech": (0.6, 1.5, 4.0, 12.0, 40.0, 200.0),
    "onset": (1.5, 5.0, 25.0),
    "overlap": (2.0, 10.0, 100.0),
    "silence": (2.0, 10.0, 100.0),
}
EARLIER_RUNS = 4
CLOCKS = 3
HABITS = 10
HABIT_SECONDS = 120.0
HABIT_PRIOR_SECONDS, HABIT_PRIOR_CHANGES = 2.0, 2.0
SHORT_SECONDS = 0.35
LONG_SECONDS = 1.05
_SECONDS = np.concatenate(list(AVERAGE_SECONDS.values()))
SIZE = len(_SECONDS) + 2 + EARLIER_RUNS + CLOCKS + 1 + HABITS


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
    sizes = 1, 1, 1, 1, EARLIER_RUNS // 2, EARLIER_RUNS // 2, CLOCKS, len(_SECONDS), HABITS, HABITS
    return Memory._make(np.zeros((2, size), np.float32) for size in sizes)


def observe(past: Memory, active: Array, partner: Array, step_seconds: float) -> Memory:
    """The memory after a frame with these (2,) flags of each party and of the partner as it sees them."""
    active, partner = active[:, None], partner[:, None]
    onset, offset = active * (1 - past.active), past.active * (1 - active)
    changed = onset + offset
    run = (1 - changed) * past.run + step_seconds
    holding = jnp.where(active != partner, active, past.holding)

    def pushed(lengths: Array, ended: Array) -> Array:
        return jnp.where(ended > 0, jnp.hstack([past.run, lengths[:, :-1]]), lengths)

    events = active, onset / step_seconds, active * partner, (1 - active) * (1 - partner)
    spread = [jnp.repeat(e, len(s), axis=1) for e, s in zip(events, AVERAGE_SECONDS.values(), strict=True)]
    share = -np.expm1(-step_seconds / _SECONDS).astype(np.float32)
    going = jnp.hstack([jnp.ones_like(run), holding == past.holding, 1 - active * (run > LONG_SECONDS)])
    situations, kept = _situations(past), np.float32(np.exp(-step_seconds / HABIT_SECONDS))
    return Memory(
        active,
        partner,
        holding,
        run,
        pushed(past.speeches, offset),
        pushed(past.pauses, onset),
        going * (past.clocks + step_seconds),
        past.averages + share * (jnp.hstack(spread) - past.averages),
        kept * past.exposure + situations * step_seconds,
        kept * past.changes + situations * changed,
    )


def values(memory: Memory) -> Array:
    """(2, SIZE) features."""
    runs = memory.run * memory.active, memory.run * (1 - memory.active), memory.speeches, memory.pauses
    times = jnp.log(jnp.hstack([*runs, memory.clocks]) + 0.2)
    habits = jnp.log((memory.changes + HABIT_PRIOR_CHANGES) / (memory.exposure + HABIT_PRIOR_SECONDS))
    return jnp.hstack([memory.averages, memory.holding, times, habits])


def _situations(past: Memory) -> Array:
    active, silent, partner = past.active, 1 - past.active, past.partner
    short, long = past.run < SHORT_SECONDS, past.run > LONG_SECONDS
    alone, quiet, listening = active * (1 - partner), silent * (1 - partner), silent * partner
    return jnp.hstack(
        [
            alone * short,
            alone * ~short * ~long,
            alone * long,
            active * partner,
            quiet * past.holding * short,
            quiet * past.holding * ~short,
            quiet * (1 - past.holding),
            listening * ~long,
            listening * long,
            silent * (past.run < 0.15),
        ]
    )
