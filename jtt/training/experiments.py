"""Fit many reservoirs on folds of sequences and score them on others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from jtt.errors import JttError
from jtt.models.driver import Driver
from jtt.models.reservoir import Reservoir, draw_reservoir
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.models.tape import Sequences
from jtt.training.grid import check_size
from jtt.training.reservoir_packs import Fit, Fitted, Pack, check_reservoirs, plan_packs
from jtt.training.settings import Resources
from jtt.training.supervision import Supervisor
from jtt.training.workers import open_workers, run_groups

MOST_ROUNDING = 1e-4


class Task(Sequences, Protocol):
    def score(self, index: int, outputs: np.ndarray, settings: ReservoirSettings) -> ArrayLike:
        """A few numbers that sum up one readout's (outputs, steps) on one sequence."""


class Trial(NamedTuple):
    """Score each of these sequences with each of these fits."""

    sequences: Sequence[int]
    fits: Sequence[int]


class Design(NamedTuple):
    """Each fold's sequences, the readouts to fit on folds, and what to score with them.

    Attributes:
        least_squares: Each trial is one fit's left-out fold, and a score is a linear output's summed squared
            error past the washout, and its number of terms.
    """

    folds: Sequence[Sequence[int]]
    fits: Sequence[Fit]
    trials: Sequence[Trial]
    intercept: bool = False
    least_squares: bool = False

    def steps(self, lengths: np.ndarray) -> int:
        """How many steps a reservoir takes in all."""
        runs = [*self.folds, *(trial.sequences for trial in self.trials if not self.least_squares)]
        return sum(int(lengths[list(run)].sum()) for run in runs)

    def check(self, settings: Sequence[ReservoirSettings], lengths: np.ndarray) -> None:
        """Raise unless every readout of these reservoirs can be fitted."""
        if not settings or not all(isinstance(each, ReservoirSettings) for each in settings):
            raise JttError("The reservoirs must be a list of ReservoirSettings, as reservoir_grid makes.")
        check_size(len(settings))
        longest = [lengths[list(fold)].max() for fold in self.folds]
        usable = [max(longest[fold] for fold in fit.folds if fold != fit.left_out) for fit in self.fits]
        check_reservoirs(settings, int(min(usable)), len(self.folds))


class Outcome(NamedTuple):
    """What one network's settings gave."""

    settings: ReservoirSettings
    reservoir: Reservoir
    readouts: np.ndarray  # (fits, outputs, units + 1)
    scores: list[np.ndarray]  # (sequences, fits, numbers) for each trial


@dataclass(frozen=True)
class _Group:
    pack: Pack
    cost: float

    def run(self, shared: tuple[Task, Design], supervisor: Supervisor) -> list[Outcome]:
        (task, design), pack = shared, self.pack
        inputs = pack.window * task.series(0, 1).framed.shape[1]
        reservoirs = [draw_reservoir(draw, inputs) for draw in pack.draws]
        driver = pack.driver(reservoirs, task, supervisor, design.steps(task.lengths))
        fitted = pack.readouts(driver, design.folds, design.fits, design.intercept)
        trials = []
        for trial in design.trials:
            scores = self._from_sums(task, design, fitted, trial) if design.least_squares else None
            trials.append(self._from_outputs(task, driver, fitted, trial) if scores is None else scores)
        return [
            Outcome(settings, reservoirs[draw], fitted.readouts[draw, :, ridge], [t[:, at] for t in trials])
            for at, (settings, (draw, ridge)) in enumerate(pack.places.items())
        ]

    def _from_outputs(self, task: Task, driver: Driver, fitted: Fitted, trial: Trial) -> np.ndarray:
        """(sequences, settings, fits, numbers), from a second pass over the states."""
        chosen, scores = fitted.readouts[:, list(trial.fits)], []
        for index, outputs in driver.outputs(
            trial.sequences, chosen.reshape(len(chosen), -1, chosen.shape[-1])
        ):
            outputs = outputs.reshape(*chosen.shape[:-1], -1)
            for settings, (draw, ridge) in self.pack.places.items():
                scores.append([task.score(index, own, settings) for own in outputs[draw, :, ridge]])
        return np.array(scores).reshape(len(trial.sequences), len(self.pack.settings), len(trial.fits), -1)

    def _from_sums(self, task: Task, design: Design, fitted: Fitted, trial: Trial) -> np.ndarray | None:
        """The same as one entry for the fold, with no such pass, unless it would be lost in rounding."""
        (fit,), washout = trial.fits, self.pack.settings[0].washout
        sums = fitted.sums[design.fits[fit].left_out or 0]
        excess, rounding = sums.squared_errors(fitted.readouts[:, fit], fitted.dtype)
        teachers = [task.series(index, 1).teacher[washout:].astype(np.float32) for index in trial.sequences]
        errors = excess + sum(np.square(teacher, dtype=float).sum() for teacher in teachers)
        if (rounding > MOST_ROUNDING * errors).any():
            return None
        count = sum(teacher.size for teacher in teachers)
        return np.array([[[[errors[place], count]] for place in self.pack.places.values()]])


def run_experiment(
    task: Task, design: Design, settings: Sequence[ReservoirSettings], resources: Resources
) -> list[Outcome]:
    """An outcome for each of the settings, which `design.check` has passed, in their order."""
    with open_workers(resources, (task, design)) as workers:
        packs = plan_packs(list(dict.fromkeys(settings)), workers.size, workers.platform, len(design.folds))
        steps = design.steps(task.lengths)
        groups = [_Group(pack, pack.seconds(steps // 2)) for pack in packs]
        found = {
            outcome.settings: outcome
            for _, outcomes in run_groups(workers, groups, resources.progress)
            for outcome in outcomes
        }
    return [found[each] for each in settings]
