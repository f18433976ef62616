"""This machine's throughput against the size of a population, on simulated conversations."""

import csv
import logging
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tabulate import tabulate

from jtt.analysis.sweep import sweep
from jtt.corpus.conversation import Corpus
from jtt.corpus.simulator import write_simulation
from jtt.features.loading import load_corpus
from jtt.features.simulated import simulate_corpus
from jtt.files import write_csv
from jtt.machine import describe_machine
from jtt.training.grid import Grid, whole_numbers
from jtt.training.schedules import BATCH
from jtt.training.settings import Resources, Training
from jtt.training.workers import open_workers

T = TypeVar("T")
log = logging.getLogger(__name__)
FORMAT_VERSION = 1
MOST_POPULATION = 10_000
NETWORK = Grid(features="q+z-floor5", hidden=16)
RESERVOIR = Grid(models="esn")
CONVERSATIONS, SECONDS, RECORDING_SECONDS = 30, 120, 300
METHOD = (
    f"On {CONVERSATIONS} simulated conversations of {SECONDS} s, features and scoring included. Networks "
    "have 40 inputs and 16 hidden units and train by Adam; exemplars are counted once for each network's "
    f"gradient. Reservoirs have 100 units. Audio is {RECORDING_SECONDS} s stereo WAV files at 8 kHz, read to "
    "energies. Rates are from a second run, and `compile_seconds` is how much longer the first took."
)


class Rates(NamedTuple):
    """What gets done in a second, with a population of this many networks, reservoirs or recordings."""

    population: int
    networks: float
    exemplars: float
    reservoirs: float
    reservoir_steps: float
    audio_hours: float
    compile_seconds: float


@dataclass(frozen=True)
class Throughput:
    rates: list[Rates]
    machine: dict[str, Any]

    def summary(self) -> dict[str, Any]:
        rates = [rate._asdict() for rate in self.rates]
        head = {"format": "jtt throughput", "version": FORMAT_VERSION, "data": "simulated", "method": METHOD}
        return head | {"machine": self.machine, "per_second": rates}

    def __str__(self) -> str:
        names = ["population", *(f"{name.replace('_', ' ')}/s" for name in Rates._fields[1:-1]), "compile s"]
        table = tabulate(self.rates, names, floatfmt=["", ".1f", ",.0f", ".1f", ",.0f", ".1f", ".1f"])
        machine = ", ".join(f"{name} {value}" for name, value in self.machine.items())
        return "\n".join([table, "", METHOD, machine])


def measure_throughput(
    populations: int | Sequence[int] = (1, 4, 16, 64), resources: Resources | None = None
) -> Throughput:
    """Train and score populations of each size through `sweep`, and read as many recordings."""
    sizes = sorted(whole_numbers("populations", populations, MOST_POPULATION))
    resources = replace(resources or Resources(), progress=False)
    with open_workers(resources, None) as workers:
        machine = {"device": workers.description} | describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        write_simulation(Path(folder) / "audio", conversations=1, seconds=RECORDING_SECONDS)
        corpus = simulate_corpus(CONVERSATIONS, SECONDS)
        return Throughput(
            [_rates(size, corpus, Path(folder) / "audio", resources) for size in sizes], machine
        )


def _rates(size: int, corpus: Corpus, recordings: Path, resources: Resources) -> Rates:
    log.info(f"Timing a population of {size:,}.")
    train = partial(sweep, corpus, training=Training(optimizer="adam"), resources=resources)
    networks, network_seconds, first = _twice(partial(train, replace(NETWORK, seeds=size)))
    _, reservoir_seconds, second = _twice(partial(train, replace(RESERVOIR, seeds=size)))
    _, audio_seconds, _ = _twice(partial(load_corpus, _repeated(recordings, size)))
    exemplars = BATCH * sum(result.details["iterations"] for result in networks)
    steps = size * sum(2 * conversation.frames for conversation in corpus)
    return Rates(
        population=size,
        networks=size / network_seconds,
        exemplars=exemplars / network_seconds,
        reservoirs=size / reservoir_seconds,
        reservoir_steps=steps / reservoir_seconds,
        audio_hours=size * RECORDING_SECONDS / 3600 / audio_seconds,
        compile_seconds=first + second,
    )


def _repeated(recordings: Path, size: int) -> Path:
    """A manifest that lists the one recording of a folder this many times."""
    with (recordings / "manifest.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    write_csv(path := recordings / "repeated.csv", [row | {"conversation": index} for index in range(size)])
    return path


def _twice(work: Callable[[], T]) -> tuple[T, float, float]:
    """The result, the seconds of a second run, and how many more the first took."""
    start = time.perf_counter()
    work()
    middle = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - middle
    return result, seconds, max(0, middle - start - seconds)
