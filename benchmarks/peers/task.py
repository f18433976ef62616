"""One network for a peer to train, and how a peer's share of the work is timed."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")


class Data(NamedTuple):
    """Whitened float32 inputs, the share of speech that followed each, and how often each occurs."""

    inputs: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None

    def bits(self, log_odds: np.ndarray) -> float:
        nats = np.logaddexp(0, log_odds) - self.labels * log_odds
        return float(np.average(nats.astype(float), weights=self.weights) / np.log(2))


class Task(NamedTuple):
    """Minibatch Adam if there is a `batch`, and otherwise L-BFGS on every k-th exemplar, stage by stage.

    Attributes:
        stages: The stride and the iterations of each.
    """

    train: Data
    dev: Data
    hidden: int
    stages: Sequence[tuple[int, int]]
    batch: int | None = None
    learning_rate: float = 0.0
    decay: float = 0.0

    def first_weights(self) -> list[np.ndarray]:
        rng, width = np.random.default_rng(self.hidden), self.train.inputs.shape[1]
        rate = np.average(self.train.labels, weights=self.train.weights)
        hidden = rng.normal(size=(width, self.hidden)) * 0.3 / width**0.5
        output = rng.choice([-1, 1], self.hidden) / self.hidden**0.5
        parts = hidden, np.zeros(self.hidden), output, np.log(rate / (1 - rate))
        return [np.array(part, np.float32) for part in parts]


class Outcome(NamedTuple):
    """Seconds on one core to train a network and score it on train and dev, and further ones to compile."""

    seconds: float
    dev_bits: float
    compile_seconds: float = 0.0


def in_processes(train: Callable[[T], R], tasks: Sequence[T], processes: int) -> list[R]:
    """A single-threaded process per core, which suits small networks better than threads inside each."""
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(train, tasks))
