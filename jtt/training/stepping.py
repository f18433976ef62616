"""The two compiled programs of training: some iterations of a pack, and its losses."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtt.optim.scg import Status
from jtt.runtime import kernel
from jtt.training import kernel as packed
from jtt.training.exemplars import Exemplars, Subset
from jtt.training.kernel import BIAS, Pack, Weights
from jtt.training.optimizers import OPTIMIZERS, Objective
from jtt.training.problems import SCORED_AT_ONCE

SLOTS = "slots"
WARM_UP_SHARE = 0.02


class Course(NamedTuple):
    """A stage of training as arrays, so that every stage runs one compiled program.

    Attributes:
        batch: How many of the subset's exemplars each iteration sees.
        probe, probe_factor: SCG takes its curvature from one in this many of these exemplars.
        decay: (slots,) half of this times the squared weights is added to the loss in nats.
        learning_rate: (slots,) Adam's highest.
    """

    subset: Subset
    batch: Any
    probe: Subset
    probe_factor: Any
    decay: Any
    learning_rate: Any
    iterations: Any


@kernel("optimizer")
def start(optimizer: str, weights: Weights) -> Any:
    return jax.vmap(OPTIMIZERS[optimizer].init)(weights)


@kernel("optimizer")
def advance(
    optimizer: str, pack: Pack, data: Exemplars, course: Course, state: Any, first: Array, stop: Array
) -> Any:
    """Run iterations [first, stop) of a course, or fewer if every network has ended."""
    sizes = (pack.scales != 0).sum(axis=(1, 2), dtype=jnp.int32)
    decays = np.arange(-pack.scales.shape[-1], 0) != BIAS

    def iterate(carry: tuple[Array, Any]) -> tuple[Array, Any]:
        turn, state = carry
        batch = course.subset.batch(course.batch, turn)
        value_and_grad = _together(partial(packed.value_and_grad, pack, data, batch))
        probe = course.probe.thinned(course.probe_factor, turn)
        curvature = _together(partial(packed.curvature, pack, data, probe))
        done = (turn + 1) / (course.iterations + 1)
        rates = course.learning_rate * jnp.minimum(done / WARM_UP_SHARE, 1 - done)

        def step(state: Any, size: Array, decay: Array, rate: Array) -> Any:
            def penalised(weights: Weights) -> tuple[Array, Weights]:
                value, grad = value_and_grad(weights)
                return value + decay / 2 * (decays * weights**2).sum(), grad + decay * decays * weights

            def bend(weights: Weights, unit: Weights) -> Array:
                return curvature(weights, unit) + decay * (1 - unit[0, BIAS] ** 2)

            return OPTIMIZERS[optimizer].step(
                state, Objective(penalised, bend, size, rate.astype(decay.dtype))
            )

        return turn + 1, jax.vmap(step, axis_name=SLOTS)(state, sizes, course.decay, rates)

    def unfinished(carry: tuple[Array, Any]) -> Array:
        return (carry[0] < stop) & jnp.any((carry[1].status == Status.RUNNING) & (sizes > 0))

    return lax.while_loop(unfinished, iterate, (first, state))[1]


@kernel()
def losses(pack: Pack, data: Exemplars, subset: Subset, weights: Weights) -> Array:
    """(networks, SCORED_AT_ONCE) weighted losses in nats."""
    return packed.exemplar_losses(pack, data, subset, weights, SCORED_AT_ONCE // pack.block)


def _together(of_pack: Callable[..., Any]) -> Callable[..., Any]:
    """Let each slot, under vmap, call a function of the whole pack as if it were its own."""

    def of_slot(*weights: Weights) -> Any:
        results = of_pack(*lax.all_gather(weights, SLOTS))
        return jax.tree.map(lambda result: result[lax.axis_index(SLOTS)], results)

    return of_slot
