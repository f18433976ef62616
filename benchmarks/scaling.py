"""Time and memory of a whole sweep, from Switchboard's size to ten times that."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

import jtt
from benchmarks.corpora import switchboard, with_simulated_energy
from benchmarks.result import Result, peak_gib, timed

SMALL = [*jtt.Grid(features="q+z-floor5", hidden=(4, 16)), *jtt.Grid(models=("mlp", "ngram"), hidden=8)]
# The most that a table holds is that of `memory`. The many other models must add nothing to the peak.
LARGE = [
    *jtt.Grid(features="q+z-floor5+memory", conditioning=("ui", "ci"), hidden=2),
    *jtt.Grid(features=("z", "z-speech", "q+z-floor5"), hidden=2, seeds=32),
]
METHOD = "A process of its own, on Switchboard's timing with simulated energies. Larger corpora repeat it."


def run() -> list[Result]:
    once, tenfold, (_, peak) = _alone(SMALL, 1), _alone(SMALL, 10), _alone(LARGE, 1)
    details = {"seconds": (once[0], tenfold[0]), "GiB": (once[1], tenfold[1])}
    time, memory = np.divide(tenfold, once).tolist()
    return [
        Result(
            f"Peak memory, {len(LARGE)} networks on 11M exemplars", peak, "GiB", 3, None, True, method=METHOD
        ),
        Result("Sweep time, ten Switchboards over one", time, "x", 11, None, True, details),
        Result("Sweep memory, ten Switchboards over one", memory, "x", 10, None, True),
    ]


def _alone(specs: list[jtt.Spec], copies: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_sweep, specs, copies).result()


def _sweep(specs: list[jtt.Spec], copies: int) -> tuple[float, float]:
    corpus, sweep = with_simulated_energy(switchboard()), jtt.sweep
    repeated = [
        replace(
            c,
            name=f"{c.name}-{copy}",
            activity=c.activity.copy(),
            features={"energy": c.features["energy"].copy()},
        )
        for copy in range(1, copies)
        for c in corpus
    ]
    corpus = replace(corpus, conversations=[*corpus, *repeated])
    return timed(lambda: sweep(corpus, specs))[1], peak_gib()
