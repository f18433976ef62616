"""Audacity's labels: `start end label` with tabs, in seconds. The label is the speaker."""

from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, is_time
from jtt.corpus.formats.labels import is_speech
from jtt.corpus.formats.units import check_seconds, column_seconds
from jtt.corpus.tables import Row
from jtt.errors import JttError


def is_first_row(cells: list[str]) -> bool:
    return len(cells) >= 2 and all(map(is_time, cells[:2]))


def parse(path: Path, rows: list[Row], time_unit: str | None) -> Annotation:
    # A backslash starts the frequency range of the label above.
    rows = [(line, cells) for line, cells in rows if not cells[0].startswith("\\")]
    for line, cells in rows:
        if len(cells) < 2:
            raise JttError(f"{path}, line {line}: expected a start, an end and a label, with tabs between.")
    # Audacity always writes decimals, so only files from elsewhere can be in another unit.
    whole = all(cells[0].isdigit() and cells[1].isdigit() for _, cells in rows)
    starts, ends = (column_seconds(path, rows, index, (whole and time_unit) or "s") for index in (0, 1))
    if whole and not time_unit:
        check_seconds(path, rows[0][0], starts, ends)
    labels = ((line, " ".join(cells[2:]).strip()) for line, cells in rows)
    spans = zip(labels, starts, ends, strict=True)
    return collect(path, (Span(n, label, start, end, is_speech(label)) for (n, label), start, end in spans))
