"""Schedules: which exemplars an optimiser sees, and for how long."""

import math
from collections.abc import Callable
from typing import NamedTuple

from jtt.training.settings import Training

PAPER_STRIDES = tuple(2**power for power in range(10, -1, -1))
PAPER_ITERATIONS = 100
# The `auto` figures were chosen on the dev sets of Switchboard (with simulated energies) and Harper Valley.
MOST_FULL_BATCH = 65_536
LADDER_ITERATIONS = (60, 30, 20, 15)
DRAWS_PER_ROOT, BATCH, LEAST_STEPS = 3000, 512, 1000
MOST_LEARNING_RATE = 0.08
MOST_DECAY = 0.01
SPEECH_PRIOR = 15.0


class Stage(NamedTuple):
    """Some iterations on every `stride`-th exemplar, `batch` at a time or else all at once."""

    stride: int
    iterations: int
    batch: int | None = None
    decay: float = 0.0


class Schedule(NamedTuple):
    optimizer: str
    stages: list[Stage]
    # What to call a network that is still improving at the end.
    ending: str = "finished"

    def draws(self, exemplars: int) -> int:
        """How many exemplars to draw for minibatches. Twice the training set leaves out next to none."""
        (stage, *_) = self.stages
        return (
            stage.batch * min(stage.iterations, math.ceil(2 * exemplars / stage.batch)) if stage.batch else 0
        )

    def visits(self, exemplars: int) -> list[float]:
        """How many exemplars each stage evaluates in all."""
        return [s.iterations * min(s.batch or math.inf, math.ceil(exemplars / s.stride)) for s in self.stages]


def learning_rate(hidden: int, inputs: int, steps: int) -> float:
    """Adam's highest. Many units can each move faster; many inputs, or many steps, call for smaller moves."""
    return min(MOST_LEARNING_RATE, 34 * hidden**0.25 / (inputs + 10) / steps**0.5)


def plan_schedule(
    training: Training,
    exemplars: int,
    counted: bool,
    prior: float = SPEECH_PRIOR,
    variance: Callable[[], float] = lambda: 1.0,
) -> Schedule:
    """The stages for a training set of this size.

    Args:
        counted: The exemplars are a few weighted rows, so that a pass over all of them is cheap.
        prior: The precision of `auto`'s Gaussian prior on the weights.
        variance: Gives that of a minibatch's gradient, as a share of an evenly drawn one's.
    """
    small = counted or exemplars <= MOST_FULL_BATCH
    optimizer = training.optimizer
    if optimizer == "auto":
        optimizer = "scg" if small or training.schedule != "auto" else "adam"
    if training.schedule == "paper":
        return Schedule(optimizer, [Stage(stride, PAPER_ITERATIONS) for stride in PAPER_STRIDES])
    if training.schedule == "complete":
        return Schedule(optimizer, [Stage(1, training.max_iterations)], "max_iterations")

    def stage(stride: int, iterations: float, batch: int | None = None) -> Stage:
        decay = min(MOST_DECAY, prior * stride / exemplars)
        return Stage(stride, math.ceil(iterations * training.effort), batch, decay)

    root = math.sqrt(exemplars)
    if optimizer == "adam":
        steps = max(LEAST_STEPS, DRAWS_PER_ROOT * root * variance() / BATCH)
        return Schedule(optimizer, [stage(1, LEAST_STEPS) if counted else stage(1, steps, BATCH)])
    if counted:
        return Schedule(optimizer, [stage(1, min(max(100, root / 4), 300))])
    if small:
        return Schedule(optimizer, [stage(1, min(max(LADDER_ITERATIONS[0], 2**20 / exemplars), 300))])
    rungs = math.ceil(math.log(exemplars / MOST_FULL_BATCH, 4)) + 1
    return Schedule(
        optimizer, [stage(4 ** (rungs - 1 - rung), LADDER_ITERATIONS[min(rung, 3)]) for rung in range(rungs)]
    )
