"""A network in scikit-learn."""

import time
import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.peers.task import Data, Outcome, Task

PIECES = 20


def train(task: Task, tolerance: float = 1e-4) -> Outcome:
    """`tolerance` ends L-BFGS, and defaults to scikit-learn's own."""
    warnings.simplefilter("ignore")  # It warns whenever the iterations run out.
    ((_, steps),), (inputs, labels, weights) = task.stages, _binary(task.train)
    network = MLPClassifier([task.hidden], activation="tanh", random_state=0)
    if task.batch:
        network.set_params(batch_size=task.batch, alpha=task.decay * task.batch, beta_2=0.99, shuffle=False)
        network.set_params(learning_rate_init=task.learning_rate)
    else:
        network.set_params(solver="lbfgs", alpha=0, max_iter=steps, tol=tolerance)
    with threadpool_limits(1):
        start = time.perf_counter()
        if task.batch:
            # It has no schedule for Adam, so the rate is lowered between pieces of the data.
            size = steps // PIECES * task.batch
            for piece in range(PIECES):
                rows = slice(first := piece * size % (len(inputs) - size), first + size)
                network.partial_fit(inputs[rows], labels[rows], classes=[0, 1])
                network._optimizer.learning_rate_init = task.learning_rate * (1 - (piece + 1.5) / PIECES)
        else:
            network.fit(inputs, labels, weights)
        scores = [data.bits(_log_odds(network, data.inputs)) for data in (task.train, task.dev)]
        return Outcome(time.perf_counter() - start, scores[1])


def _binary(data: Data) -> Data:
    """scikit-learn takes only labels of 0 and 1, so a counted history needs a row for each that it had."""
    if data.weights is None:
        return data._replace(labels=data.labels.astype(int))
    counts = np.concatenate([data.weights * (1 - data.labels), data.weights * data.labels])
    labels, used = np.repeat([0, 1], len(data.labels)), counts > 0.5
    return Data(np.vstack([data.inputs, data.inputs])[used], labels[used], counts[used] / counts[used].mean())


def _log_odds(network: MLPClassifier, inputs: np.ndarray) -> np.ndarray:
    (first, second), (bias, last) = network.coefs_, network.intercepts_
    return np.concatenate(
        [
            np.tanh(rows @ first + bias) @ second[:, 0] + last
            for rows in np.array_split(inputs, 1 + len(inputs) // 4096)
        ]
    )
