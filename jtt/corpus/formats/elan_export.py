"""ELAN's tab-delimited export without a header: tier, participant, start, end, duration, text.

ELAN writes each time in every form that was ticked: `hh:mm:ss.mmm`, seconds with a point, and whole
milliseconds. The duration is optional.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.formats.labels import is_speech
from jtt.errors import JttError

FIRST_LINE = re.compile(r"\s*+[^\t\n]++\t[^\t\n]*+\t[\d:.,]++\t[\d:.,]++[ \t]")
_TIME = re.compile(r"[\d:.,]+")


def parse(path: Path, text: str) -> Annotation:
    return collect(path, _spans(path, text))


def _spans(path: Path, text: str) -> Iterator[Span]:
    lines = [(line, row.split("\t")) for line, row in enumerate(text.split("\n"), 1) if row.strip()]
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in lines]
    for line, cells in rows:
        if len(cells) < 4:
            raise JttError(
                f"{path}, line {line}: expected tier, participant, start and end, with tabs between."
            )
    first = rows[0][1]
    forms = [_form(cell) for cell in first[2:]]
    # More forms than one show as a run of different forms, twice over.
    count = next((n for n in (3, 2) if len(set(forms[:n])) == n and forms[:n] == forms[n : 2 * n]), 1)
    columns = (2, 2 + count)
    whole = all(cells[i].isdigit() for _, cells in rows for i in columns if i < len(cells))
    timed = 2 + count * (3 if len(first) > 2 + 2 * count and _TIME.fullmatch(first[2 + 2 * count]) else 2)
    for line, cells in rows:
        cells += [""] * (timed + 1 - len(cells))
        start, end = (number(path, line, cells[i]) / (1000 if whole else 1) for i in columns)
        yield Span(line, cells[0].strip('"'), start, end, is_speech(cells[timed].strip('"')))


def _form(cell: str) -> str:
    return "clock" if ":" in cell else "milliseconds" if cell.isdigit() else "seconds"
