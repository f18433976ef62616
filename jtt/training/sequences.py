"""Echo state networks on any sequences, with no speech involved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from jtt.errors import JttError, check_choice
from jtt.models.driver import Driver
from jtt.models.echo import ACTIVATIONS, EchoStateNetwork, activate
from jtt.models.reservoir import draw_reservoir, recurrence
from jtt.models.reservoir_settings import AXES, ReservoirSettings
from jtt.models.sequences import Arrays, Given
from jtt.training.experiments import Design, Outcome, Trial, run_experiment
from jtt.training.packing import MOST_INPUTS
from jtt.training.reservoir_packs import TEACHER, Fit
from jtt.training.settings import Resources


class FittedReservoir(NamedTuple):
    """A network fitted on all the sequences, and how its settings did under cross-validation.

    Attributes:
        error: The mean squared error on held-out steps past the washout, or None without folds.
        by_fold: The network that was fitted without each fold.
    """

    network: EchoStateNetwork
    error: float | None
    by_fold: tuple[EchoStateNetwork, ...]


class States(NamedTuple):
    settings: ReservoirSettings
    sequence: int
    states: np.ndarray  # (steps, units), read-only


@dataclass(frozen=True, eq=False, kw_only=True)
class _Regression(Arrays):
    """A `Task`. The teacher is taken about `offset`, so that rounding it to float32 loses little."""

    targets: list[np.ndarray]
    activation: str
    offset: np.ndarray

    def teacher(self, index: int) -> np.ndarray:
        if self.activation == "tanh":
            return np.arctanh(self.targets[index].clip(-np.tanh(TEACHER), np.tanh(TEACHER)))
        return self.targets[index] - self.offset

    def score(self, index: int, outputs: np.ndarray, settings: ReservoirSettings) -> tuple[float, int]:
        errors = activate(self.activation, outputs.T + self.offset) - self.targets[index]
        return np.square(errors[settings.washout :]).sum(), errors[settings.washout :].size


def fit_reservoir(
    inputs: Any,
    targets: Any,
    *,
    activation: str = "linear",
    intercept: bool = True,
    resources: Resources | None = None,
    **settings: Any,
) -> EchoStateNetwork:
    """Fit one echo state network. The arguments are those of `fit_reservoirs`.

    >>> wave = np.sin(np.arange(2000) / 8)
    >>> network = fit_reservoir(wave[:-10], wave[10:], window=1, spectral_radius=0.9, washout=100)
    >>> bool(np.abs(network.predict(wave[:-10]) - wave[10:])[100:].max() < 0.01)
    True

    Args:
        **settings: Fields of `ReservoirSettings`, such as `units=300` or `ridge=1e-6`.
    """
    for name in settings:
        check_choice("reservoir setting", name, AXES)
    (fitted,) = fit_reservoirs(
        inputs,
        targets,
        [ReservoirSettings(**settings)],
        activation=activation,
        intercept=intercept,
        resources=resources,
    )
    return fitted.network


def fit_reservoirs(
    inputs: Any,
    targets: Any,
    reservoirs: Iterable[ReservoirSettings],
    *,
    folds: int | None = None,
    activation: str = "linear",
    intercept: bool = True,
    resources: Resources | None = None,
) -> list[FittedReservoir]:
    """Fit a network for each of the settings, such as those of a `reservoir_grid`, in their order.

    Args:
        inputs, targets: One sequence as (steps,) or (steps, columns), or several as a list of such arrays or
            as (sequences, steps, columns). Lengths may differ from one sequence to the next.
        folds: Cross-validate, with sequence i in fold i mod `folds`. As many as there are sequences leaves
            one out at a time.
        activation: `tanh` is the paper's, for targets of -1 and 1, which it teaches as -0.9 and 0.9.
        intercept: Give the readout a constant term, which the ridge does not penalise. The paper has none.
    """
    check_choice("activation", activation, ACTIVATIONS)
    settings = list(reservoirs)
    given, wanted = Given.of("inputs", inputs), Given.of("targets", targets)
    _check_pairs(given, wanted, activation)
    offset = wanted.arrays[0].mean(axis=0, dtype=float) * (intercept and activation == "linear")
    task = _Regression(given.arrays, targets=wanted.arrays, activation=activation, offset=offset)
    design = _design(len(given.arrays), folds)._replace(
        intercept=intercept, least_squares=activation == "linear"
    )
    design.check(settings, task.lengths)
    _check_width(given, settings)

    def fitted(outcome: Outcome) -> FittedReservoir:
        readouts = outcome.readouts.copy()
        readouts[:, :, -1] += offset
        network, *by_fold = (
            EchoStateNetwork(outcome.settings, outcome.reservoir, readout, activation, flat=wanted.flat)
            for readout in readouts
        )
        error = float(np.divide(*np.concatenate(outcome.scores).sum(axis=(0, 1)))) if folds else None
        return FittedReservoir(network, error, tuple(by_fold))

    return list(map(fitted, run_experiment(task, design, settings, resources or Resources())))


def collect_states(inputs: Any, reservoirs: Iterable[ReservoirSettings]) -> Iterator[States]:
    """Each reservoir's states on each sequence in turn, made as they are asked for, with nothing fitted."""
    given, settings = Given.of("inputs", inputs), list(reservoirs)
    _check_width(given, settings)
    slots: dict[tuple[int, float], int] = {}
    for each in settings:
        family = each.units, each.connectivity
        slots[family] = max(slots.get(family, 0), len(recurrence(each)[1]))
    for each in settings:
        width = given.columns * each.window
        reservoir = draw_reservoir(each, width).padded(width, slots[each.units, each.connectivity])
        driver = Driver.of(each, reservoir, Arrays(given.arrays))
        for index, states in driver.outputs(range(len(given.arrays)), None):
            yield States(each, index, states[0].T)


def _check_width(inputs: Given, settings: list[ReservoirSettings]) -> None:
    if (width := inputs.columns * max((each.window for each in settings), default=1)) > MOST_INPUTS:
        raise JttError(f"The window makes {width:,} inputs, over the limit of {MOST_INPUTS:,}. Shorten it.")


def _design(sequences: int, folds: int | None) -> Design:
    if folds is None:
        return Design([range(sequences)], [Fit((0,))], [])
    if not (isinstance(folds, Integral) and 2 <= folds <= sequences):
        raise JttError(
            f"Cannot make {folds} folds of {sequences} sequences: there must be at least 2, each with a "
            "whole sequence. Cut a long one into several."
        )
    every, members = tuple(range(folds)), [range(fold, sequences, folds) for fold in range(folds)]
    trials = [Trial(members[fold], [1 + fold]) for fold in every]
    return Design(members, [Fit(every, left_out) for left_out in (None, *every)], trials)


def _check_pairs(inputs: Given, targets: Given, activation: str) -> None:
    if len(inputs.arrays) != len(targets.arrays):
        raise JttError(
            f"The inputs hold {len(inputs.arrays)} sequences, and the targets {len(targets.arrays)}."
        )
    for index, (x, y) in enumerate(zip(inputs.arrays, targets.arrays, strict=True)):
        if len(x) != len(y):
            raise JttError(f"Sequence {index} has {len(x):,} steps of inputs, but {len(y):,} of targets.")
        if activation == "tanh" and (y.min() < -1 or y.max() > 1):
            raise JttError(
                f"A tanh output lies between -1 and 1, and the targets of sequence {index} do not."
            )
