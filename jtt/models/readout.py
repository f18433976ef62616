"""Least-squares readouts from sums over the states, which add and subtract across folds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve

# Eigenvalues of S'S, as shares of their sum and of their mean. Under the first lies only the rounding of
# float32 states. Above the second, float32 products move an output by about 1e-4 at most.
ROUNDING, SAFE_IN_SINGLE = 1e-14, 5e-3


class Moments(NamedTuple):
    """Sums over steps in float64, for states S that end in a column of ones and a teacher T."""

    gram: np.ndarray  # (..., units + 1, units + 1): S'S
    cross: np.ndarray  # (..., units + 1, outputs): S'T

    @staticmethod
    def of(corner: np.ndarray, rest: np.ndarray, totals: np.ndarray) -> "Moments":
        """From several reservoirs' `Products`, and the sums of the teacher's columns and of the ones."""
        (count, units, _), split = rest.shape, corner.shape[-1]
        square, cross, sums = np.split(rest, [units - split, -1], axis=2)
        gram = np.empty((count, units + 1, units + 1))
        gram[:, :split, :split] = corner
        gram[:, :units, split:units] = square
        gram[:, split:units, :split] = square[:, :split].mT
        gram[:, :units, units] = gram[:, units, :units] = sums[:, :, 0]
        gram[:, units, units] = totals[-1]
        return Moments(gram, np.concatenate([cross, np.tile(totals[:-1], (count, 1, 1))], axis=1))

    def squared_errors(self, readouts: np.ndarray, dtype: str) -> tuple[np.ndarray, np.ndarray]:
        """The summed squared errors less T'T of (reservoirs, ridges, outputs, units + 1) readouts, and a
        bound on their rounding.
        """
        excess = readouts * (readouts @ self.gram[:, None] - 2 * self.cross.mT[:, None])
        sizes = np.abs(readouts) * np.sqrt(self.gram.diagonal(axis1=1, axis2=2))[:, None, None]
        return excess.sum(axis=(2, 3)), 4 * np.finfo(dtype).eps * np.square(sizes.sum(axis=3)).sum(axis=2)


class Equations(NamedTuple):
    """The normal equations of one readout, about the means if it has an intercept."""

    gram: np.ndarray
    cross: np.ndarray
    state_mean: np.ndarray
    teacher_mean: np.ndarray
    size: float  # The trace of S'S before centring, to which rounding errors are proportional.

    @staticmethod
    def of(moments: Moments, intercept: bool) -> "Equations":
        gram, cross = moments
        share = intercept / max(gram[-1, -1], 1)
        sums, size = gram[-1, :-1], gram.diagonal()[:-1].sum()
        centred = (
            gram[:-1, :-1] - np.outer(share * sums, sums),
            cross[:-1] - np.outer(share * sums, cross[-1]),
        )
        return Equations(*centred, share * sums, share * cross[-1], size)

    def clear_of(self, share: float, ridge: float) -> bool:
        """Whether, with this ridge, every eigenvalue is above that share of the trace."""
        try:
            np.linalg.cholesky(self._shifted(ridge - share * self.size))
        except np.linalg.LinAlgError:
            return False
        return True

    def safe_in_single(self, ridge: float) -> bool:
        return self.clear_of(SAFE_IN_SINGLE / len(self.gram), ridge)

    def solve(self, ridges: Sequence[float], cutoff: float = ROUNDING, clear: bool = False) -> np.ndarray:
        """(ridges, outputs, units + 1) readouts, the intercept last. At ridge 0, that is (pinv(S) T)'.

        Args:
            cutoff: Directions whose eigenvalue is under this share of the trace get no weight.
            clear: With the least of the ridges, it is known that there are none.
        """
        weights: Any
        if len(ridges) < 8 and (clear or self.clear_of(cutoff, 0)):
            factors = (np.linalg.cholesky(self._shifted(ridge)) for ridge in ridges)
            weights = np.array([cho_solve((factor.T, False), self.cross) for factor in factors])
        else:
            values, vectors = np.linalg.eigh(self.gram)
            kept = values > cutoff * self.size
            gains = 1 / np.add.outer(ridges, values[kept])
            weights = vectors[:, kept] @ (gains[:, :, None] * (vectors[:, kept].T @ self.cross))
        intercepts = self.teacher_mean - self.state_mean @ weights
        return np.concatenate([weights.mT, intercepts[:, :, None]], axis=2)

    def _shifted(self, amount: float) -> np.ndarray:
        shifted = self.gram.copy()
        shifted.flat[:: len(shifted) + 1] += amount
        return shifted
