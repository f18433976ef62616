"""Networks in plain JAX and optax: a compiled loop for each, or `vmap` over networks padded to one size."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

import jtt
from benchmarks.peers.task import Outcome, Task
from jtt.runtime import COMPILER_OPTIONS

SCORED_AT_ONCE = 1024
Weights = list[Array]


def train(task: Task) -> Outcome:
    own = np.ones(task.hidden, np.float32), np.float32(task.learning_rate)
    return _timed(task, partial(_fit, task), task.first_weights(), own)[0]


def train_padded(tasks: Sequence[Task]) -> list[Outcome]:
    """Networks that share their data. Each outcome has an equal share of the time."""
    widest = max(tasks, key=lambda task: task.hidden)
    weights = [np.stack(parts) for parts in zip(*(widest.first_weights() for _ in tasks), strict=True)]
    masks = np.array([np.arange(widest.hidden) < task.hidden for task in tasks], np.float32)
    weights[2] *= np.sqrt(widest.hidden / masks.sum(axis=1, keepdims=True))
    own = masks, np.array([task.learning_rate for task in tasks], np.float32)
    return _timed(widest, jax.vmap(partial(_fit, widest), in_axes=(0, 0, None, None, None)), weights, own)


def _timed(task: Task, fit: Callable[..., Any], weights: Any, own: Any) -> list[Outcome]:
    jtt.tune_runtime()
    jax.config.update("jax_enable_compilation_cache", False)
    arguments = jax.block_until_ready(jax.device_put((weights, own, *task.train[:2], task.dev.inputs)))
    start = time.perf_counter()
    compiled = jax.jit(fit, compiler_options=COMPILER_OPTIONS).lower(*arguments).compile()
    compiling, start = time.perf_counter() - start, time.perf_counter()
    _, dev = jax.block_until_ready(compiled(*arguments))
    seconds, each = time.perf_counter() - start, np.atleast_2d(dev)
    return [Outcome(seconds / len(each), task.dev.bits(own), compiling / len(each)) for own in each]


def _fit(task: Task, weights: Weights, own: Any, inputs: Array, labels: Array, dev: Array) -> Any:
    """The training loss and the dev log odds. `own` is a mask of hidden units, and Adam's rate."""
    mask, rate = own

    def log_odds(weights: Weights, rows: Array) -> Array:
        return jnp.tanh(rows @ weights[0] + weights[1]) @ (weights[2] * mask) + weights[3]

    def loss(weights: Weights, rows: Array, labels: Array) -> Array:
        penalty = task.decay / 2 * optax.tree.vdot(weights[:3], weights[:3])
        return optax.sigmoid_binary_cross_entropy(log_odds(weights, rows), labels).mean() + penalty

    for stride, steps in task.stages:
        if task.batch:
            weights = _adam(loss, weights, inputs, labels, task.batch, steps, rate)
        else:
            size = len(inputs) // stride
            weights = _lbfgs(partial(loss, rows=inputs[:size], labels=labels[:size]), weights, steps)
    train, dev = (lax.map(partial(log_odds, weights), x, batch_size=SCORED_AT_ONCE) for x in (inputs, dev))
    return optax.sigmoid_binary_cross_entropy(train, labels).mean(), dev


def _adam(
    loss: Any, weights: Weights, inputs: Array, labels: Array, batch: int, steps: int, rate: Array
) -> Weights:
    adam = optax.adam(lambda step: rate * jnp.minimum(50 * (step + 1) / steps, 1 - step / steps), b2=0.99)

    def step(index: Array, carry: Any) -> Any:
        weights, state = carry
        first = index * batch % (len(inputs) - batch)
        grad = jax.grad(loss)(weights, *(lax.dynamic_slice_in_dim(x, first, batch) for x in (inputs, labels)))
        updates, state = adam.update(grad, state)
        return optax.apply_updates(weights, updates), state

    return lax.fori_loop(0, steps, step, (weights, adam.init(weights)))[0]


def _lbfgs(loss: Callable[[Weights], Array], weights: Weights, steps: int) -> Weights:
    lbfgs = optax.lbfgs()

    def step(_: Array, carry: Any) -> Any:
        weights, state = carry
        value, grad = optax.value_and_grad_from_state(loss)(weights, state=state)
        updates, state = lbfgs.update(grad, state, weights, value=value, grad=grad, value_fn=loss)
        return optax.apply_updates(weights, updates), state

    return lax.fori_loop(0, steps, step, (weights, lbfgs.init(weights)))[0]
