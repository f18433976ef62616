"""Estimates and their intervals, drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from jtt.analysis.scores import Interval
from jtt.report.figures import DARK, label


def interval_rows(axes: Axes, names: Sequence[str], sets: Mapping[str, Sequence[Interval]]) -> None:
    """A row for each name from the top down, with one or two sets of intervals: a white one, then a dark."""
    styles = [("o", "white"), ("s", DARK)][-len(sets) :]
    for index, (name, intervals) in enumerate(sets.items()):
        value, low, high = _as_arrays(intervals)
        rows = np.arange(len(names)) + 0.36 * (index - (len(sets) - 1) / 2)
        axes.hlines(rows, low, high, color=DARK, linewidth=0.8)
        marker, face = styles[index]
        axes.plot(value, rows, marker, color=DARK, markerfacecolor=face, label=name)
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")


def interval_line(axes: Axes, places: np.ndarray, intervals: Sequence[Interval], **style: Any) -> None:
    """A line through the estimates, with a bar for each interval."""
    value, low, high = _as_arrays(intervals)
    axes.vlines(places, low, high, color=style["color"], linewidth=0.8)
    axes.plot(places, value, **style)


def _as_arrays(intervals: Sequence[Interval]) -> np.ndarray:
    """(3, intervals), with NaN for what is missing, which matplotlib leaves out."""
    return np.array(intervals, float).reshape(-1, 3).T
