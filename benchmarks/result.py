"""What every benchmark reports, and how it reads a clock and finds real data."""

import os
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    """One measured figure beside its targets.

    Attributes:
        unit: `x` for the peer's time over jtt's.
        must, aim: The targets, if any: lower limits, or upper limits where `lower_is_better`.
        details: The times and scores behind the figure, compilation apart among them.
        method: Anything a reader must know to trust it, such as a peer timed on part of the work.
    """

    name: str
    value: float
    unit: str
    must: float | None = None
    aim: float | None = None
    lower_is_better: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    method: str = ""

    @property
    def holds(self) -> bool:
        return self.must is None or (
            self.value <= self.must if self.lower_is_better else self.value >= self.must
        )


class Skipped(Exception):
    """A benchmark cannot run here, for the reason given."""


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work` and the seconds it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def real_data(name: str) -> Path:
    if "JTT_TEST_DATA" not in os.environ:
        raise Skipped("JTT_TEST_DATA does not name a folder of real corpora")
    return Path(os.environ["JTT_TEST_DATA"]) / name


def peak_gib() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
