"""jtt against peers: each side's time and score, and the ratio to the fastest."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from benchmarks.peers.task import Data, Outcome
from benchmarks.result import Result, timed

T = TypeVar("T")
TOLERANCE_BITS = 0.0005


class Side(NamedTuple):
    """Seconds for the work on every core, how many of them were compilation, and the mean dev score."""

    seconds: float
    compile_seconds: float
    dev_bits: float


def cold_and_warm(work: Callable[[], T]) -> tuple[T, float, float]:
    """The result, and the seconds that it takes with compilation and then without."""
    result, cold = timed(work)
    return result, cold, timed(work)[1]


def peer_side(outcomes: Sequence[Outcome], networks: int, processes: int) -> Side:
    """These outcomes scaled up to so many networks, with a perfect balance between the processes."""
    seconds, dev_bits, compiling = np.mean(outcomes, axis=0).tolist()
    compiling *= len(outcomes) / processes
    return Side(seconds * networks / processes + compiling, compiling, dev_bits)


def ratio(
    name: str,
    ours: Side,
    peers: Mapping[str, Side],
    must: float,
    aim: float,
    method: str = "",
    size: dict[str, Any] | None = None,
) -> Result:
    """The fastest peer's time over jtt's. It is 0 if that peer's score is better beyond the tolerance."""
    fastest = min(peers.values())
    fair = ours.dev_bits <= fastest.dev_bits + TOLERANCE_BITS
    sides = {side: each._asdict() for side, each in {"jtt": ours, **peers}.items()}
    return Result(
        name,
        fair * fastest.seconds / ours.seconds,
        "x",
        must,
        aim,
        details=size | sides if size else {},
        method=method,
    )


def whitened(train: Data, dev: Data) -> tuple[Data, Data]:
    """Centred and nearly uncorrelated inputs, which speed every optimiser as they do jtt's."""
    mean = np.average(train.inputs, axis=0, weights=train.weights)
    covariance = np.atleast_2d(np.cov(train.inputs, rowvar=False, aweights=train.weights))
    scale = np.linalg.inv(np.linalg.cholesky((covariance + np.diag(np.diag(covariance))) / 2)).T
    first, second = (d._replace(inputs=((d.inputs - mean) @ scale).astype(np.float32)) for d in (train, dev))
    return first, second
