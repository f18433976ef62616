"""Arithmetic on (n, 2) arrays of [start, end) segments in microseconds."""

import numpy as np


def merge(segments: np.ndarray, bridge_us: int = 0) -> np.ndarray:
    """Sorted, disjoint segments that cover the same time, and also every pause shorter than `bridge_us`."""
    if not len(segments):
        return segments
    # A union does not depend on which end belongs to which start.
    starts, ends = np.sort(segments.T, kind="stable")
    breaks = np.flatnonzero(starts[1:] - ends[:-1] >= max(bridge_us, 1))
    merged = np.empty((len(breaks) + 1, 2), np.int64)
    merged[0, 0], merged[1:, 0] = starts[0], starts[breaks + 1]
    merged[-1, 1], merged[:-1, 1] = ends[-1], ends[breaks]
    return merged


def clip(segments: np.ndarray, end_us: int) -> np.ndarray:
    """The part of the segments that lies between 0 and `end_us`."""
    clipped = np.minimum(np.maximum(segments, 0), end_us)
    return clipped[clipped[:, 1] > clipped[:, 0]]


def total_us(segments: np.ndarray) -> int:
    return int((segments[:, 1] - segments[:, 0]).sum())


def overlap_us(first: np.ndarray, second: np.ndarray) -> int:
    """The time covered by both of two sets of disjoint segments."""
    return total_us(first) + total_us(second) - total_us(merge(np.concatenate([first, second])))
