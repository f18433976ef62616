"""Jelinek-Mercer N-grams over binary histories.

Order k conditions on a history's first k bits: P_k = w_k * (its relative frequency) + (1 - w_k) * P_(k-1),
with P_(-1) = 1/2. A history that training never saw takes P_(k-1) whole. The model is a tree of the
histories seen, so its size follows the data.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

# Below 1, so that nothing is impossible however sure the dev set is.
MOST_WEIGHT = 0.9999
MOST_ODDS = 1e9


class NGram(NamedTuple):
    """A tree whose root, node 0, is the empty history. No node has the root as a child, so 0 means none."""

    children: np.ndarray  # (nodes, 2)
    log_odds: np.ndarray  # (nodes,)
    weights: np.ndarray  # (orders,)

    def start(self) -> tuple[()]:
        return ()

    def step(self, state: tuple[()], inputs: Array) -> tuple[tuple[()], Array]:
        """The log odds after one (width,) history. An N-gram keeps no state."""

        def descend(walk: tuple[Array, Array], bit: Array) -> tuple[tuple[Array, Array], None]:
            node, matching = walk
            child = jnp.asarray(self.children)[node, bit]
            matching &= child > 0
            return (jnp.where(matching, child, node), matching), None

        (node, _), _ = lax.scan(descend, (jnp.int32(0), jnp.array(True)), inputs.astype(jnp.int32))
        return state, jnp.asarray(self.log_odds)[node]


def fit_ngram(bits: np.ndarray, train: np.ndarray, dev: np.ndarray) -> tuple[NGram, np.ndarray]:
    """Count on train and fit one weight per order on dev.

    Args:
        bits: (histories, width), sorted. Rows may repeat.
        train, dev: (histories, 2), how often silence and speech followed each.

    Returns:
        The model, and its (histories,) log odds.
    """
    tuned = dev.any(axis=1)
    deepest = np.zeros(len(bits), np.int64)
    parents, frequencies, dev_frequencies = [], [], []
    # Sorted histories that share a prefix form a run, so each order splits the runs of the one below.
    splits, nodes = np.arange(len(bits)) == 0, 0
    for order in range(bits.shape[1] + 1):
        if order:
            splits[1:] |= bits[1:, order - 1] != bits[:-1, order - 1]
        firsts, run = np.flatnonzero(splits), splits.cumsum() - 1
        tally = np.add.reduceat(train, firsts)
        seen = tally.sum(axis=1) > 0
        frequency = np.where(seen, tally[:, 1] / np.maximum(tally.sum(axis=1), 1), np.nan)
        frequencies.append(frequency[seen])
        dev_frequencies.append(frequency[run[tuned]])
        parents.append((deepest[firsts[seen]], bits[firsts[seen], max(order - 1, 0)]))
        deepest = np.where(seen[run], nodes + seen.cumsum()[run] - 1, deepest)
        nodes += len(frequencies[-1])

    weights = _fit_weights(np.array(dev_frequencies), dev[tuned])
    children, probability, first = np.zeros((nodes, 2), np.int32), np.full(nodes, 0.5), 0
    for weight, frequency, (parent, bit) in zip(weights, frequencies, parents, strict=True):
        level = np.arange(first, first := first + len(frequency))
        children[parent, bit] = level
        probability[level] = weight * frequency + (1 - weight) * probability[parent]
    odds = np.clip(probability / np.maximum(1 - probability, 1 / MOST_ODDS), 1 / MOST_ODDS, MOST_ODDS)
    log_odds = np.log(odds).astype(np.float32)
    return NGram(children, log_odds, weights), log_odds[deepest]


def _fit_weights(frequencies: np.ndarray, tally: np.ndarray) -> np.ndarray:
    """The weights that best predict a (histories, 2) tally, from (orders, histories) frequencies or NaN."""
    from scipy.optimize import minimize  # Half a second to import, which predicting need not pay.

    history, label = np.nonzero(tally)
    share = tally[history, label] / tally.sum()
    seen = ~np.isnan(frequencies[:, history])
    outcome = np.nan_to_num(np.where(label, frequencies[:, history], 1 - frequencies[:, history]))

    def loss_and_gradient(remainders: np.ndarray) -> tuple[float, np.ndarray]:
        # The search runs over log(1 - w), where weights close to 1 are as easy to find as any other.
        kept = np.exp(remainders)
        probability, changes = np.full(len(share), 0.5), np.empty_like(outcome)
        for order in range(len(kept)):
            changes[order] = seen[order] * (outcome[order] - probability)
            probability += (1 - kept[order]) * changes[order]
        pull, gradient = share / probability, np.empty(len(kept))
        for order in reversed(range(len(kept))):
            gradient[order] = kept[order] * (pull * changes[order]).sum()
            pull = np.where(seen[order], kept[order] * pull, pull)
        return -(share * np.log(probability)).sum(), gradient

    start, bounds = np.full(len(seen), np.log(0.5)), [(np.log1p(-MOST_WEIGHT), 0)] * len(seen)
    options = {"ftol": 1e-10, "gtol": 1e-8}
    return -np.expm1(minimize(loss_and_gradient, start, jac=True, bounds=bounds, options=options).x)
