"""The optimisers, each written for one network. The trainer maps them over a pack."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import optax
from jax import Array
from optax import tree

from jtt.optim import scg
from jtt.optim.scg import Status
from jtt.training.kernel import BIAS, Weights

# Where the curvature is near zero, a free step can saturate a network's tanh units for good.
LONGEST_STEP = 1.0
SUFFICIENT_FALL = 1e-4
BACKTRACK = 0.25
_LBFGS = optax.scale_by_lbfgs()
_ADAM = optax.scale_by_adam(b2=0.99)


class Objective(NamedTuple):
    """One network's view of an iteration."""

    value_and_grad: Callable[[Weights], tuple[Array, Weights]]
    curvature: Callable[[Weights, Weights], Array]
    size: Array
    learning_rate: Array


class Optimizer(NamedTuple):
    """A step evaluates the objective once. A state has at least `params`, `iterations` and `status`.

    Attributes:
        elementwise: Each weight moves by its own gradient alone, so a network can be stepped in pieces.
    """

    init: Callable[[Weights], Any]
    step: Callable[[Any, Objective], Any]
    elementwise: bool = False


def _scg_step(state: scg.State, objective: Objective) -> scg.State:
    return scg.step(state, objective.value_and_grad, objective.curvature, objective.size, LONGEST_STEP)


class LbfgsState(NamedTuple):
    params: Weights
    value: Array
    grad: Weights
    move: Weights
    history: optax.OptState
    iterations: Array
    stalls: Array
    status: Array


def _lbfgs_init(params: Weights) -> LbfgsState:
    zeros, count = tree.zeros_like(params), jnp.zeros((), jnp.int32)
    value = jnp.array(jnp.inf, params.dtype)
    return LbfgsState(params, value, zeros, zeros, _LBFGS.init(params), count, count, count)


def _lbfgs_step(state: LbfgsState, objective: Objective) -> LbfgsState:
    """optax's L-BFGS direction, with a backtracking search that tries one point per iteration.

    optax's own searches loop inside an iteration, so a whole pack would wait for its slowest network.
    """
    starting, trial = jnp.isinf(state.value), tree.add(state.params, state.move)
    value, grad = objective.value_and_grad(trial)
    slope = tree.vdot(state.grad, state.move)
    accepted = value <= state.value + SUFFICIENT_FALL * slope
    # A step that shows no upward curvature would turn later directions uphill.
    history = tree.where(tree.vdot(grad, state.move) > slope, state.history, _LBFGS.init(trial))
    uphill, history = _LBFGS.update(grad, history, trial)
    onward = trial, value, grad, tree.scale(-1, uphill), tree.cast_like(history, state.history)
    point = tree.where(accepted, onward, (*state[:3], tree.scale(BACKTRACK, state.move), state.history))

    stalled = jnp.abs(value - state.value) <= jnp.finfo(value.dtype).eps * value
    stalls = jnp.where(stalled, state.stalls + 1, 0)
    ended = [starting & ~accepted, stalls >= scg.STALLS_TO_CONVERGE]
    status = jnp.select(ended, [Status.FAILED, Status.CONVERGED]).astype(jnp.int32)
    moved = LbfgsState._make([*point, state.iterations + ~starting, stalls, status])
    return tree.where(state.status == Status.RUNNING, moved, state)


class AdamState(NamedTuple):
    params: Weights
    moments: optax.OptState
    iterations: Array
    status: Array


def _adam_init(params: Weights) -> AdamState:
    return AdamState(params, _ADAM.init(params), *jnp.zeros(2, jnp.int32))


def _adam_step(state: AdamState, objective: Objective) -> AdamState:
    _, grad = objective.value_and_grad(state.params)
    uphill, moments = _ADAM.update(grad, state.moments)
    # Adam's moves are bounded by its learning rate, so its weights stay finite while the gradient is.
    running = jnp.isfinite(grad[0, BIAS]) & (state.status == Status.RUNNING)
    params = tree.where(running, tree.add_scale(state.params, -objective.learning_rate, uphill), state.params)
    status = jnp.where(running, Status.RUNNING, Status.FAILED).astype(jnp.int32)
    return AdamState(params, moments, state.iterations + running, status)


OPTIMIZERS = {
    "scg": Optimizer(scg.init, _scg_step),
    "lbfgs": Optimizer(_lbfgs_init, _lbfgs_step),
    "adam": Optimizer(_adam_init, _adam_step, elementwise=True),
}
