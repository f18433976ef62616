"""How readily each party has taken, kept and given up the turn so far, as running averages.

The floor is with the party who last spoke for a second while the other did not, so a backchannel does not
take it. The constants were chosen on Switchboard's dev set.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtt.features.memory import LONG_SECONDS, SHORT_SECONDS, averaged

AVERAGE_SECONDS = {
    "has the floor": (60.0,),
    "takes the floor": (20.0, 100.0),
    "is in a long pause": (100.0,),
    "goes on after one": (100.0,),
    "replies after one": (100.0,),
}
SIZE = sum(map(len, AVERAGE_SECONDS.values()))


class Rates(NamedTuple):
    """Every array has the two parties on its first axis. Times are in seconds.

    Attributes:
        runs: How long the party has been speaking, and its partner.
        silence: How long both have been silent.
        last: The party was the last to speak alone.
    """

    runs: Array
    silence: Array
    last: Array
    floor: Array
    averages: Array


def start() -> Rates:
    return Rates._make(np.zeros((2, size), np.float32) for size in (2, 1, 1, 1, SIZE))


def observe(past: Rates, active: Array, partner: Array, step_seconds: float) -> Rates:
    """The rates after a frame with these (2,) flags of each party and of the partner as it hears them."""
    active, partner = active[:, None], partner[:, None]
    runs = jnp.hstack([active, partner]) * (past.runs + step_seconds)
    own, other = jnp.split(runs > LONG_SECONDS, 2, axis=1)
    floor = jnp.where(own != other, own, past.floor)
    silence = (1 - active) * (1 - partner) * (past.silence + step_seconds)
    last = jnp.where(active != partner, active, past.last)
    ends_pause = active * (past.silence > SHORT_SECONDS) / step_seconds
    events = (
        floor,
        floor * (1 - past.floor) / step_seconds,
        last * (silence > SHORT_SECONDS),
        ends_pause * past.last,
        ends_pause * (1 - past.last),
    )
    return Rates(runs, silence, last, floor, averaged(past.averages, events, AVERAGE_SECONDS, step_seconds))


def values(rates: Rates) -> Array:
    """(2, SIZE) features."""
    return rates.averages
