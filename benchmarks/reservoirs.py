"""Echo state networks against reservoirpy: state collection, and leave-one-out.

The work is Campbell and Scherer's: 20 conversations of 30 minutes, here simulated, and the paper's settings.
Both sides get the same weights, float32 and every core, and both are charged for compiling.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.experimental.sparse import BCOO
from numpy.lib.stride_tricks import sliding_window_view
from reservoirpy import nodes
from reservoirpy.jax import nodes as jax_nodes
from scipy import sparse
from threadpoolctl import threadpool_limits

import jtt
from benchmarks.result import Result, timed
from jtt.models.reservoir import draw_reservoir
from jtt.runtime import cores

CONVERSATIONS, SECONDS, RESERVOIRS, WINDOW = 20, 1800, 64, 30
PEER_ROUNDS = 3
RIDGE = 1e-6


class Peer:
    """reservoirpy, given inputs whose windows are already written out, which it is not charged for."""

    def __init__(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        padded = np.pad(inputs[..., 0], [(0, 0), (WINDOW - 1, 0)])
        self.inputs = np.ascontiguousarray(sliding_window_view(padded, WINDOW, axis=1)[..., ::-1])
        self.targets = targets

    def states(self, back_end: str, settings: jtt.ReservoirSettings, conversations: int | None = None) -> Any:
        reservoir = draw_reservoir(settings, WINDOW)
        kind, convert = BACK_ENDS[back_end]
        node = kind(
            settings.units, W=convert(reservoir.matrix), Win=reservoir.input_weights, dtype=np.float32
        )
        return np.asarray(node.run(self.inputs[:conversations]))

    def count_states(self, back_end: str, settings: jtt.ReservoirSettings) -> int:
        return self.states(back_end, settings).size

    def leave_one_out(self, back_end: str, settings: jtt.ReservoirSettings) -> float:
        states, errors = self.states(back_end, settings), []
        for out in range(CONVERSATIONS):
            rest = [index for index in range(CONVERSATIONS) if index != out]
            readout = nodes.Ridge(RIDGE, fit_bias=False)
            readout.fit([states[index] for index in rest], [self.targets[index] for index in rest])
            errors.append(np.mean((readout.run(states[out]) - self.targets[out]) ** 2))
        return float(np.mean(errors))


BACK_ENDS: dict[str, tuple[Any, Callable[..., Any]]] = {
    "numpy": (nodes.Reservoir, sparse.csr_array),
    "jax, dense": (jax_nodes.Reservoir, jax.numpy.asarray),
    "jax, sparse": (jax_nodes.Reservoir, BCOO.fromdense),
}


def run() -> list[Result]:
    jax.config.update("jax_enable_compilation_cache", False)
    corpus = jtt.simulate_corpus(CONVERSATIONS, SECONDS)
    inputs, targets = np.stack([2 * c.activity[..., None].astype(np.float32) - 1 for c in corpus], axis=1)
    grid, peer = jtt.reservoir_grid(seed=range(RESERVOIRS), ridge=RIDGE), Peer(inputs, targets)

    # NumPy's back end holds the interpreter lock, so it is credited with perfect scaling over processes.
    one = timed(partial(peer.states, "numpy", grid[0], 1))[1]
    peer_seconds = {"numpy": one * CONVERSATIONS * RESERVOIRS / cores()}
    for name in ("jax, dense", "jax, sparse"):
        peer_seconds[name] = _on_every_core(partial(peer.count_states, name), grid)[1]
    fastest = min(peer_seconds, key=peer_seconds.__getitem__)
    return [
        _states(inputs, grid, peer, fastest, peer_seconds),
        *_leave_one_out(inputs, targets, grid, peer, fastest),
    ]


def _states(inputs: np.ndarray, grid: list[Any], peer: Peer, fastest: str, peers: dict[str, float]) -> Result:
    steps, cold, compiling = _timed_cold(lambda: sum(len(s.states) for s in jtt.collect_states(inputs, grid)))
    difference = np.abs(
        next(jtt.collect_states(inputs, grid)).states - peer.states(fastest, grid[0], 1)[0]
    ).max()
    if difference > 1e-5:
        raise AssertionError(f"The states differ from reservoirpy's by {difference}.")
    details = _times(cold, compiling, peers[fastest]) | {
        "reservoirpy's back ends, s": peers,
        "million steps per second": steps / cold / 1e6,
        "largest difference": float(difference),
    }
    name = f"State collection, {RESERVOIRS} reservoirs, {CONVERSATIONS} x {SECONDS // 60} min"
    return Result(name, peers[fastest] / cold, "x", 5, 10, details=details, method=_method(fastest))


def _leave_one_out(
    inputs: np.ndarray, targets: np.ndarray, grid: list[Any], peer: Peer, fastest: str
) -> list[Result]:
    fit = partial(jtt.fit_reservoirs, inputs, targets, grid, folds=CONVERSATIONS, intercept=False)
    fitted, cold, compiling = _timed_cold(fit)
    errors, seconds = _on_every_core(partial(peer.leave_one_out, fastest), grid)
    difference = max(abs(own.error - error) for own, error in zip(fitted, errors, strict=False))
    if difference > 1e-4:
        raise AssertionError(f"The held-out errors differ from reservoirpy's by {difference}.")
    details = _times(cold, compiling, seconds) | {"largest difference in mean squared error": difference}
    name = f"Leave-one-out over those {CONVERSATIONS} conversations, {RESERVOIRS} reservoirs"
    method = (
        f"{_method(fastest)} It collects each reservoir's states once, and fits a NumPy readout on them for "
        "each fold. Both give the held-out mean squared error, which jtt takes from the folds' sums."
    )
    squared = Result(name, seconds / cold, "x", 20, 50, details=details, method=method)

    _, cold, compiling = _timed_cold(partial(fit, activation="tanh"))
    method = (
        "The paper's tanh output needs every prediction, and so a second pass. The peer's time is the same."
    )
    details = _times(cold, compiling, seconds)
    return [
        squared,
        Result("The same with a tanh output", seconds / cold, "x", details=details, method=method),
    ]


def _timed_cold(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, the seconds in all, and those that JAX spent on tracing and compiling."""
    jax.clear_caches()
    compiling: list[float] = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, duration_secs, **_: compiling.append(
            duration_secs * event.startswith("/jax/core/compile")
        )
    )
    return *timed(work), sum(compiling)


def _on_every_core(work: Callable[[Any], Any], grid: list[Any]) -> tuple[list[Any], float]:
    """The results for the first few reservoirs, one per core at a time, and the seconds scaled to all."""
    part = grid[: PEER_ROUNDS * cores()]
    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        results, seconds = timed(lambda: list(pool.map(work, part)))
    return results, seconds * len(grid) / len(part)


def _times(cold: float, compiling: float, peer: float) -> dict[str, Any]:
    return {"jtt, s": cold, "compiling, summed over threads, s": compiling, "reservoirpy, s": peer}


def _method(back_end: str) -> str:
    return (
        f"On simulated conversations. reservoirpy runs on its fastest back end ({back_end}), a reservoir per "
        f"core at a time, and is timed on {PEER_ROUNDS * cores()} reservoirs and scaled."
    )
