"""Møller's scaled conjugate gradient (Neural Networks 6(4), 1993), for any pytree of parameters.

A step goes to the minimum of a damped quadratic along a conjugate direction p. There is no line search: the
length is mu / delta, with slope mu = -p'g and delta = p'Hp + lambda |p|^2. The comparison ratio, the real
fall of the objective over the predicted one, accepts or rejects the step and moves the damping (lambda).

Departures from the paper: p'Hp is exact where Møller takes a finite difference; a trial with a non-finite
value or gradient is a rejected step; and the search ends when the value stops changing at its precision.

Everything here works under `jax.jit` and `jax.vmap`, where each problem keeps its own damping and status.
"""

import enum
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from optax import tree

PyTree = Any
INITIAL_DAMPING = 1e-6
# One unchanged value may be a poor direction. Several, each followed by a restart, are the end.
STALLS_TO_CONVERGE = 4
NON_FINITE_COMPARISON = -9.0


class Status(enum.IntEnum):
    RUNNING = 0
    CONVERGED = 1
    FAILED = 2


class State(NamedTuple):
    """The best point so far and the search from it. `value` is infinite until the first step."""

    params: PyTree
    value: Array
    grad: PyTree
    direction: PyTree
    damping: Array
    iterations: Array
    stalls: Array
    status: Array


def init(params: PyTree) -> State:
    """The state before any evaluation: the first `step` finds the value and gradient at `params`."""
    dtype = jnp.result_type(*jax.tree.leaves(params))
    zeros, count = tree.zeros_like(params), jnp.zeros((), jnp.int32)
    value, damping = jnp.array(jnp.inf, dtype), jnp.array(INITIAL_DAMPING, dtype)
    return State(params, value, zeros, zeros, damping, iterations=count, stalls=count, status=count)


def step(
    state: State,
    value_and_grad: Callable[[PyTree], tuple[Array, PyTree]],
    curvature: Callable[[PyTree, PyTree], Array],
    size: int | Array,
    longest_step: float = math.inf,
) -> State:
    """One iteration, at the cost of one call of each function. A finished state is returned unchanged.

    Args:
        value_and_grad: The objective and its gradient at some parameters.
        curvature: p'Hp, given parameters and a unit direction p. An estimate will do, since the comparison
            ratio checks every step.
        size: The number of free parameters, after which many iterations the direction restarts.
        longest_step: A limit on the length of a step, for objectives whose curvature can mislead.
    """
    starting = jnp.isinf(state.value)
    length = tree.norm(state.direction)
    # With a unit direction, |p|^2 drops out of Møller's formulas and cannot underflow in them.
    unit = tree.scale(1 / jnp.where(length > 0, length, 1), state.direction)
    bend = curvature(state.params, unit)
    bend = jnp.where(jnp.isfinite(bend), bend, 1)
    damping = jnp.where(bend + state.damping > 0, state.damping, -2 * bend)
    slope = -tree.vdot(unit, state.grad)
    delta = jnp.maximum(bend + damping, jnp.abs(slope) / longest_step)

    trial = tree.add_scale(state.params, slope / delta, unit)
    value, grad = value_and_grad(trial)
    finite = jnp.isfinite(value) & jnp.isfinite(tree.norm(grad))
    fall, predicted = state.value - value, slope**2 / (2 * delta)
    comparison = jnp.where(finite, fall / jnp.where(predicted > 0, predicted, 1), NON_FINITE_COMPARISON)
    accepted = comparison >= 0

    precision = jnp.finfo(state.value.dtype)
    stalled = ~starting & (jnp.maximum(jnp.abs(fall), predicted) <= precision.eps * jnp.abs(value)) & finite
    damping = jnp.where(comparison >= 0.75, damping / 4, damping)
    damping = jnp.where((comparison < 0.25) & ~stalled, damping + delta * (1 - comparison), damping)
    damping = jnp.where(starting, state.damping, jnp.maximum(damping, precision.eps**2))

    iterations = state.iterations + ~starting
    beta = tree.vdot(grad, tree.sub(grad, state.grad)) / jnp.where(slope != 0, slope, 1)
    restart = (iterations % size == 0) | stalled
    direction = tree.sub(tree.scale(jnp.where(restart, 0, beta), unit), grad)
    kept_direction = tree.where(stalled, tree.scale(-1, state.grad), state.direction)

    stalls = jnp.where(stalled | (~starting & (predicted == 0)), state.stalls + 1, 0)
    failed = (starting & ~finite) | ~jnp.isfinite(damping)
    status = jnp.select([failed, stalls >= STALLS_TO_CONVERGE], [Status.FAILED, Status.CONVERGED])
    kept = State(*state[:3], kept_direction, damping, iterations, stalls, status.astype(jnp.int32))
    onward = kept._replace(params=trial, value=value, grad=grad, direction=direction)
    moved = tree.where(accepted, onward, kept)
    return tree.where(state.status == Status.RUNNING, moved, state)


def curvature_of(objective: Callable[[PyTree], Array]) -> Callable[[PyTree, PyTree], Array]:
    """The exact second derivative of `objective` along a direction, by two forward-mode passes."""

    def curvature(params: PyTree, direction: PyTree) -> Array:
        def slope(point: PyTree) -> Array:
            return jax.jvp(objective, (point,), (direction,))[1]

        return jax.jvp(slope, (params,), (direction,))[1]

    return curvature


def minimize(objective: Callable[[PyTree], Array], params: PyTree, max_iterations: int = 2000) -> State:
    """Minimise a scalar function of a pytree. The status is still `RUNNING` if the iterations ran out.

    >>> result = minimize(lambda x: jnp.sum((x - 3) ** 2), jnp.zeros(2))
    >>> result.params.round().tolist(), Status(int(result.status)).name
    ([3.0, 3.0], 'CONVERGED')
    """
    return lax.while_loop(
        lambda state: (state.status == Status.RUNNING) & (state.iterations < max_iterations),
        lambda state: _exact_step(state, objective),
        init(jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.result_type(leaf, float)), params)),
    )


def scg() -> optax.GradientTransformationExtraArgs:
    """Scaled conjugate gradient as an optax transformation, called as `optax.lbfgs` is.

    >>> objective, params, optimizer = lambda x: jnp.sum((x - 3) ** 2), jnp.zeros(2), scg()
    >>> state = optimizer.init(params)
    >>> value, grad = optax.value_and_grad_from_state(objective)(params, state=state)
    >>> updates, state = optimizer.update(grad, state, params, value=value, grad=grad, value_fn=objective)
    >>> optax.apply_updates(params, updates).round().tolist()
    [3.0, 3.0]

    Further keyword arguments of `update` go to `value_fn`.
    """

    def update(
        updates: PyTree,
        state: State,
        params: PyTree,
        *,
        value: Array,
        grad: PyTree,
        value_fn: Callable[..., Array],
        **arguments: Any,
    ) -> tuple[PyTree, State]:
        del updates  # Conjugacy needs the gradient itself.
        direction = tree.where(jnp.isinf(state.value), tree.scale(-1, grad), state.direction)
        value = jnp.asarray(value, state.value.dtype)
        state = state._replace(params=params, value=value, grad=grad, direction=direction)
        state = _exact_step(state, lambda point: value_fn(point, **arguments))
        return tree.sub(state.params, params), state

    return optax.GradientTransformationExtraArgs(init, update)


def _exact_step(state: State, objective: Callable[[PyTree], Array]) -> State:
    return step(state, jax.value_and_grad(objective), curvature_of(objective), tree.size(state.params))
