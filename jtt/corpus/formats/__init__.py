"""One reader per annotation format, and the choice among them."""

from pathlib import Path

from jtt.corpus.annotation import Annotation, NotAnnotation
from jtt.corpus.formats import (
    audacity,
    chat,
    elan,
    elan_export,
    maptask,
    rttm,
    segment_table,
    switchboard,
    textgrid,
    vad_list,
)
from jtt.corpus.tables import find_table, first_row, plain_rows
from jtt.corpus.text import read_text
from jtt.errors import JttError

READERS = {
    ".rttm": rttm.read,
    ".text": switchboard.read,
    ".textgrid": textgrid.read,
    ".eaf": elan.read,
    ".xml": maptask.read,
    ".cha": chat.read,
    ".json": vad_list.read,
}
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = (*READERS, *TABLE_SUFFIXES)
TIERED_SUFFIXES = (".textgrid", ".eaf")
"""Formats whose tiers have an order, and need not be speakers."""
POSITIONAL_SUFFIXES = (".json",)
"""Formats that list the parties by channel."""


def read_annotation(path: Path, time_unit: str | None = None) -> Annotation:
    """Read a file by its suffix. `time_unit` is for tables whose header names none."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return _read_table(path, time_unit)
    if suffix not in READERS:
        raise JttError(f"{path}: not a known kind of annotation. jtt reads {', '.join(SUFFIXES)}.")
    return READERS[suffix](path)


def _read_table(path: Path, time_unit: str | None) -> Annotation:
    text = read_text(path)
    if not text.strip():
        return {}
    delimiter, first = first_row(text)
    if elan_export.is_first_row(first):
        return elan_export.parse(path, plain_rows(text, delimiter), time_unit)
    if delimiter == "\t" and audacity.is_first_row(first):
        return audacity.parse(path, plain_rows(text, delimiter), time_unit)
    if table := find_table(path, text, segment_table.is_header):
        return segment_table.parse(path, table, time_unit)
    raise NotAnnotation(
        f"{path}, line 1: expected Audacity labels, an ELAN export, a table of segments with a header "
        "such as `speaker,start,end`, or a manifest with an `annotation` or `audio` column."
    )
