"""CSV and TSV tables with a header and a row per segment."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from jtt.corpus.annotation import Annotation, Span, collect
from jtt.corpus.formats.labels import is_speech
from jtt.corpus.formats.units import check_seconds, column_seconds
from jtt.corpus.limits import MAX_SEGMENTS
from jtt.corpus.tables import Row, Table
from jtt.errors import JttError

STARTS = "start|begin|onset|from|tmin|xmin"
ENDS = "end|stop|offset|finish|to|tmax|xmax"
DURATIONS = "duration|dur|length"
SPEAKERS = "speaker|spk|spkr|talker|tier|participant|party|who|role|channel|label"
RECORDINGS = "conversation|recording|dialogue|dialog|call|session|file"
TEXTS = "text|word|token|label|annotation|transcript|transcription|utterance|value|content"
_UNIT = (
    r"(?:_?time)?(?:_in)?"
    r"(?:_?(?:(?P<ms>ms|msecs?|millis|milliseconds)|(?P<s>s|secs?|seconds|ss_msec|hh_mm_ss\w*)))?"
)
_NAME = r"(?:_?(?:id|name|label|code))?"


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
    unit = columns[0].unit or columns[1].unit or time_unit
    starts, others = (column_seconds(path, rows, c.position, c.unit or unit or "s") for c in columns)
    ends = others if end_column else [start + length for start, length in zip(starts, others, strict=True)]
    if unit is None and rows and ":" not in rows[0][1][columns[0].position]:
        check_seconds(path, rows[0][0], starts, ends)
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
