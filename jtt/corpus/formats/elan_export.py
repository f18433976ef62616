"""ELAN's delimited export without a header: tier, participant, start, end, duration, text.

ELAN writes each time in every form that was ticked: `hh:mm:ss.mmm`, seconds with a point, and whole
milliseconds. The duration is optional.
"""

from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, is_time
from jtt.corpus.formats.labels import is_speech
from jtt.corpus.formats.units import check_seconds, column_seconds
from jtt.corpus.tables import Row
from jtt.errors import JttError

START = 2


def is_first_row(cells: list[str]) -> bool:
    return len(cells) >= START + 2 and all(map(is_time, cells[START : START + 2]))


def parse(path: Path, rows: list[Row], time_unit: str | None) -> Annotation:
    return collect(path, _spans(path, rows, time_unit))


def _spans(path: Path, rows: list[Row], time_unit: str | None) -> Iterator[Span]:
    first_line, first = rows[0]
    end, text = _columns(first)
    for line, cells in rows:
        if len(cells) <= end:
            raise JttError(f"{path}, line {line}: expected a tier, a participant, a start and an end.")
    whole = all(cells[START].isdigit() and cells[end].isdigit() for _, cells in rows)
    unit = time_unit or ("ms" if whole else "s")
    starts, ends = (column_seconds(path, rows, index, unit) for index in (START, end))
    if not (time_unit or whole or ":" in first[START]):
        check_seconds(path, first_line, starts, ends)
    for (line, cells), *times in zip(rows, starts, ends, strict=True):
        yield Span(line, cells[0], times[0], times[1], is_speech("".join(cells[text : text + 1])))


def _columns(cells: list[str]) -> tuple[int, int]:
    """Where the end and the text are. Several forms of a time show as a run of different ones, twice over."""
    forms = ["clock" if ":" in cell else "ms" if cell.isdigit() else "s" for cell in cells[START:]]
    count = next((n for n in (3, 2) if len(set(forms[:n])) == n and forms[:n] == forms[n : 2 * n]), 1)
    after = START + 2 * count
    has_duration = len(cells) > after and is_time(cells[after])
    return START + count, after + count * has_duration
