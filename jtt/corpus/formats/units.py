"""Columns of times in seconds or milliseconds, and the refusal to guess which."""

import re
import statistics
from pathlib import Path

from jtt.corpus.annotation import number
from jtt.corpus.tables import Row
from jtt.errors import JttError

PER_SECOND = {"s": 1, "ms": 1000}
UNLIKELY_SECONDS = 60
_GROUPED = re.compile(r"0|[1-9]\d{0,2}([.,]\d{3})*")


def column_seconds(path: Path, rows: list[Row], index: int, unit: str) -> list[float]:
    """One column in seconds. A time with a colon is a clock time, whatever the unit."""
    column = [(line, cells[index]) for line, cells in rows]
    if unit == "ms" and all(_GROUPED.fullmatch(cell) for _, cell in column):
        for line, cell in column:
            if not cell.isdigit():
                raise JttError(
                    f"{path}, line {line}: {cell} ms may have a thousands or a decimal separator. "
                    "Save the times without thousands separators."
                )
    return [number(path, line, cell) / (1 if ":" in cell else PER_SECOND[unit]) for line, cell in column]


def check_seconds(path: Path, line: int, starts: list[float], ends: list[float]) -> None:
    """Refuse to take for seconds what look like milliseconds."""
    typical = statistics.median(end - start for start, end in zip(starts, ends, strict=True))
    if typical > UNLIKELY_SECONDS:
        raise JttError(
            f"{path}, line {line}: the file names no unit, and in seconds a typical segment would last "
            f"{typical:g} s. Give --time_unit=ms or --time_unit=s, or a header such as `start_ms`."
        )
