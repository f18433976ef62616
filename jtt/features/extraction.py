"""Named features, computed one frame at a time from a state of constant size.

Training, offline prediction and live streams all run this one step, so they agree, and a feature can see
nothing later than its own frame.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtt.corpus.conversation import Conversation
from jtt.errors import JttError, check_choice
from jtt.features import memory, turn_rates
from jtt.features.energy import SILENT_ENERGY
from jtt.features.loudness import LOUDNESS, Prior, Statistics

ACTIVITY, ENERGY = "q", "energy"
SUMMARIES: dict[str, Any] = {"memory": memory, "turn-rates": turn_rates}
"""Summaries of past speech: modules with a `SIZE`, and `start`, `observe` and `values` of a state."""
BUILT_IN = (ACTIVITY, *LOUDNESS, *SUMMARIES)

Frame = Mapping[str, Array]
"""One frame's (2,) activity under `q`, and its energy and the user's features under their names."""


class State(NamedTuple):
    """`choices` are the loudness features' places in `LOUDNESS`. As data, they need no new kernel."""

    choices: Array | np.ndarray
    statistics: Statistics | None
    summaries: tuple[Any, ...]


class Values(NamedTuple):
    """A frame's features: those of which a model sees a whole context, and summaries of the past."""

    framed: Array  # (2, framed features)
    summary: Array  # (2, summary size)


@dataclass(frozen=True)
class Extractor:
    """Computes `features`, which are names joined by `+`.

    Attributes:
        hears_partner: If False, each party's summaries take the other to be silent throughout.
    """

    features: str
    statistics: str = "running"
    step_seconds: float = 0.1
    hears_partner: bool = True

    @property
    def names(self) -> list[str]:
        return self.features.split("+")

    @property
    def framed(self) -> list[str]:
        return [name for name in self.names if name not in SUMMARIES]

    @property
    def summaries(self) -> list[str]:
        return [name for name in self.names if name in SUMMARIES]

    @property
    def summary_size(self) -> int:
        return sum(SUMMARIES[name].SIZE for name in self.summaries)

    @property
    def uses_loudness(self) -> bool:
        return not LOUDNESS.keys().isdisjoint(self.names)

    @property
    def sees_whole_conversation(self) -> bool:
        return self.statistics == "conversation" and any(n in LOUDNESS and n != "e" for n in self.names)

    @property
    def sources(self) -> list[str]:
        """The arrays that a conversation must have in its `features`."""
        names = (ENERGY if name in LOUDNESS else name for name in self.names)
        return [name for name in dict.fromkeys(names) if name not in (ACTIVITY, *SUMMARIES)]

    @property
    def generic(self) -> "Extractor":
        """One that takes the same steps from this one's `start`, and is the same for many features."""
        return replace(self, features="+".join("z" if n in LOUDNESS and n != "e" else n for n in self.names))

    @property
    def choices(self) -> np.ndarray:
        return np.array([[*LOUDNESS].index(name) for name in self.names if name in LOUDNESS], np.float32)

    def check(self, conversation: Conversation) -> None:
        """Raise unless the features can be computed for this conversation."""
        for name in self.names:
            if name not in (*BUILT_IN, ENERGY) and name not in conversation.features:
                known = [*BUILT_IN, *(own for own in conversation.features if own != ENERGY)]
                check_choice(f"feature (for conversation {conversation.name!r})", name, known)
        if ENERGY in self.sources and ENERGY not in conversation.features:
            raise JttError(
                f"Feature {self.features!r} needs audio with a channel per party, and conversation "
                f"{conversation.name!r} has none, or only a mono mix."
            )

    def frames(self, conversation: Conversation) -> dict[str, np.ndarray]:
        """The conversation as a `Frame` of (frames, 2) arrays."""
        return {ACTIVITY: conversation.activity.T} | {n: conversation.features[n].T for n in self.sources}

    def start(self, prior: Prior, conversation: Conversation | None = None) -> State:
        """The state before frame 0. Only whole-conversation statistics look at `conversation`."""
        statistics = None
        if self.uses_loudness:
            whole = self.sees_whole_conversation
            statistics = prior.whole(conversation) if whole and conversation else prior.statistics()
        return State(self.choices, statistics, tuple(SUMMARIES[name].start() for name in self.summaries))

    def silence(self, state: State) -> Values:
        """The values before frame 0: those of digital silence, and zero for the user's features."""
        frame = {name: jnp.zeros(2, jnp.float32) for name in (ACTIVITY, *self.sources)}
        return self._values(state, frame | {ENERGY: jnp.full(2, SILENT_ENERGY, jnp.float32)})

    def step(self, state: State, frame: Frame) -> tuple[State, Values]:
        frame = {name: value.astype(jnp.float32) for name, value in frame.items()}
        choices, statistics, pasts = state
        if statistics is not None and not self.sees_whole_conversation:
            statistics = statistics.including(frame[ENERGY], frame[ACTIVITY])
        heard = frame[ACTIVITY], frame[ACTIVITY][::-1] * self.hears_partner, self.step_seconds
        each = zip(self.summaries, pasts, strict=True)
        state = State(
            choices, statistics, tuple(SUMMARIES[name].observe(past, *heard) for name, past in each)
        )
        return state, self._values(state, frame)

    def _values(self, state: State, frame: Frame) -> Values:
        choices = iter(jnp.asarray(state.choices, jnp.int32))

        def value(name: str) -> Array:
            if name in LOUDNESS and state.statistics is not None:
                every = [
                    feature(frame[ENERGY], frame[ACTIVITY], state.statistics) for feature in LOUDNESS.values()
                ]
                return lax.select_n(next(choices), *every)
            return frame[name]

        nothing = jnp.zeros((2, 0), jnp.float32)
        framed = jnp.concatenate([nothing, *(value(name)[:, None] for name in self.framed)], axis=1)
        each = zip(self.summaries, state.summaries, strict=True)
        return Values(framed, jnp.hstack([nothing, *(SUMMARIES[name].values(past) for name, past in each)]))
