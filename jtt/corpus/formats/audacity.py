"""Audacity's labels: `start end label` with tabs, in seconds. The label is the speaker."""

import re
from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.formats.labels import is_speech
from jtt.errors import JttError

FIRST_LINE = re.compile(r"\s*+-?[\d.,]++\t[\d.,]++(\t[^\t\n]*+)?[ \t]*+(\n|$)")


def parse(path: Path, text: str) -> Annotation:
    return collect(path, _spans(path, text))


def _spans(path: Path, text: str) -> Iterator[Span]:
    for line, row in enumerate(text.split("\n"), 1):
        # A backslash starts the frequency range of the label above.
        if row.strip() and not row.lstrip().startswith("\\"):
            if "\t" not in row.strip():
                raise JttError(
                    f"{path}, line {line}: expected a start, an end and a label, with tabs between."
                )
            start, end, label, *_ = *row.strip().split("\t", 2), ""
            yield Span(
                line, label.strip(), number(path, line, start), number(path, line, end), is_speech(label)
            )
