"""Dividing a graph whose nodes are speakers and whose edges are conversations."""

import math
from collections.abc import Sequence

import numpy as np

DROPPED = -1
SLACK = 0.015
SWEEPS = 2000
MAX_MOVES = 3_000_000
HOT, COLD = 1.2, 0.2


def components(pairs: np.ndarray) -> np.ndarray:
    """For (n, 2) speaker indices, (n,) labels that are equal where shared speakers connect the rows."""
    parent = list(range(pairs.max() + 1))

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for first, second in pairs.tolist():
        parent[root(first)] = root(second)
    return np.array([root(first) for first in pairs[:, 0].tolist()])


def deal(groups: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n,) set indices that keep each group whole. Groups go, largest first, to the set that lacks most."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = sorted(rng.permutation(len(sizes)), key=lambda group: -sizes[group])
    counts, chosen = np.zeros(len(shares)), np.empty(len(sizes), int)
    for dealt, group in enumerate(order):
        lack = shares * len(groups) - counts
        empty = (counts == 0) & (shares > 0)
        if empty.sum() >= len(order) - dealt:
            lack[~empty] = -np.inf
        chosen[group] = lack.argmax()
        counts[chosen[group]] += sizes[group]
    return chosen[members]


def anneal(pairs: np.ndarray, shares: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """(n,) set indices from placing each speaker in one set. A row whose speakers part is `DROPPED`.

    Simulated annealing maximises the rows kept, less a penalty on sets that stray from their share.
    """
    speakers, sets = pairs.max() + 1, len(shares)
    place = rng.choice(sets, speakers, p=shares).tolist()
    partners: list[list[int]] = [[] for _ in range(speakers)]
    links = [[0] * sets for _ in range(speakers)]
    alone, kept = [0] * speakers, [0] * sets
    for first, second in pairs.tolist():
        kept[place[first]] += place[first] == place[second]
        alone[first] += first == second
        for one, other in ((first, second), (second, first)) if first != second else ():
            partners[one].append(other)
            links[one][place[other]] += 1

    def value(counts: list[int]) -> float:
        result: float = (total := sum(counts))
        for index, count in enumerate(counts):
            if (stray := abs(count - shares[index] * total) - SLACK * total) > 0:
                result -= stray
        return result

    current = value(kept)
    penalty = sum(kept) - current
    best, best_place = -math.inf, place.copy()
    for temperature in np.geomspace(HOT, COLD, max(1, min(SWEEPS, MAX_MOVES // speakers))):
        shifts = rng.integers(1, sets, speakers).tolist()
        tolerated = (temperature * rng.standard_exponential(speakers)).tolist()
        for speaker, shift, loss in zip(range(speakers), shifts, tolerated, strict=True):
            old = place[speaker]
            new = (old + shift) % sets
            # Most moves lose more rows than any change of the penalty could make up for.
            if links[speaker][old] - links[speaker][new] > loss + penalty:
                continue
            trial = kept.copy()
            trial[old] -= links[speaker][old] + alone[speaker]
            trial[new] += links[speaker][new] + alone[speaker]
            if (proposed := value(trial)) >= current - loss:
                place[speaker], kept, current, penalty = new, trial, proposed, sum(trial) - proposed
                for partner in partners[speaker]:
                    links[partner][old] -= 1
                    links[partner][new] += 1
                if current > best and all(kept):
                    best, best_place = current, place.copy()
    first, second = np.array(best_place)[pairs.T]
    return np.where(first == second, first, DROPPED)
