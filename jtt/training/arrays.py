"""The population trainer on any inputs and binary labels, with no speech involved."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jtt.errors import JttError
from jtt.models.network import Network
from jtt.training.devices import pack_units
from jtt.training.exemplars import Exemplars
from jtt.training.fitting import Fit, fit_pack
from jtt.training.grid import check_size, network_axes
from jtt.training.packing import MOST_INPUTS, Member, Shape, deal, work
from jtt.training.problems import Parts, Problem
from jtt.training.sampling import Strata
from jtt.training.schedules import Schedule, plan_schedule
from jtt.training.settings import Resources, Training
from jtt.training.supervision import Supervisor
from jtt.training.workers import open_workers, run_groups

PRIOR = 1.0


class FittedNetwork(NamedTuple):
    """A network, its settings, and its mean cross entropy in bits. `dev_bits` is None without a dev set."""

    network: Network
    hidden: int
    seed: int
    weight_decay: float
    train_bits: float
    dev_bits: float | None
    status: str


@dataclass(frozen=True)
class _Group:
    members: tuple[Member, ...]
    shape: Shape
    schedule: Schedule
    dtype: str
    cost: float

    def run(self, problem: Problem, supervisor: Supervisor) -> list[Fit]:
        return fit_pack(problem, self.members, self.shape, self.schedule, self.dtype, supervisor)


def fit_networks(
    inputs: ArrayLike,
    labels: ArrayLike,
    *,
    hidden: int | Sequence[int] = 8,
    seeds: int = 1,
    weight_decay: float | Sequence[float] = 0.0,
    dev: tuple[ArrayLike, ArrayLike] | None = None,
    training: Training | None = None,
    resources: Resources | None = None,
) -> list[FittedNetwork]:
    """Train a network for every combination of hidden size, seed and weight decay, in that order.

    >>> inputs, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> best = min(fit_networks(inputs, labels, hidden=[2, 4], seeds=4), key=lambda fit: fit.train_bits)
    >>> best.network.predict(inputs).round().tolist()
    [0.0, 1.0, 1.0, 0.0]

    Args:
        inputs: (exemplars, inputs), in any units.
        labels: (exemplars,) from 0 to 1.
        dev: Inputs and labels to score, which training never sees.
    """
    training, resources = training or Training(), resources or Resources()
    axes = network_axes(hidden, seeds, weight_decay)
    check_size(math.prod(map(len, axes)))
    sets = [_checked("", inputs, labels), *([_checked("dev ", *dev)] if dev is not None else [])]
    problem, mean, scale = _problem(sets)
    members = [Member(size, len(mean), seed, decay) for size, seed, decay in itertools.product(*axes)]
    sizes, exemplars = [member.hidden for member in members], np.diff(problem.parts.bounds)
    schedule = plan_schedule(training, int(exemplars[0]), counted=False, prior=PRIOR)

    if draws := schedule.draws(exemplars[0]):
        problem = replace(problem, draws=Strata.uniform(exemplars[0]).draw(draws))

    with open_workers(resources, problem) as workers:
        packs = deal(
            sizes, workers.size * math.ceil(sum(sizes) / pack_units(workers.platform) / workers.size)
        )
        shape = Shape.holding([[sizes[index] for index in pack] for pack in packs])
        cost = work(shape, len(mean)) * sum(schedule.visits(exemplars[0]))
        groups = [
            _Group(tuple(members[i] for i in pack), shape, schedule, training.dtype, cost) for pack in packs
        ]
        fits: dict[int, Fit] = {}
        for index, found in run_groups(workers, groups, resources.progress):
            fits |= zip(packs[index], found, strict=True)

    def fitted(member: Member, fit: Fit) -> FittedNetwork:
        weights = fit.network.hidden_weights / scale
        network = fit.network._replace(
            hidden_weights=weights, hidden_bias=fit.network.hidden_bias - weights @ mean
        )
        train_bits, *held_out = (fit.bits / exemplars).tolist()
        dev_bits = held_out[0] if held_out else None
        return FittedNetwork(
            network, member.hidden, member.seed, member.weight_decay, train_bits, dev_bits, fit.status
        )

    return [fitted(member, fits[index]) for index, member in enumerate(members)]


def _checked(name: str, inputs: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    try:
        x, y = np.asarray(inputs), np.asarray(labels, np.float32)
        x = x if x.dtype.kind == "f" else x.astype(float)
    except (TypeError, ValueError) as error:
        raise JttError(f"The {name}inputs and labels must be arrays of numbers: {error}") from None
    if x.ndim != 2 or y.shape != x.shape[:1] or not x.size or x.shape[1] > MOST_INPUTS:
        raise JttError(
            f"The {name}inputs must be (exemplars, 1 to {MOST_INPUTS:,} inputs) and the labels (exemplars,), "
            f"not {x.shape} and {y.shape}."
        )
    if not np.isfinite(x).all():
        raise JttError(f"Row {np.argmin(np.isfinite(x).all(axis=1))} of the {name}inputs is not finite.")
    if (wrong := y[~((y >= 0) & (y <= 1))]).size:
        raise JttError(f"The {name}labels must lie between 0 and 1, and one is {wrong[0]}.")
    return x, y


def _problem(sets: list[tuple[np.ndarray, np.ndarray]]) -> tuple[Problem, np.ndarray, np.ndarray]:
    """The sets, standardised before they are rounded to float32, and the mean and scale that took."""
    train = sets[0][0]
    if (width := sets[-1][0].shape[1]) != train.shape[1]:
        raise JttError(f"The dev inputs have {width} columns, and the training inputs {train.shape[1]}.")
    mean, deviation = train.mean(axis=0, dtype=float), train.std(axis=0, dtype=float)
    scale = np.where(np.ptp(train, axis=0) > 0, deviation, 1)
    table = np.concatenate([(x - mean) / scale for x, _ in sets], dtype=np.float32)
    bounds = np.cumsum([0, *(len(y) for _, y in sets)])
    # Schedules take every k-th exemplar, which must not fall in step with the order of the user's rows.
    rows = np.append(
        np.random.default_rng(0).permutation(len(train)), np.arange(len(train), len(table))
    ).astype(np.int32)
    labels = np.concatenate([y for _, y in sets])[rows]
    data = Exemplars(table[:, :0], table, rows[:, None], labels, None, context=1)
    return Problem(data, Parts(bounds, len(sets) - 1)), mean, scale
