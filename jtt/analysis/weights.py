"""A network's first layer, laid out as the paper's Figure 4 lays it out."""

from typing import NamedTuple

import numpy as np

from jtt.errors import JttError
from jtt.features.extraction import SUMMARIES, Extractor
from jtt.models.model import Component, Model
from jtt.models.network import Network

PARTIES = ("own", "partner")


class Block(NamedTuple):
    """The (hidden units, columns) weights on one feature of one party. Frames run from oldest to newest."""

    feature: str
    party: str
    weights: np.ndarray

    @property
    def framed(self) -> bool:
        return SUMMARIES.keys().isdisjoint(self.feature.split("+"))


def networks_in(model: Model) -> list[Component]:
    """A network, or those of a mixture."""
    if not (found := [part for part in model.components if isinstance(part.predictor, Network)]):
        raise JttError(f"{model.name} holds no network (mlp), so it has no Hinton diagram.")
    return found


def first_layer(component: Component) -> list[Block]:
    """Units run from the largest output weight down, and each is scaled so that its largest weight is 1."""
    network, inputs, _ = component
    assert isinstance(network, Network)
    weights = network.hidden_weights[np.argsort(-np.abs(network.output_weights), kind="stable")]
    largest = np.abs(weights).max(axis=1, keepdims=True)
    weights = weights / np.where(largest > 0, largest, 1)

    extractor, parties = Extractor(inputs.features), list(enumerate(PARTIES[: inputs.parties]))
    summary, frames = np.split(weights, [inputs.parties * extractor.summary_size], axis=1)
    summary = summary.reshape(len(weights), inputs.parties, extractor.summary_size)
    frames = frames.reshape(len(weights), inputs.context, inputs.parties, len(extractor.framed))[:, ::-1]
    blocks = [
        Block(feature, party, frames[:, :, side, column])
        for side, party in parties
        for column, feature in enumerate(extractor.framed)
    ]
    name = "+".join(extractor.summaries)
    return blocks + [Block(name, party, summary[:, side]) for side, party in parties if summary.size]


def newest_share(model: Model, frames: int) -> float:
    """The share of the area of a network's Hinton diagram that lies on its newest frames."""
    sizes = np.abs([block.weights for block in first_layer(networks_in(model)[0]) if block.framed])
    return float(sizes[..., -frames:].sum() / sizes.sum())
