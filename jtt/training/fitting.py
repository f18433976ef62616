"""Take one pack of networks through a schedule, in short runs that can be reported, saved and stopped."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np

from jtt.models.network import Network
from jtt.optim.scg import Status
from jtt.training import stepping
from jtt.training.devices import block_size
from jtt.training.exemplars import Subset
from jtt.training.optimizers import OPTIMIZERS
from jtt.training.packing import Member, Packed, Shape, pack_networks
from jtt.training.problems import Problem
from jtt.training.schedules import Schedule, Stage, learning_rate
from jtt.training.supervision import Supervisor

RUN_SECONDS = 0.5


class Fit(NamedTuple):
    """A trained network, how its training ended, and its summed loss in bits on each part of the problem."""

    network: Network
    status: str
    iterations: int
    bits: np.ndarray


class Position(NamedTuple):
    """How far a pack has come: all that a checkpoint holds."""

    stage: int
    turn: int
    earlier_iterations: np.ndarray
    state: Any


def fit_pack(
    problem: Problem,
    members: Sequence[Member],
    shape: Shape,
    schedule: Schedule,
    dtype: str,
    supervisor: Supervisor,
) -> list[Fit]:
    with jax.enable_x64(dtype == "float64"), jax.default_device(supervisor.device):
        largest = max(stage.batch or problem.parts.train.stop for stage in schedule.stages)
        block = block_size(supervisor.device, shape.tiles * shape.tile, len(problem.data.order), largest)
        by_tile = OPTIMIZERS[schedule.optimizer].elementwise
        packed = pack_networks(members, shape, problem, dtype, block, by_tile)
        firsts = [own.start for own in packed.slots]
        pack = replace(packed.pack, precision=None) if supervisor.device.platform == "cpu" else packed.pack
        pack, data, weights = jax.device_put((pack, problem.data, packed.start))
        seen = jax.device_put(problem.data.taken(*problem.draws)) if problem.draws else data
        visits = np.array(schedule.visits(problem.parts.train.stop))

        iterations = np.zeros(len(weights), int)
        at = supervisor.restore(Position(0, 0, iterations, stepping.start(schedule.optimizer, weights)))
        for index, stage in list(enumerate(schedule.stages))[at.stage :]:
            if index > at.stage:
                iterations = at.earlier_iterations + np.asarray(at.state.iterations)
                at = Position(index, 0, iterations, stepping.start(schedule.optimizer, at.state.params))
            course = _course(stage, schedule.optimizer, problem, packed)
            turns = 2
            while at.turn < course.iterations and Status.RUNNING in np.asarray(at.state.status)[firsts]:
                began, stop = time.perf_counter(), min(at.turn + turns, course.iterations)
                state = stepping.advance(
                    schedule.optimizer, pack, seen, course, at.state, np.int32(at.turn), np.int32(stop)
                )
                at = at._replace(turn=int(stop), state=jax.block_until_ready(state))
                turns = math.ceil(turns * min(8, RUN_SECONDS / (time.perf_counter() - began)))
                supervisor.report(
                    (visits[:index].sum() + visits[index] * stop / course.iterations) / visits.sum(), at
                )

        def losses(subset: Subset) -> np.ndarray:
            supervisor.check()
            with jax.enable_x64(dtype == "float64"):
                return np.asarray(stepping.losses(pack, data, subset, at.state.params))[:, : subset.size]

        bits = problem.part_losses(losses).T / np.log(2)
        state = jax.device_get(at.state)
    statuses = [Status(code).name.lower() if code else schedule.ending for code in state.status[firsts]]
    iterations = (at.earlier_iterations + state.iterations)[firsts]
    return [*map(Fit, packed.networks(state.params), statuses, iterations.tolist(), bits)]


def _course(stage: Stage, optimizer: str, problem: Problem, packed: Packed) -> stepping.Course:
    subset = Subset.of(0, len(problem.draws.exemplars)) if problem.draws else problem.train(stage.stride)
    probe, factor = problem.probe(stage.stride)
    each = [
        (m.weight_decay + stage.decay, learning_rate(m.hidden, m.inputs, stage.iterations))
        for m in packed.members
    ]
    decay, rate = np.array(each, packed.start.dtype)[packed.pack.holders].T
    # The first turn of SCG and L-BFGS only evaluates their starting point.
    turns = np.int32(stage.iterations + (optimizer != "adam"))
    return stepping.Course(
        subset, np.int32(stage.batch or subset.size), probe, np.int32(factor), decay, rate, turns
    )
