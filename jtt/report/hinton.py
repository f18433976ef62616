"""Hinton diagrams: a square for each first-layer weight, whose area is its size."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from jtt.analysis.weights import Block, first_layer, networks_in
from jtt.errors import JttError
from jtt.models.model import Model
from jtt.report.figures import Chart, label, save_chart

UNITS = 32
CELL_INCHES, CHARACTER_INCHES, MOST_INCHES = 0.3, 0.075, (16, 40)
LARGEST_SIDE, NEAR_ZERO, GAP = 0.9, 0.03, 1
CORNERS = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]]) / 2
CAPTION = (
    "First-layer weights without biases. Black is positive, white negative, and a dot near zero. A row is a "
    "hidden unit, scaled so that its largest weight has a fixed area; rows run down from the largest output "
    "weight. In each block the newest frame is on the right."
)


def draw_hinton(model: Model, path: str | Path, units: int = UNITS) -> None:
    """Write a network's Hinton diagram, or those of a mixture's networks, to a new PNG, SVG or PDF file.

    Args:
        units: The most hidden units to draw for a network: those with the largest output weights.
    """
    save_chart(hinton_chart([model], units=units), path)


def hinton_chart(models: Sequence[Model], name: str = "hinton", title: str = "", units: int = UNITS) -> Chart:
    if units < 1:
        raise JttError(f"units must be at least 1, not {units}.")
    panels = [(model, *panel) for model in models for panel in _panels(model, units)]
    columns = max(_edges(blocks)[-1] for *_, blocks in panels)
    rows = [len(blocks[0].weights) for *_, blocks in panels]
    cell = min(CELL_INCHES, MOST_INCHES[0] / columns, MOST_INCHES[1] / sum(rows))

    def draw(figure: Figure) -> None:
        each = figure.subplots(len(panels), squeeze=False, height_ratios=rows)[:, 0]
        for axes, (model, heading, blocks) in zip(each, panels, strict=True):
            _draw_blocks(axes, blocks, model.framing.step_seconds, cell)
            axes.set_xlim(-0.5, columns - GAP - 0.5)
            axes.set_title(heading, pad=20)

    return Chart(
        name, title, CAPTION, draw, (max(5, 0.7 + cell * columns), cell * sum(rows) + 1.05 * len(rows))
    )


def _panels(model: Model, units: int) -> list[tuple[str, list[Block]]]:
    panels = []
    for component in networks_in(model):
        blocks, heading = first_layer(component), label(model.name, 60)
        if len(model.components) > 1:
            heading = f"{label(component.inputs.features)}, weight {component.weight:.2f} in {heading}"
        if (hidden := len(blocks[0].weights)) > units:
            heading += f" ({units} of {hidden} units)"
        panels.append((heading, [block._replace(weights=block.weights[:units]) for block in blocks]))
    return panels


def _edges(blocks: Sequence[Block]) -> list[int]:
    """The first column of each block, and of one more."""
    return np.cumsum([0, *(block.weights.shape[1] + GAP for block in blocks)]).tolist()


def _draw_blocks(axes: Axes, blocks: Sequence[Block], step_seconds: float, cell: float) -> None:
    ticks: dict[int, str] = {}
    both = any(block.party != blocks[0].party for block in blocks)
    names = [label(f"{block.party} {block.feature}" if both else block.feature, 28) for block in blocks]
    # If a name is wider than its block, they all go on two lines in small type.
    room = np.diff(edges := _edges(blocks)) * cell / CHARACTER_INCHES
    tight = any(len(name) > characters for name, characters in zip(names, room, strict=True))
    for block, name, first in zip(blocks, names, edges, strict=False):
        width = block.weights.shape[1]
        _draw_squares(axes, block.weights, first, cell)
        text = {"s": name.replace(" ", "\n", 1), "fontsize": 5.5} if tight else {"s": name}
        axes.text(first + (width - 1) / 2, -0.6, ha="center", va="bottom", **text)
        if block.framed:
            ticks |= {first + width - age: f"{age * step_seconds:g}" for age in (width, 1)}
    units = len(blocks[0].weights)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_yticks(sorted({0, units - 1}), map(str, sorted({1, units})))
    axes.set(ylim=(units - 0.5, -0.5), aspect="equal", anchor="W", ylabel="unit")
    axes.set_xlabel("seconds ago" if ticks else "", loc="left")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_squares(axes: Axes, weights: np.ndarray, first: int, cell: float) -> None:
    row, column = np.indices(weights.shape).reshape(2, -1)
    centres, values = np.c_[first + column, row], weights.ravel()
    near_zero = np.abs(values) < NEAR_ZERO
    squares = centres[:, None] + LARGEST_SIDE * np.sqrt(np.abs(values))[:, None, None] * CORNERS
    axes.axvspan(first - 0.5, first + weights.shape[1] - 0.5, color="#b4b4b4", linewidth=0)
    for colour, chosen in {"black": values > 0, "white": values < 0}.items():
        axes.add_collection(PolyCollection(squares[chosen & ~near_zero], facecolors=colour, linewidths=0))
    axes.plot(*centres[near_zero].T, "o", color="#444444", markersize=6 * cell, markeredgewidth=0)
