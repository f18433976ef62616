"""The timed units of the HCRC Map Task corpus: one party per file, `tu` for speech, `sil` and `noi` not."""

from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, NotAnnotation, Span, collect, number
from jtt.corpus.formats.elements import read_elements

UNITS = ("tu", "sil", "noi")


def read(path: Path) -> Annotation:
    if annotation := collect(path, _spans(path)):
        return annotation
    raise NotAnnotation(f"{path}: this XML file holds no Map Task timed units.")


def _spans(path: Path) -> Iterator[Span]:
    root, *elements = read_elements(path)
    party = root.attributes.get("id", "").rpartition(".")[2]
    for line, tag, attributes, _ in elements:
        if tag in UNITS:
            start, end = (number(path, line, attributes.get(key, "")) for key in ("start", "end"))
            yield Span(line, party, start, end, tag == "tu")
