"""What every annotation reader returns, and the checks that they share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jtt.corpus.framing import MICROSECONDS
from jtt.corpus.limits import MAX_HOURS, MAX_SECONDS, MAX_SEGMENTS
from jtt.errors import JttError

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d*)?)")


class Span(NamedTuple):
    """One annotated stretch, in seconds. One without speech still names its tier and marks the duration."""

    line: int
    label: str
    start: float
    end: float
    speech: bool = True
    recording: str = ""


class Tier(NamedTuple):
    """The speech under one label.

    Attributes:
        segments: (n, 2) microseconds, as the file has them.
        end_us, end_line: The last annotated time, silences included, and the line that gives it.
    """

    label: str
    segments: np.ndarray
    end_us: int
    end_line: int

    @property
    def spoken(self) -> bool:
        """Whether any segment has a length. Point labels and untimed lines make nobody a party."""
        return bool(np.count_nonzero(self.segments[:, 1] > self.segments[:, 0]))


Annotation = dict[str, list[Tier]]
"""A file's tiers by recording. A format that names no recording has the one key ``""``."""


class NotAnnotation(JttError):
    """A file with a suffix as general as `.txt` holds something else."""


def number(path: Path, line: int, text: str) -> float:
    """A time written with a decimal point or comma, or as `[hh:]mm:ss.mmm`."""
    # float() would read 1_5 as 15.
    plain = text.replace(",", ".").replace("_", "?")
    try:
        if clock := ":" in plain and _CLOCK.fullmatch(plain):
            return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3])
        return float(plain)
    except ValueError:
        raise JttError(f"{path}, line {line}: {text[:40]!r} is not a time.") from None


def collect(path: Path, spans: Iterable[Span]) -> Annotation:
    """Group spans into tiers, in order of first appearance."""
    rows: dict[tuple[str, str], list[tuple[float, ...]]] = defaultdict(list)
    for span in islice(spans, MAX_SEGMENTS + 1):
        rows[span.recording, span.label].append((span.start, span.end, span.speech, span.line))
    _check_count(path, sum(map(len, rows.values())))
    annotation: Annotation = {}
    for (recording, label), values in rows.items():
        table = np.array(values, float)
        tier = make_tier(path, label, table[:, :2], table[:, 2] > 0, table[:, 3].astype(int).tolist())
        annotation.setdefault(recording, []).append(tier)
    return annotation


def make_tier(path: Path, label: str, seconds: np.ndarray, speech: np.ndarray, lines: Sequence[int]) -> Tier:
    """Check (n, 2) times, of which (n,) flags mark the speech, and round them once."""
    _check_count(path, len(seconds))
    if not np.abs(seconds).max() <= MAX_SECONDS:
        row, column = np.argwhere(~(np.abs(seconds) <= MAX_SECONDS))[0]
        raise JttError(
            f"{path}, line {lines[row]}: {seconds[row, column]:g} s is not a time within the limit of "
            f"{MAX_HOURS} hours."
        )
    times = np.rint(seconds * MICROSECONDS).astype(np.int64)
    if (backwards := times[:, 1] < times[:, 0]).any():
        row = backwards.argmax()
        raise JttError(
            f"{path}, line {lines[row]}: the segment ends at {seconds[row, 1]:.10g} s, "
            f"before it starts at {seconds[row, 0]:.10g} s."
        )
    last = times[:, 1].argmax()
    return Tier(label, times.compress(speech, axis=0), int(times[last, 1]), lines[last])


def _check_count(path: Path, count: int) -> None:
    if count > MAX_SEGMENTS:
        raise JttError(f"{path}: more segments than the limit of {MAX_SEGMENTS:,} in one file.")
