"""What every annotation reader returns, and the checks that they share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from jtt.corpus.framing import MICROSECONDS
from jtt.corpus.limits import MAX_HOURS, MAX_SECONDS, MAX_SEGMENTS
from jtt.errors import JttError

_TIME = re.compile(r"-?(\d++:){0,2}(\d++[.,]?\d*+|[.,]\d++)([eE][+-]?\d++)?")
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


def is_time(text: str) -> bool:
    """Whether a cell looks like what `number` reads."""
    return _TIME.fullmatch(text) is not None


def number(path: Path, line: int, text: str) -> float:
    """A time written with a decimal point or comma, or as `[hh:]mm:ss.mmm`."""
    # float() would read 1_5 as 15.
    plain = text.replace(",", ".").replace("_", "?")
    try:
        if clock := ":" in plain and _CLOCK.fullmatch(plain):
            return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3])
        return float(plain)
    except ValueError:
        cause = f"{text[:40]!r} is not a time" if text else "a time is missing"
        raise JttError(f"{path}, line {line}: {cause}.") from None


def collect(path: Path, spans: Iterable[Span]) -> Annotation:
    """Group spans into tiers, in order of first appearance."""
    rows: dict[tuple[str, str], list[tuple[float, ...]]] = defaultdict(list)
    for span in islice(spans, MAX_SEGMENTS + 1):
        rows[span.recording, normalize("NFC", span.label)].append(
            (span.start, span.end, span.speech, span.line)
        )
    if sum(map(len, rows.values())) > MAX_SEGMENTS:
        raise JttError(f"{path}: more segments than the limit of {MAX_SEGMENTS:,} in one file.")
    annotation: Annotation = {}
    for (recording, label), values in rows.items():
        table = np.array(values, float)
        tier = _tier(path, label, table[:, :2], table[:, 2] > 0, table[:, 3].astype(int).tolist())
        annotation.setdefault(recording, []).append(tier)
    return annotation


def _tier(path: Path, label: str, seconds: np.ndarray, speech: np.ndarray, lines: Sequence[int]) -> Tier:
    """Check (n, 2) times, of which (n,) flags mark the speech, and round them once."""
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
