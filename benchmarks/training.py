"""Many networks on continuous features, beside JAX, PyTorch and scikit-learn."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import jtt
from benchmarks.corpora import first_of_each, switchboard, with_simulated_energy
from benchmarks.matches import TOLERANCE_BITS, Side, cold_and_warm, peer_side, ratio, whitened
from benchmarks.peers import plain_jax, pytorch, scikit
from benchmarks.peers.task import Data, Outcome, Task, in_processes
from benchmarks.result import Result
from jtt.features.contexts import Inputs
from jtt.runtime import cores
from jtt.training.schedules import BATCH, learning_rate, plan_schedule
from jtt.training.workspace import Workspace

# Two have 20 inputs and two have 40. Peers train one of each width.
FEATURES = ("z-floor5", "q+z-floor5", "z-speech", "q+z-speech")
GRID = jtt.Grid(features=FEATURES, seeds=4)
HIDDEN = (64, 32, 16, 8, 4, 2, 1)
EFFORTS = (1.5, 2, 2.25, 2.5, 3, 4)
# Of the sizes from 512 to 4,096, those with which each peer reaches jtt's dev score soonest.
BATCHES = {"JAX vmap": 1024, "JAX loop": 1024, "PyTorch": 2048, "scikit-learn": 1024}
TORCH_DEVICES = {"cpu": "cpu", "gpu": "cuda"}
METHOD = (
    "Switchboard's timing with simulated energies. jtt's default settings, features and scoring included. "
    "Peers get whitened matrices for free. On Adam they use jtt's rule for the rate and their own batch "
    f"size, draw evenly, and take the fewest of {EFFORTS} times its draws that bring them within "
    f"{TOLERANCE_BITS} bits of it; on L-BFGS they copy its ladder of subsets. They train one seed of two "
    "feature sets (L-BFGS: of one), scaled up to all the networks and spread evenly over the cores, "
    "compiling once."
)


def corpus() -> jtt.Corpus:
    return with_simulated_energy(first_of_each(switchboard(), train=112, dev=32))


def run() -> list[Result]:
    ours, peers, size = match("cpu")
    libraries = {name: side for name, side in peers.items() if not name.startswith("JAX")}
    full_batch = {name: side for name, side in peers.items() if "L-BFGS" in name}
    return [
        ratio("Continuous features, against the fastest peer", ours, peers, 3, 5, METHOD, size),
        ratio("Continuous features, against PyTorch and scikit-learn", ours, libraries, 6, 10),
        ratio("Continuous features, against a JAX loop with optax.lbfgs", ours, full_batch, 3, 5),
    ]


def match(device: str) -> tuple[Side, dict[str, Side], dict[str, Any]]:
    """jtt's side, the peers' sides, and the size of the work."""
    data, networks, sweep = corpus(), len(list(GRID)), jtt.sweep
    results, cold, warm = cold_and_warm(lambda: sweep(data, GRID, resources=jtt.Resources(device)))
    matched = [r.dev_bits for features in FEATURES[:2] for r in results.where(features=features)]
    ours, processes = Side(cold, cold - warm, float(np.mean(matched))), cores() if device == "cpu" else 1
    size: dict[str, Any] = {"networks": networks, "exemplars": int(results.best().train.exemplars[0])}

    def looped(train: Callable[[Task], Outcome], count: int, each: list[Task]) -> Side:
        return peer_side(in_processes(train, each, count), networks, count)

    def padded(each: list[Task]) -> Side:
        halves = in_processes(plain_jax.train_padded, [each[: len(HIDDEN)], each[len(HIDDEN) :]], processes)
        return peer_side([*halves[0], *halves[1]], networks, processes)

    adam = tasks(data, "adam")
    peers = {"JAX loop, L-BFGS": looped(plain_jax.train, processes, tasks(data, "scg")[: len(HIDDEN)])}
    on_adam: dict[str, Callable[[list[Task]], Side]] = {
        "JAX vmap": padded,
        "JAX loop": partial(looped, plain_jax.train, processes),
        "PyTorch": partial(looped, partial(pytorch.train, device=TORCH_DEVICES[device]), processes),
        "scikit-learn": partial(looped, scikit.train, cores()),
    }
    for name, side in on_adam.items():
        for effort in EFFORTS:
            found = side([_rescaled(task, BATCHES[name], effort) for task in adam])
            if found.dev_bits <= ours.dev_bits + TOLERANCE_BITS:
                break
        peers[f"{name}, Adam"], size[f"{name}: draws over jtt's"] = found, effort
    return ours, peers, size


def _rescaled(task: Task, batch: int, effort: float) -> Task:
    """With `effort` times the draws, in batches of this size."""
    ((stride, steps),) = task.stages
    steps = round(steps * effort * BATCH / batch)
    rate = learning_rate(task.hidden, task.train.inputs.shape[1], steps)
    return task._replace(stages=[(stride, steps)], batch=batch, learning_rate=rate)


def tasks(data: jtt.Corpus, optimizer: str) -> list[Task]:
    """jtt's own schedule for each hidden size of the first two feature sets."""
    workspace, found = Workspace(data, jtt.Training(), context=10), []
    for features in FEATURES[:2]:
        problem = workspace.problem(Inputs(features), "next")
        train, dev = (np.arange(part.start, part.stop) for part in (problem.parts.train, problem.parts.dev))
        schedule = plan_schedule(
            jtt.Training(optimizer=optimizer),
            len(train),
            False,
            variance=lambda: workspace.strata("q", "next").variance,
        )
        stages, last = [(stage.stride, stage.iterations) for stage in schedule.stages], schedule.stages[-1]
        # Shuffled once, so that a peer's batch or subset is a plain slice.
        rows = np.random.default_rng(0).permutation(train), dev
        sets = whitened(
            *(Data(problem.inputs(own), np.asarray(problem.data.labels[own], np.float32)) for own in rows)
        )
        for hidden in HIDDEN:
            rate = learning_rate(hidden, Inputs(features).width, last.iterations)
            found.append(Task(sets[0], sets[1], hidden, stages, last.batch, rate, last.decay))
    return found
