"""From a readout's outputs to probabilities: a piecewise linear map to log odds, fitted by likelihood."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

BINS, LIMIT = 4096, 4.0
MOST_KNOTS = 48
# Penalties, in nats, on the squared step in log odds from knot to knot and on the log odds themselves.
SMOOTHING, SHRINKAGE = 1.0, 1e-2
NEWTON_STEPS = 30


class Link(NamedTuple):
    """Log odds at rising knots, joined by straight lines and level beyond them."""

    knots: np.ndarray
    log_odds: np.ndarray

    def bits(self, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        log_odds = np.interp(outputs, self.knots, self.log_odds)
        return np.logaddexp(0, np.where(labels, -log_odds, log_odds)) / np.log(2)


@dataclass
class Histogram:
    """The count and the sum of the outputs in each narrow bin, by label. It stands for any number of them."""

    counts: np.ndarray = field(default_factory=lambda: np.zeros(2 * BINS))
    sums: np.ndarray = field(default_factory=lambda: np.zeros(2 * BINS))

    def add(self, outputs: np.ndarray, labels: np.ndarray) -> None:
        bins = np.clip((outputs + LIMIT) * (BINS / 2 / LIMIT), 0, BINS - 1).astype(np.intp)
        self.counts += np.bincount(cells := 2 * bins + labels, minlength=2 * BINS)
        self.sums += np.bincount(cells, outputs, minlength=2 * BINS)

    def bits(self, link: Link) -> float:
        outputs, labels, counts = self._cells()
        return float(counts @ link.bits(outputs, labels))

    def link(self) -> Link:
        outputs, labels, counts = self._cells()
        knots = _knots(outputs, counts)
        basis = np.array([np.interp(outputs, knots, unit) for unit in np.eye(len(knots))])
        steps = np.diff(np.eye(len(knots)), axis=0)
        penalty = SMOOTHING * steps.T @ steps + SHRINKAGE * np.eye(len(knots))
        log_odds = np.zeros(len(knots))
        for _ in range(NEWTON_STEPS):
            probability = (1 + np.tanh(log_odds @ basis / 2)) / 2
            gradient = basis @ (counts * (probability - labels)) + penalty @ log_odds
            curvature = (basis * (counts * probability * (1 - probability))) @ basis.T + penalty
            log_odds -= np.clip(change := np.linalg.solve(curvature, gradient), -1, 1)
            if np.abs(change).max() < 1e-5:
                break
        # One shape for every link lets all saved reservoirs of a size share a kernel.
        spare = MOST_KNOTS - len(knots)
        knots = np.append(knots, knots[-1] + 1 + np.arange(spare))
        return Link(knots.astype(np.float32), np.pad(log_odds, (0, spare), mode="edge").astype(np.float32))

    def _cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cells = np.flatnonzero(self.counts)
        return self.sums[cells] / self.counts[cells], cells % 2, self.counts[cells]


def _knots(outputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Some at quantiles and some evenly spaced, more for more data, and too far apart to amplify noise."""
    wanted = int(np.clip(counts.sum() ** (1 / 3) / 3, 2, MOST_KNOTS // 2))
    shares = np.linspace(0.001, 0.999, wanted)
    quantiles = outputs[np.searchsorted(counts.cumsum(), shares * counts.sum())]
    knots = np.append(quantiles, np.linspace(quantiles[0], quantiles[-1], wanted))
    spacing = 8 * LIMIT / BINS
    return np.unique(np.round(knots / spacing)) * spacing
