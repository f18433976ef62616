"""CSV and TSV tables with a header and a row per segment."""

import re
import statistics
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.formats.labels import is_speech
from jtt.corpus.limits import MAX_SEGMENTS
from jtt.corpus.tables import Row, Table
from jtt.errors import JttError

PER_SECOND = {"s": 1, "ms": 1000}
STARTS = "start|begin|onset|from|tmin|xmin"
ENDS = "end|stop|offset|finish|to|tmax|xmax"
DURATIONS = "duration|dur|length"
SPEAKERS = "speaker|spk|spkr|talker|tier|participant|party|who|role|channel|label"
RECORDINGS = "conversation|recording|dialogue|dialog|call|session|file"
TEXTS = "text|word|token|label|annotation|transcript|transcription|utterance|value|content"
UNLIKELY_SECONDS = 60
_UNIT = (
    r"(?:_?time)?(?:_in)?"
    r"(?:_?(?:(?P<ms>ms|msecs?|millis|milliseconds)|(?P<s>s|secs?|seconds|ss_msec|hh_mm_ss\w*)))?"
)
_NAME = r"(?:_?(?:id|name|label|code))?"
_GROUPED = re.compile(r"0|[1-9]\d{0,2}([.,]\d{3})*")


class _TimeColumn(NamedTuple):
    position: int
    unit: str | None


def is_header(header: list[str]) -> bool:
    return bool(_time_column(header, STARTS) and _time_column(header, f"{ENDS}|{DURATIONS}"))


def parse(path: Path, table: Table, time_unit: str | None) -> Annotation:
    """Read a table whose header `is_header` accepts. `time_unit` is for the columns that name none."""
    return collect(path, _spans(path, table.header, list(islice(table.rows, MAX_SEGMENTS + 1)), time_unit))


def _spans(path: Path, header: list[str], rows: list[Row], time_unit: str | None) -> Iterator[Span]:
    end_column = _time_column(header, ENDS)
    columns = [c for c in (_time_column(header, STARTS), end_column or _time_column(header, DURATIONS)) if c]
    unit = time_unit or columns[0].unit or columns[1].unit
    starts, others = (_seconds(path, rows, c.position, c.unit or unit or "s") for c in columns)
    ends = others if end_column else [start + length for start, length in zip(starts, others, strict=True)]
    if unit is None and rows:
        _check_seconds(path, rows[0], columns[0].position, starts, ends)
    speaker, recording, text = (_column(header, names) for names in (SPEAKERS, RECORDINGS, TEXTS))
    for (line, cells), start, end in zip(rows, starts, ends, strict=True):
        label, name, words = ("" if i is None else cells[i] for i in (speaker, recording, text))
        speech = is_speech(label) and is_speech(words)
        for index in (speaker, recording):
            if speech and index is not None and not cells[index]:
                raise JttError(f"{path}, line {line}: the {header[index]} cell is empty.")
        yield Span(line, label, start, end, speech, name)


def _time_column(header: list[str], names: str) -> _TimeColumn | None:
    for name in names.split("|"):
        for index, column in enumerate(header):
            if match := re.fullmatch(f"(?:time_?|t_?|segment_)?{name}{_UNIT}", column):
                return _TimeColumn(index, match.lastgroup)
    return None


def _column(header: list[str], names: str) -> int | None:
    matches = (i for name in names.split("|") for i, c in enumerate(header) if re.fullmatch(name + _NAME, c))
    return next(matches, None)


def _seconds(path: Path, rows: list[Row], index: int, unit: str) -> list[float]:
    if unit == "ms" and all(_GROUPED.fullmatch(cells[index]) for _, cells in rows):
        for line, cells in rows:
            if not cells[index].isdigit():
                raise JttError(
                    f"{path}, line {line}: {cells[index]} ms may have a thousands or a decimal separator. "
                    "Save the times without thousands separators."
                )
    return [
        number(path, line, cells[index]) / (1 if ":" in cells[index] else PER_SECOND[unit])
        for line, cells in rows
    ]


def _check_seconds(path: Path, first: Row, index: int, starts: list[float], ends: list[float]) -> None:
    """Refuse to take for seconds what look like milliseconds."""
    typical = statistics.median(end - start for start, end in zip(starts, ends, strict=True))
    if typical > UNLIKELY_SECONDS and ":" not in first[1][index]:
        raise JttError(
            f"{path}, line {first[0]}: the header names no unit, and in seconds a typical segment would last "
            f"{typical:g} s. Give --time_unit=ms or --time_unit=s, or name the column like `start_ms`."
        )
