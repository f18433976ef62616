"""Prediction error as a measure of how natural a conversation is, and how well it finds altered ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jtt.analysis.protocols import Protocol
from jtt.analysis.responses import Responses
from jtt.analysis.scores import Interval, interval_of, resamples
from jtt.corpus.framing import Framing
from jtt.models.driver import Driver
from jtt.models.echo import EchoStateNetwork

DELAYS_SECONDS = (0.5, 1.0, 1.5, 2.0)


class Detection(NamedTuple):
    """Areas under the ROC curve: how often an altered pair has a larger error than a real one.

    Attributes:
        lead: The network's area less that of the `opposite` rule, on the same conversations.
    """

    alteration: str
    esn: Interval
    opposite: Interval
    lead: Interval


class Naturalness(NamedTuple):
    """Arrays with an entry per conversation, in order of name.

    Attributes:
        errors: The network's frame error, as a mean over the sides that the protocol has.
        percentiles: The percentage of held-out real conversations with a larger error. High is natural.
    """

    errors: np.ndarray
    percentiles: np.ndarray
    detections: list[Detection]


def judge(protocol: Protocol, networks: Sequence[EchoStateNetwork], devices: Sequence[Any]) -> Naturalness:
    """Score every conversation, and altered versions of the held-out ones, given each fit's network."""
    sides, framing = protocol.per_conversation, protocol.corpus.framing
    pairs, judges = [side.activity for side in protocol.sides[::sides]], np.array(protocol.judges[::sides])
    held_out = protocol.held_out
    real = [pairs[index] for index in held_out]
    altered = _alterations(real, framing)

    everything = [*pairs, *(pair for versions in altered.values() for pair in versions)]
    judges = np.concatenate([judges, *[judges[held_out]] * len(altered)])
    found = np.empty(len(everything))
    for fit in np.unique(judges):
        own = np.flatnonzero(judges == fit)
        found[own] = frame_errors(networks[fit], [everything[index] for index in own], sides, devices)
    errors, altered_errors = found[: len(pairs)], found[len(pairs) :].reshape(len(altered), -1)

    detections = [
        _detection(name, (errors[held_out], own), (_opposite_errors(real), _opposite_errors(altered[name])))
        for name, own in zip(altered, altered_errors, strict=True)
    ]
    return Naturalness(errors, percentiles(errors, errors[held_out]), detections)


def frame_errors(
    network: EchoStateNetwork, pairs: Sequence[np.ndarray], sides: int, devices: Sequence[Any] = ()
) -> np.ndarray:
    """For each (2, frames) activity, the error on its first row, or with two sides the mean over both."""
    task = Responses([each for pair in pairs for each in (pair, pair[::-1])[:sides]], window_frames=2**30)
    driver = Driver.of(network.settings, network.reservoir, task, devices)
    outputs = driver.outputs(range(len(task.lengths)), network.readout[None])
    errors = [task.score(index, own[0], network.settings)[0] for index, own in outputs]
    return np.reshape(errors, (-1, sides)).mean(axis=1)


def percentiles(errors: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The percentage of the real errors that lie above each of these, with ties counted as half."""
    return 100 * (1 - _share_below(errors, real, np.ones((1, len(real))))[0])


def areas(real: np.ndarray, altered: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The area under the ROC curve for each row of (draws, conversations) counts."""
    return (counts * _share_below(altered, real, counts)).sum(axis=1) / len(real)


def _share_below(values: np.ndarray, real: np.ndarray, counts: np.ndarray) -> np.ndarray:
    order = np.argsort(real)
    below = np.pad(counts[:, order].cumsum(axis=1), [(0, 0), (1, 0)]) / len(real)
    low, high = real[order].searchsorted(values, "left"), real[order].searchsorted(values, "right")
    return (below[:, low] + below[:, high]) / 2


def _detection(name: str, *errors: tuple[np.ndarray, np.ndarray]) -> Detection:
    """From the network's and then the rule's errors, each on the real and on the altered pairs."""
    size = len(errors[0][0])
    counts = np.vstack([np.ones(size), resamples(size)])
    esn, opposite = (areas(real, altered, counts) for real, altered in errors)

    def interval(found: np.ndarray, least: float) -> Interval:
        return interval_of(float(found[0]), found[1:], size).within(least, 1)

    return Detection(name, interval(esn, 0), interval(opposite, 0), interval(esn - opposite, -1))


def _alterations(pairs: list[np.ndarray], framing: Framing) -> dict[str, list[np.ndarray]]:
    """The pairs with their second rows switched to the next conversation's, and delayed."""

    def switched(pair: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.array([pair[0, : other.shape[1]], other[1, : pair.shape[1]]])

    def delayed(pair: np.ndarray, frames: int) -> np.ndarray:
        return np.array([pair[0], np.append(np.zeros(frames, bool), pair[1])[: pair.shape[1]]])

    altered = {"switched": list(map(switched, pairs, pairs[1:] + pairs[:1]))} if len(pairs) > 1 else {}
    for frames in dict.fromkeys(max(1, framing.to_frames(seconds)) for seconds in DELAYS_SECONDS):
        altered[f"delayed {frames * framing.step_seconds:g} s"] = [delayed(pair, frames) for pair in pairs]
    return altered


def _opposite_errors(pairs: list[np.ndarray]) -> np.ndarray:
    return np.array([np.mean(pair[0] == pair[1]) for pair in pairs])
