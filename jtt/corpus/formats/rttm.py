"""NIST's Rich Transcription Time Marked format, which diarisers write."""

from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.text import read_text
from jtt.errors import JttError


def read(path: Path) -> Annotation:
    return collect(path, _spans(path))


def _spans(path: Path) -> Iterator[Span]:
    for line, text in enumerate(read_text(path).split("\n"), 1):
        fields = text.split()
        if fields[:1] != ["SPEAKER"]:
            continue
        if not 8 <= len(fields) <= 10:
            raise JttError(f"{path}, line {line}: a SPEAKER line has 8 to 10 fields, not {len(fields)}.")
        start, duration = (number(path, line, field) for field in fields[3:5])
        yield Span(line, fields[7], start, start + duration, recording=fields[1])
