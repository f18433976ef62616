"""Divide a sweep's networks into packs that keep every worker busy and compile few shapes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from jtt.features.contexts import Inputs
from jtt.features.extraction import ACTIVITY
from jtt.training.devices import pack_units
from jtt.training.fitting import fit_pack
from jtt.training.grid import Spec
from jtt.training.packing import Member, Shape, deal, work
from jtt.training.problems import CountedProblem, Problem
from jtt.training.schedules import Schedule, plan_schedule
from jtt.training.supervision import Supervisor
from jtt.training.workspace import Trained, Workspace, inputs_of

# Wider binary inputs are nearly all distinct, so counting them gains little; `auto` has minibatches sooner.
MOST_COUNTED_INPUTS = {"auto": 24, "paper": 36, "complete": 36}
COMPILE_SECONDS = 2.0


@dataclass(frozen=True)
class NetworkGroup:
    """Networks on one target whose inputs are prefixes of `widest`.

    Attributes:
        counted: If they train on counted histories, the width that a sweep pads all of those to; otherwise 0.
    """

    specs: tuple[Spec, ...]
    widest: Inputs
    counted: int
    shape: Shape
    schedule: Schedule
    cost: float

    def run(self, workspace: Workspace, supervisor: Supervisor) -> list[Trained]:
        target = self.specs[0].target
        members = [_member(spec) for spec in self.specs]
        problem: Problem
        if self.counted:
            strides = [stage.stride for stage in self.schedule.stages]
            tallies = workspace.tallies(self.widest, target)
            problem = CountedProblem.of(tallies, members[0].inputs, self.counted, strides)
        else:
            problem = workspace.problem(self.widest, target)
            if draws := self.schedule.draws(problem.parts.train.stop):
                problem = replace(problem, draws=workspace.draws(self.widest.features, target, draws))
        fits = fit_pack(problem, members, self.shape, self.schedule, workspace.training.dtype, supervisor)
        return [
            workspace.trained(
                spec,
                fit.network,
                fit.bits,
                status=fit.status,
                optimizer=self.schedule.optimizer,
                iterations=fit.iterations,
            )
            for spec, fit in zip(self.specs, fits, strict=True)
        ]


def plan_networks(
    specs: Sequence[Spec], workspace: Workspace, workers: int, platform: str
) -> list[NetworkGroup]:
    """Groups in the order to start them: those that share data together, and the longest of them first."""
    most = MOST_COUNTED_INPUTS[workspace.training.schedule]
    widths = {spec: inputs_of(spec).width for spec in specs if spec.features == ACTIVITY}
    widths = {spec: width for spec, width in widths.items() if width <= most}
    columns, families = max(widths.values(), default=0), defaultdict(list)
    for spec in specs:
        families[columns * (spec in widths), spec.features, spec.target, spec.conditioning].append(spec)
    wholes = [_by_context(family, counted, workspace) for (counted, *_), family in families.items()]
    share = sum(whole.cost for whole in chain(*wholes)) / workers
    packs = [[pack for whole in own for pack in _packs(whole, share, workers, platform)] for own in wholes]
    # The first two families take turns, so that their data and kernels are made side by side.
    return [*filter(None, chain(*zip_longest(*packs[:2]))), *chain(*packs[2:])]


def _by_context(family: list[Spec], counted: int, workspace: Workspace) -> list[NetworkGroup]:
    """One group for each set of contexts that should share a pack, however many networks that is."""
    exemplars = workspace.parts(family[0].target).train.stop
    schedule = plan_schedule(
        workspace.training,
        exemplars,
        bool(counted),
        variance=lambda: workspace.strata(family[0].features, family[0].target).variance,
    )

    def group(specs: list[Spec], context: int) -> NetworkGroup:
        inputs = replace(inputs_of(specs[0]), context=context)
        # Distinct histories grow about 1.5-fold with each bit, and slowly with the corpus.
        rows = min(exemplars, math.ceil(1.45**inputs.width * exemplars**0.2)) if counted else exemplars
        shape = Shape.holding([[_member(spec).hidden for spec in specs]])
        cost = work(shape, inputs.width) * (sum(schedule.visits(rows)) + rows / 2)
        return NetworkGroup(tuple(specs), inputs, counted, shape, schedule, cost)

    contexts = sorted({spec.context for spec in family}, reverse=True)
    if counted:
        # Each context has its own counts, read from the table of the widest.
        groups = [
            group([spec for spec in family if spec.context == context], context) for context in contexts
        ]
        return [replace(each, widest=groups[0].widest) for each in groups]
    # A shorter context rides in a wider pack, masked, unless a kernel of its own would repay its compilation.
    cuts = contexts[:1]
    for context in contexts[1:]:
        shorter = [spec for spec in family if spec.context <= context]
        if group(shorter, cuts[-1]).cost - group(shorter, context).cost > COMPILE_SECONDS:
            cuts.append(context)
    return [
        group([spec for spec in family if below < spec.context <= cut], cut)
        for cut, below in zip(cuts, [*cuts[1:], 0], strict=True)
    ]


def _packs(whole: NetworkGroup, share: float, workers: int, platform: str) -> list[NetworkGroup]:
    hidden = [_member(spec).hidden for spec in whole.specs]
    count = math.ceil(whole.shape.tiles * whole.shape.tile / pack_units(platform))
    if whole.cost > max(share, COMPILE_SECONDS):
        # More than one worker's share of the sweep: make a round number of packs for the workers it needs.
        needed = min(workers, round(whole.cost / share))
        count = math.ceil(count / needed) * needed
    packs = deal(hidden, count)
    shape = Shape.holding([[hidden[index] for index in pack] for pack in packs])
    return [
        replace(
            whole,
            specs=tuple(whole.specs[index] for index in pack),
            shape=shape,
            cost=whole.cost / len(packs),
        )
        for pack in packs
    ]


def _member(spec: Spec) -> Member:
    return Member(spec.hidden or 1, inputs_of(spec).width, spec.seed or 0, spec.weight_decay or 0.0)
