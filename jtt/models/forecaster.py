"""Features, contexts and predictors joined into one recurrence over frames."""

from dataclasses import dataclass, field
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


class Past(NamedTuple):
    """What is remembered for one set of features."""

    extraction: extraction.State
    window: Array  # (context, 2, framed features), newest first
    summary: Array  # (2, summary size)


class State(NamedTuple):
    """`probabilities` are both parties', for the frame after the last one seen."""

    pasts: dict[str, Past]
    predictors: tuple[Any, ...]
    probabilities: Array


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Forecaster:
    """A weighted mean of the probabilities of some predictors, each with its own inputs."""

    predictors: tuple[Predictor, ...]
    weights: np.ndarray
    inputs: tuple[Inputs, ...] = field(metadata={"static": True})
    statistics: str = field(metadata={"static": True})
    step_seconds: float = field(metadata={"static": True})

    @property
    def sources(self) -> list[Extractor]:
        """Each predictor's extractor."""
        return [inputs.extractor(self.statistics, self.step_seconds) for inputs in self.inputs]

    @property
    def extractors(self) -> dict[str, Extractor]:
        return {repr(extractor): extractor for extractor in self.sources}

    @property
    def reader(self) -> Extractor:
        """An extractor that needs all that any predictor needs."""
        return Extractor(
            "+".join(inputs.features for inputs in self.inputs), self.statistics, self.step_seconds
        )

    def origins(self, prior: Prior, conversation: Conversation | None = None) -> dict[str, extraction.State]:
        return {name: extractor.start(prior, conversation) for name, extractor in self.extractors.items()}

    def start(self, origins: dict[str, extraction.State]) -> State:
        """The state before frame 0."""
        pasts = {}
        for name, extractor in self.extractors.items():
            context = max(
                i.context for i, own in zip(self.inputs, self.sources, strict=True) if own == extractor
            )
            framed, summary = extractor.silence(origins[name])
            pasts[name] = Past(origins[name], jnp.broadcast_to(framed, (context, *framed.shape)), summary)
        starts = tuple(jax.tree.map(lambda x: jnp.stack([x, x]), p.start()) for p in self.predictors)
        return self._forecast(pasts, starts)

    def step(self, state: State, frame: Frame) -> State:
        pasts = {}
        for name, extractor in self.extractors.items():
            past = state.pasts[name]
            extracted, (framed, summary) = extractor.step(past.extraction, frame)
            pasts[name] = Past(extracted, jnp.concatenate([framed[None], past.window[:-1]]), summary)
        return self._forecast(pasts, state.predictors)

    def _forecast(self, pasts: dict[str, Past], states: tuple[Any, ...]) -> State:
        stepped = [
            jax.vmap(predictor.step)(state, _input_vectors(pasts[repr(source)], inputs))
            for predictor, inputs, source, state in zip(
                self.predictors, self.inputs, self.sources, states, strict=True
            )
        ]
        mean = sum(self.weights[i] * jax.nn.sigmoid(log_odds) for i, (_, log_odds) in enumerate(stepped))
        return State(pasts, tuple(state for state, _ in stepped), jnp.minimum(mean, 1).astype(jnp.float32))


def _input_vectors(past: Past, inputs: Inputs) -> Array:
    """(2, width): each party's view of the past."""

    def view(order: int) -> Array:
        summary = past.summary[::order][: inputs.parties]
        return jnp.append(summary, past.window[: inputs.context, ::order][:, : inputs.parties])

    return jnp.stack([view(1), view(-1)])


@kernel()
def first_state(forecaster: Forecaster, origins: dict[str, extraction.State]) -> State:
    return forecaster.start(origins)
