"""Features, contexts and predictors joined into one recurrence over frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jtt.corpus.conversation import Conversation
from jtt.features import extraction
from jtt.features.contexts import Inputs
from jtt.features.extraction import Extractor, Frame
from jtt.features.loudness import Prior
from jtt.runtime import kernel


class Predictor(Protocol):
    """A NamedTuple of arrays that turns one party's input vectors into log odds of speech."""

    def _asdict(self) -> dict[str, Any]: ...

    def start(self) -> Any: ...

    def step(self, state: Any, inputs: Array) -> tuple[Any, Array]: ...


class Component(NamedTuple):
    predictor: Predictor
    inputs: Inputs
    weight: float = 1.0


class Past(NamedTuple):
    """What is remembered for one set of features."""

    extraction: extraction.State
    window: Array  # (context, 2, framed features), newest first
    summary: Array  # (2, summary size)


class State(NamedTuple):
    """`probabilities` are both parties', for the frame after the last one seen."""

    pasts: tuple[Past, ...]
    predictors: tuple[Any, ...]
    probabilities: Array


class View(NamedTuple):
    """Which past a predictor reads, and how much of it."""

    past: int
    parties: int
    context: int

    def vectors(self, past: Past) -> Array:
        """(2, width): each party's input vector."""

        def vector(order: int) -> Array:
            summary = past.summary[::order][: self.parties]
            return jnp.append(summary, past.window[: self.context, ::order][:, : self.parties])

        return jnp.stack([vector(1), vector(-1)])


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Forecaster:
    """A weighted mean of the probabilities of some predictors.

    Attributes:
        choices, extractors: For each past, what tells its features apart and its generic extractor.
    """

    predictors: tuple[Predictor, ...]
    weights: np.ndarray
    choices: tuple[np.ndarray, ...]
    extractors: tuple[Extractor, ...] = field(metadata={"static": True})
    views: tuple[View, ...] = field(metadata={"static": True})

    @staticmethod
    def of(components: Sequence[Component], statistics: str, step_seconds: float) -> "Forecaster":
        predictors, inputs, weights = zip(*components, strict=True)
        single = jax.tree.map(lambda x: x.astype(np.float32) if x.dtype == np.float64 else x, predictors)
        each = [own.extractor(statistics, step_seconds) for own in inputs]
        distinct = list(dict.fromkeys(each))
        views = [
            View(distinct.index(e), own.parties, own.context) for e, own in zip(each, inputs, strict=True)
        ]
        choices, generic = zip(*((e.choices, e.generic) for e in distinct), strict=True)
        return Forecaster(single, np.array(weights, np.float32), choices, generic, tuple(views))

    @property
    def reader(self) -> Extractor:
        """An extractor that needs all that any predictor needs."""
        return replace(self.extractors[0], features="+".join(e.features for e in self.extractors))

    def origins(self, prior: Prior, conversation: Conversation | None = None) -> list[extraction.State]:
        each = zip(self.extractors, self.choices, strict=True)
        return [extractor.start(prior, conversation)._replace(choices=choices) for extractor, choices in each]

    def start(self, origins: list[extraction.State]) -> State:
        """The state before frame 0."""
        pasts = []
        for index, (extractor, origin) in enumerate(zip(self.extractors, origins, strict=True)):
            context = max(view.context for view in self.views if view.past == index)
            framed, summary = extractor.silence(origin)
            pasts.append(Past(origin, jnp.broadcast_to(framed, (context, *framed.shape)), summary))
        starts = tuple(jax.tree.map(lambda x: jnp.stack([x, x]), p.start()) for p in self.predictors)
        return self._forecast(pasts, starts)

    def step(self, state: State, frame: Frame) -> State:
        pasts = []
        for extractor, past in zip(self.extractors, state.pasts, strict=True):
            extracted, (framed, summary) = extractor.step(past.extraction, frame)
            pasts.append(Past(extracted, jnp.concatenate([framed[None], past.window[:-1]]), summary))
        return self._forecast(pasts, state.predictors)

    def _forecast(self, pasts: list[Past], states: tuple[Any, ...]) -> State:
        stepped = [
            jax.vmap(predictor.step)(state, view.vectors(pasts[view.past]))
            for predictor, view, state in zip(self.predictors, self.views, states, strict=True)
        ]
        mean = sum(self.weights[i] * jax.nn.sigmoid(log_odds) for i, (_, log_odds) in enumerate(stepped))
        probabilities = jnp.minimum(mean, 1).astype(jnp.float32)
        return State(tuple(pasts), tuple(state for state, _ in stepped), probabilities)


@kernel()
def first_state(forecaster: Forecaster, origins: list[extraction.State]) -> State:
    return forecaster.start(origins)
