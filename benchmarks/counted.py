"""The 80 networks of Laskowski's Figure 1 on Switchboard, beside PyTorch and scikit-learn."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

import jtt
from benchmarks.corpora import switchboard
from benchmarks.matches import TOLERANCE_BITS, Side, cold_and_warm, peer_side, ratio, whitened
from benchmarks.peers import pytorch, scikit
from benchmarks.peers.task import Data, Outcome, Task, in_processes
from benchmarks.result import Result
from jtt.features.contexts import Inputs
from jtt.features.counts import prefix_starts
from jtt.runtime import cores
from jtt.training.workspace import Workspace

CONDITIONINGS, CONTEXTS, HIDDEN = ("ci", "ui"), range(10, 0, -1), (8, 4, 2, 1)
GRID = jtt.Grid(conditioning=CONDITIONINGS, context=CONTEXTS, hidden=HIDDEN)
TRAINING = jtt.Training(schedule="complete")
METHOD = (
    "All 80 trained to completion on both sides, peers by L-BFGS at their default tolerances. jtt's time "
    "includes counting the contexts; peers get the counts, whitened, for free."
)
# From this tolerance down, scikit-learn ends as jtt does: when the loss stops changing.
TIGHT = 1e-5
SHARE = 100
LISTED = f"The peer trains the 8 networks of context 5 on every {SHARE}th exemplar, scaled up."


def run() -> list[Result]:
    corpus = switchboard()
    results, cold, warm = cold_and_warm(lambda: jtt.sweep(corpus, GRID, training=TRAINING))
    ours = Side(cold, cold - warm, float(np.mean([result.dev_bits for result in results])))
    tasks, size = _tasks(corpus), {"networks": len(results)}
    own = [
        results.best(conditioning=conditioning, context=context, hidden=hidden).dev_bits
        for conditioning, context, hidden in product(CONDITIONINGS, CONTEXTS, HIDDEN)
    ]
    peers, converged = {}, f"scikit-learn, tolerance {TIGHT}"
    trainers: dict[str, Callable[[Task], Outcome]] = {"PyTorch": pytorch.train, "scikit-learn": scikit.train}
    for name, train in (trainers | {converged: partial(scikit.train, tolerance=TIGHT)}).items():
        outcomes = in_processes(train, tasks, cores())
        peers[name] = peer_side(outcomes, len(tasks), cores())
        worse = np.array([outcome.dev_bits for outcome in outcomes]) > np.add(own, TOLERANCE_BITS)
        size[f"networks on which {name} is worse beyond the tolerance"] = int(worse.sum())
    listed = peer_side(in_processes(scikit.train, _listed(corpus), cores()), len(tasks) * SHARE, cores())
    return [
        ratio("Figure 1's 80 networks", ours, peers, 3, 10, METHOD, size),
        Result("The same, against scikit-learn run until it stalls", peers[converged].seconds / cold, "x"),
        Result(
            "The same, against scikit-learn on uncounted exemplars", listed.seconds / cold, "x", method=LISTED
        ),
    ]


def _listed(corpus: jtt.Corpus) -> list[Task]:
    workspace, tasks = Workspace(corpus, TRAINING, 5), []
    for conditioning in CONDITIONINGS:
        problem = workspace.problem(Inputs("q", conditioning, 5), "next")
        rows = np.arange(0, problem.parts.train.stop, SHARE)
        data = Data(problem.inputs(rows), np.asarray(problem.data.labels[rows], np.float32))
        tasks += [Task(*whitened(data, data), hidden, [(1, TRAINING.max_iterations)]) for hidden in HIDDEN]
    return tasks


def _tasks(corpus: jtt.Corpus) -> list[Task]:
    workspace, tasks = Workspace(corpus, TRAINING, max(CONTEXTS)), []
    for conditioning in CONDITIONINGS:
        tallies = workspace.tallies(Inputs("q", conditioning, max(CONTEXTS)), "next")
        for context in CONTEXTS:
            bits = tallies.histories.bits[:, : Inputs("q", conditioning, context).width]
            sets = whitened(_counted(bits, tallies.train), _counted(bits, tallies.dev))
            tasks += [Task(*sets, hidden, [(1, TRAINING.max_iterations)]) for hidden in HIDDEN]
    return tasks


def _counted(bits: np.ndarray, tally: np.ndarray) -> Data:
    rows = prefix_starts(bits)
    tally = np.add.reduceat(tally, rows)
    rows, tally = rows[tally.any(axis=1)], tally[tally.any(axis=1)]
    counts = tally.sum(axis=1)
    return Data(*(part.astype(np.float32) for part in (bits[rows], tally[:, 1] / counts, counts)))
