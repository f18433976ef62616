"""A sweep's reservoirs: the inputs and targets of networks, a least-squares readout, and a calibration."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jtt.features.contexts import Inputs
from jtt.models.calibration import Histogram, Link
from jtt.models.driver import Driver
from jtt.models.reservoir import CalibratedReservoir, Reservoir, draw_reservoir
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.models.tape import Series
from jtt.training.grid import Spec
from jtt.training.problems import Problem
from jtt.training.reservoir_packs import TEACHER, Fit, Pack, check_reservoirs, plan_packs
from jtt.training.supervision import Supervisor
from jtt.training.workspace import Trained, Workspace, inputs_of

SAMPLE = 20_000
# Weights on fainter directions would amplify rounding, so that a live stream and a batch would disagree.
CUTOFF = 1e-8
MOST_PADDED_INPUTS = 64


@dataclass(frozen=True, eq=False)
class Sides:
    """A problem's exemplars as `Sequences`: side i is those in [bounds[i], bounds[i + 1])."""

    problem: Problem
    bounds: np.ndarray

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def labels(self, index: int) -> np.ndarray:
        return np.asarray(self.problem.data.labels)[self.bounds[index] : self.bounds[index + 1]]

    def series(self, index: int, window: int) -> Series:
        data, steps = self.problem.data, self.lengths[index]
        firsts = data.rows[self.bounds[index]] if steps else [window] * data.rows.shape[1]
        framed = np.hstack([data.framed[first + 1 - window : first + steps] for first in firsts])
        summary = np.hstack([data.summary[first : first + steps] for first in firsts])
        return Series(framed, summary, np.where(self.labels(index), TEACHER, -TEACHER)[:, None])


@dataclass(frozen=True)
class ReservoirGroup:
    """Reservoirs on one target whose inputs are prefixes of `widest`."""

    specs: tuple[Spec, ...]
    widest: Inputs
    pack: Pack
    cost: float

    def run(self, workspace: Workspace, supervisor: Supervisor) -> list[Trained]:
        target, pack = self.specs[0].target, self.pack
        sides = Sides(workspace.problem(self.widest, target), _side_bounds(workspace, target))
        trained_sides = 2 * len(workspace.sets["train"])
        train, held_out = range(trained_sides), range(trained_sides, len(sides.lengths))

        sample = sides.problem.sample(SAMPLE)[0]
        reservoirs = [_standardised(draw, sample[:, : self._width(draw)]) for draw in pack.draws]
        driver = pack.driver(reservoirs, sides, supervisor, sides.bounds[trained_sides] + sides.bounds[-1])
        readouts = pack.readouts(driver, [train], [Fit((0,))], True, CUTOFF).readouts
        readouts = readouts[:, 0, :, 0].astype(np.float32)
        places = list(pack.places.values())
        links, train_bits = _calibrate(driver, sides, train, readouts, places)
        side_bits = np.zeros((len(places), len(held_out)))
        for index, outputs in driver.outputs(held_out, readouts):
            side_bits[:, index - trained_sides] = [
                link.bits(outputs[place], sides.labels(index)).sum()
                for link, place in zip(links, places, strict=True)
            ]
        bits = np.column_stack([train_bits, side_bits[:, ::2] + side_bits[:, 1::2]])
        return [
            workspace.trained(
                spec, CalibratedReservoir(*reservoirs[place[0]], readouts[place], *link), own, status="fitted"
            )
            for spec, place, link, own in zip(self.specs, places, links, bits, strict=True)
        ]

    def _width(self, settings: ReservoirSettings) -> int:
        return replace(self.widest, context=settings.window).width


def plan_reservoirs(
    specs: Sequence[Spec], workspace: Workspace, workers: int, platform: str
) -> list[ReservoirGroup]:
    families: dict[tuple[Inputs, str], dict[ReservoirSettings, Spec]] = defaultdict(dict)
    for spec in specs:
        families[replace(inputs_of(spec), context=1), spec.target][spec.reservoir] = spec
    groups = []
    for (inputs, target), family in families.items():
        # Short contexts are padded to one length, which costs less than compiling a kernel for each.
        short = [s.context for s in family.values() if inputs_of(s).width <= MOST_PADDED_INPUTS]
        share = max(1, workers // len(families))
        for pack in plan_packs(list(family), share, platform, least_window=max(short, default=1)):
            own = tuple(family[settings] for settings in pack.settings)
            cost = pack.seconds(int(workspace.parts(target).bounds[-1]))
            groups.append(ReservoirGroup(own, replace(inputs, context=pack.window), pack, cost))
    return groups


def check_sweep_reservoirs(specs: Sequence[Spec], workspace: Workspace) -> None:
    longest = max(conversation.frames for conversation in workspace.sets["train"])
    for target in {spec.target for spec in specs}:
        own = [spec.reservoir for spec in specs if spec.target == target]
        check_reservoirs(own, workspace.target(target).exemplars(longest))


def _side_bounds(workspace: Workspace, target: str) -> np.ndarray:
    exemplars = np.diff(workspace.layout.exemplar_bounds(workspace.target(target)))
    return np.append(0, np.repeat(exemplars // 2, 2).cumsum())


def _standardised(settings: ReservoirSettings, sample: np.ndarray) -> Reservoir:
    """A reservoir for inputs in their own units, which sees them with zero mean and unit variance.

    Without a bias its states would be odd in those inputs, and treat speech and silence alike.
    """
    reservoir = draw_reservoir(settings, sample.shape[1], biased=True)
    deviation = np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0), 1)
    weights = reservoir.input_weights / deviation
    bias = reservoir.bias - weights @ sample.mean(axis=0)
    return reservoir._replace(input_weights=weights.astype(np.float32), bias=bias.astype(np.float32))


def _calibrate(
    driver: Driver, sides: Sides, train: range, readouts: np.ndarray, places: list[tuple[int, int]]
) -> tuple[list[Link], list[float]]:
    """Each readout's link, and its summed cross entropy on the training set."""
    histograms = [Histogram() for _ in places]
    for index, outputs in driver.outputs(train, readouts):
        for histogram, place in zip(histograms, places, strict=True):
            histogram.add(outputs[place], sides.labels(index))
    links = [histogram.link() for histogram in histograms]
    return links, [histogram.bits(link) for histogram, link in zip(histograms, links, strict=True)]
