"""Reservoirs that run together, and the fit of all their readouts from one pass over the states."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import jax
import numpy as np
import psutil

from jtt.errors import JttError
from jtt.models.driver import Driver, forgetting_steps
from jtt.models.readout import ROUNDING, Equations, Moments
from jtt.models.reservoir import Reservoir, recurrence
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.models.tape import Sequences
from jtt.training.supervision import Supervisor

TEACHER = math.atanh(0.9)
"""The paper's teacher is atanh(+-1), which is infinite."""
PACK_RESERVOIRS = {"cpu": 8, "gpu": 64}
PACK_BYTES = 2**26


class Fit(NamedTuple):
    """A readout is fitted on these folds, less any that is left out."""

    folds: tuple[int, ...]
    left_out: int | None = None


class Fitted(NamedTuple):
    readouts: np.ndarray  # (reservoirs, fits, ridges, outputs, units + 1)
    sums: list[Moments]  # By fold.
    dtype: str  # Of the products in them.


@dataclass(frozen=True)
class Pack:
    """Settings whose reservoirs have one shape. Those that differ in ridge or threshold share their states.

    Attributes:
        window, slots: What every reservoir is padded to, so that many packs share a kernel.
        threads: The cores that the pack has to itself.
    """

    settings: tuple[ReservoirSettings, ...]
    window: int
    slots: int
    threads: int

    @cached_property
    def draws(self) -> list[ReservoirSettings]:
        return list(dict.fromkeys(map(_draw_of, self.settings)))

    @cached_property
    def ridges(self) -> list[float]:
        return sorted({settings.ridge for settings in self.settings})

    @cached_property
    def places(self) -> dict[ReservoirSettings, tuple[int, int]]:
        """For each of the settings, the index of its reservoir and of its ridge."""
        return {s: (self.draws.index(_draw_of(s)), self.ridges.index(s.ridge)) for s in self.settings}

    def seconds(self, steps: int) -> float:
        """Roughly how long fitting and scoring take on one core."""
        units = self.settings[0].units
        return 0.1 + len(self.draws) * steps * units * (3e-9 + 2e-11 * units)

    def driver(
        self, reservoirs: Sequence[Reservoir], sequences: Sequences, supervisor: Supervisor, steps: int
    ) -> Driver:
        """A driver of the `draws` that reports its progress through this many steps."""
        framed, summary, _ = sequences.series(0, self.window)
        inputs, done = self.window * framed.shape[1] + summary.shape[1], 0

        def tick(more: int) -> None:
            nonlocal done
            done += more
            supervisor.report(min(1, done / max(steps, 1)))

        padded = [reservoir.padded(inputs, self.slots) for reservoir in reservoirs]
        stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *padded)
        warm_up = max(map(forgetting_steps, self.draws))
        return Driver(stacked, sequences, self.window, warm_up, supervisor.device, self.threads, tick)

    def readouts(
        self,
        driver: Driver,
        folds: Sequence[Sequence[int]],
        fits: Sequence[Fit],
        intercept: bool,
        cutoff: float = ROUNDING,
    ) -> Fitted:
        """Every fit's readouts, given each fold's sequences."""

        def usable(moments: Moments, dtype: str) -> list[Equations] | None:
            equations = [Equations.of(Moments(*own), intercept) for own in zip(*moments, strict=True)]
            safe = dtype == "float64" or all(each.safe_in_single(self.ridges[0]) for each in equations)
            return equations if safe else None

        def attempt(dtype: str) -> Fitted | None:
            sums = _fold_sums(
                driver, folds, self.settings[0].washout, dtype, lambda m: bool(usable(m, dtype))
            )
            found = []
            for moments in _training_sums(sums, fits) if sums else ():
                if not (equations := usable(moments, dtype)):
                    return None
                found.append(
                    [each.solve(self.ridges, cutoff, clear=dtype == "float32") for each in equations]
                )
            return Fitted(np.swapaxes(found, 0, 1), sums, dtype) if sums else None

        # Float32 products are twice as quick, but lose the weak directions of states that are nearly linear.
        fitted = attempt("float32") or attempt("float64")
        assert fitted
        return fitted


def plan_packs(
    settings: Sequence[ReservoirSettings],
    workers: int,
    platform: str,
    folds: int = 1,
    least_window: int = 1,
) -> list[Pack]:
    """Packs of few shapes that keep the workers busy, the largest reservoirs first."""
    families: dict[tuple[int, float, int, int], dict[ReservoirSettings, list[ReservoirSettings]]]
    families = defaultdict(lambda: defaultdict(list))
    for each in sorted(settings, key=lambda each: (-each.units, forgetting_steps(each))):
        shape = each.units, each.connectivity, each.washout, max(each.window, least_window)
        families[shape][_draw_of(each)].append(each)
    packs = []
    for (units, _, _, window), family in families.items():
        draws, slots = list(family), max(len(recurrence(draw)[1]) for draw in family)
        most = min(PACK_RESERVOIRS.get(platform, 1), max(1, PACK_BYTES // _sums_bytes(units, folds)))
        count = math.ceil(len(draws) / most)
        count = min(len(draws), math.ceil(count / workers) * workers) if len(families) < workers else count
        size = math.ceil(len(draws) / count)
        for first in range(0, len(draws), size):
            own = [each for draw in draws[first : first + size] for each in family[draw]]
            packs.append(Pack(tuple(own), window, slots, 1))
    threads = max(1, workers // len(packs)) if platform == "cpu" else 1
    return [replace(pack, threads=threads) for pack in packs]


def check_reservoirs(settings: Sequence[ReservoirSettings], longest: int, folds: int = 1) -> None:
    """Raise unless all can be drawn and fitted, on training sequences of which this is the longest."""
    if (washout := max(each.washout for each in settings)) >= longest:
        raise JttError(
            f"washout={washout:,} leaves nothing to fit on: the longest sequence of a training set has "
            f"{longest:,} steps."
        )
    units = max(each.units for each in settings)
    if (needed := _sums_bytes(units, folds)) > psutil.virtual_memory().total / 4:
        raise JttError(
            f"{folds:,} folds of {units:,} units need {needed / 2**30:.0f} GiB for each worker, which is "
            "over a quarter of the machine's memory. Use fewer of either."
        )
    for each in settings:
        recurrence(each)


def _sums_bytes(units: int, folds: int) -> int:
    return 8 * (folds + 6) * units**2


def _draw_of(settings: ReservoirSettings) -> ReservoirSettings:
    return replace(settings, ridge=0.0, threshold=0.0)


def _fold_sums(
    driver: Driver,
    folds: Sequence[Sequence[int]],
    washout: int,
    dtype: str,
    accept: Callable[[Moments], bool],
) -> list[Moments] | None:
    """Each fold's moments, or None if the first tape of a long training set is not accepted."""
    sums: list[Moments] = []
    for number, fold in enumerate(folds):
        for moments in driver.moments(fold, washout, dtype):
            if len(sums) > number:
                moments = _added(sums.pop(), moments)
            elif len(folds) == 1 and not accept(moments):
                return None
            sums.append(moments)
    return sums


def _training_sums(sums: list[Moments], fits: Sequence[Fit]) -> Iterator[Moments]:
    folds, total = None, sums[0]
    for fit in fits:
        if fit.folds != folds:
            folds, total = fit.folds, _added(*(sums[fold] for fold in fit.folds))
        yield total if fit.left_out is None else Moments(*map(np.subtract, total, sums[fit.left_out]))


def _added(*parts: Moments) -> Moments:
    return Moments(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]
