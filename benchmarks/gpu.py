"""On a GPU: the tests that hold kernels to their float64 oracles, and then the training times."""

import os
import subprocess
import sys
from pathlib import Path

import jax

import jtt
from benchmarks import training
from benchmarks.corpora import switchboard, with_simulated_energy
from benchmarks.matches import ratio
from benchmarks.result import Result, Skipped, timed
from jtt.analysis.design import Design

ORACLE_TESTS = (
    "tests/training/test_kernel.py",
    "tests/training/test_features.py",
    "tests/live/test_stream.py",
    "tests/corpus/test_energy.py",
    "tests/reservoir",
)


def run() -> list[Result]:
    # The tests and PyTorch need their share of the card.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if jax.default_backend() != "gpu":
        raise Skipped("JAX sees no GPU")
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *ORACLE_TESTS],
        cwd=Path(__file__).parents[1],
        stdout=sys.stderr,
    )
    ours, peers, size = training.match("gpu")
    corpus, grid = with_simulated_energy(switchboard()), Design().networks(audio=True)
    _, seconds = timed(
        lambda: jtt.sweep(corpus, grid, training=jtt.Training("paper"), resources=jtt.Resources("gpu"))
    )
    size |= {"device": jax.devices()[0].device_kind}
    return [
        Result("GPU: exit status of the oracle tests", tests.returncode, "", 0, lower_is_better=True),
        ratio("GPU: continuous features, against the fastest peer", ours, peers, 2, 5, training.METHOD, size),
        Result(
            "GPU: the paper's 392 networks and schedule",
            seconds / 60,
            "min",
            10,
            3,
            True,
            method="On Switchboard's timing with simulated energies.",
        ),
    ]
