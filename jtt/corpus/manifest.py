"""Manifests: a table with a row per conversation."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jtt.corpus.conversation import Speakers
from jtt.corpus.tables import find_table
from jtt.corpus.text import read_text
from jtt.errors import JttError
from jtt.files import FORMULA_STARTS, write_csv

FILE_COLUMNS = ("annotation", "annotation_b", "audio", "audio_b")
_ESCAPED = re.compile(f"'+[{re.escape(''.join(FORMULA_STARTS))}]")


@dataclass(frozen=True)
class Entry:
    """Where one conversation is kept, and what is known about it.

    Attributes:
        annotations, audio: No file, one for both parties, or one for each.
        tiers: Each party's label in the annotation, where given.
        origin: The manifest and line, for messages.
    """

    name: str
    annotations: tuple[Path, ...] = ()
    audio: tuple[Path, ...] = ()
    speakers: Speakers = (None, None)
    tiers: Speakers = (None, None)
    split: str | None = None
    group: str | None = None
    simulated: bool = False
    origin: str = ""


def read_manifest(path: Path) -> list[Entry]:
    table = find_table(path, read_text(path), lambda header: "annotation" in header or "audio" in header)
    if table is None:
        raise JttError(f"{path}: a manifest needs a header with an `annotation` or `audio` column.")
    return [_entry(path, line, dict(zip(table.header, cells, strict=False))) for line, cells in table.rows]


def _entry(path: Path, line: int, row: dict[str, str]) -> Entry:
    cell = {key: value[1:] if _ESCAPED.match(value) else value for key, value in row.items() if value}.get
    annotations, audio = (
        tuple(path.parent / name.replace("\\", "/") for key in (kind, f"{kind}_b") if (name := cell(key)))
        for kind in ("annotation", "audio")
    )
    return Entry(
        cell("conversation") or (annotations + audio)[0].stem,
        annotations,
        audio,
        (cell("speaker_a"), cell("speaker_b")),
        (cell("tier_a"), cell("tier_b")),
        (cell("split") or "").lower() or None,
        cell("group"),
        bool(cell("simulated")),
        f"{path}, line {line}",
    )


def write_manifest(path: Path, entries: Iterable[Entry]) -> None:
    """Write the columns that are in use, with paths relative to the manifest."""
    rows = [_row(entry, path.resolve().parent) for entry in entries]
    used = {key for row in rows for key, value in row.items() if value}
    write_csv(
        path, ({key: _protected(value or "") for key, value in row.items() if key in used} for row in rows)
    )


def _row(entry: Entry, folder: Path) -> dict[str, str | None]:
    def pair(paths: tuple[Path, ...]) -> list[str | None]:
        names = [Path(os.path.relpath(p.parent.resolve() / p.name, folder)).as_posix() for p in paths]
        return [*names, None, None][:2]

    return {
        "conversation": entry.name,
        **dict(zip(FILE_COLUMNS, pair(entry.annotations) + pair(entry.audio), strict=True)),
        **dict(
            zip(("speaker_a", "speaker_b", "tier_a", "tier_b"), entry.speakers + entry.tiers, strict=True)
        ),
        "split": entry.split,
        "group": entry.group,
        "simulated": "yes" if entry.simulated else None,
    }


def _protected(value: str) -> str:
    """Reading takes one `'` off what looks like an escaped formula, so such text needs one more."""
    return f"'{value}" if _ESCAPED.match(value) else value
