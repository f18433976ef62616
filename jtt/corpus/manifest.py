"""Manifests: a table with a row per conversation."""

import difflib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PureWindowsPath

from jtt.corpus.conversation import SETS, Speakers
from jtt.corpus.formats import TABLE_SUFFIXES, segment_table
from jtt.corpus.reading import Reader
from jtt.corpus.tables import Table, find_table
from jtt.corpus.text import read_text
from jtt.errors import JttError, check_choice
from jtt.files import FORMULA_STARTS, write_csv

COLUMNS = (
    *("conversation", "annotation", "annotation_b", "audio", "audio_b"),
    *("speaker_a", "speaker_b", "tier_a", "tier_b", "split", "group", "recording", "simulated"),
)
COLUMN_ALIASES = {"annotation_a": "annotation", "audio_a": "audio"}
SET_ALIASES = {"training": "train", "val": "dev", "valid": "dev", "validation": "dev", "testing": "test"}
_ESCAPED = re.compile(f"'+[{re.escape(''.join(FORMULA_STARTS))}]")


@dataclass(frozen=True)
class Entry:
    """Where one conversation is kept, and what is known about it.

    Attributes:
        annotations, audio: No file, one for both parties, or one for each.
        tiers: Each party's label in the annotation, where given.
        recording: Its name in an annotation that holds several.
        origin: The manifest and line, for messages.
    """

    name: str
    annotations: tuple[Path, ...] = ()
    audio: tuple[Path, ...] = ()
    speakers: Speakers = (None, None)
    tiers: Speakers = (None, None)
    split: str | None = None
    group: str | None = None
    recording: str | None = None
    simulated: bool = False
    origin: str = ""


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and _table(path) is not None


def read_manifest(path: Path, reader: Reader) -> list[Entry]:
    """The entries of the good rows. `reader` gathers the problems of the others."""
    if (table := _table(path)) is None:
        raise JttError(f"{path}: a manifest needs a header with an `annotation` or `audio` column.")
    header = [_column(name) for name in table.header]
    for name in header:
        if name in COLUMNS and header.count(name) > 1:
            raise JttError(f"{path}: the header has the column {name!r} twice.")
        nearest = difflib.get_close_matches(name, set(COLUMNS) - set(header), 1, 0.8)
        if nearest and name not in COLUMNS:
            reader.notes.append(f"The manifest's column {name!r} is not read. Did you mean {nearest[0]!r}?")
    entries: dict[str, Entry] = {}
    for line, cells in table.rows:
        try:
            entry = _entry(path.parent, dict(zip(header, cells, strict=False)), f"{path}, line {line}")
            if (first := entries.setdefault(entry.name.casefold(), entry)) is not entry:
                raise JttError(f"the conversation {entry.name!r} is repeated from {first.origin}.")
        except JttError as error:
            reader.problems.append(f"{path}, line {line}: {error}")
    return list(entries.values())


def with_split_file(entries: list[Entry], path: Path, reader: Reader) -> list[Entry]:
    """The entries that a table of `conversation` and `split` lists, each in its set."""
    table = find_table(path, read_text(path), {"conversation", "split"}.issubset)
    if table is None:
        raise JttError(f"{path}: --split_file needs a header with the columns `conversation` and `split`.")
    known = {entry.name.casefold() for entry in entries}
    sets: dict[str, str] = {}
    for line, cells in table.rows:
        row = dict(zip(table.header, map(_unprotected, cells), strict=False))
        name = row["conversation"]
        try:
            if name.casefold() in sets:
                raise JttError(f"the conversation {name!r} is repeated.")
            if name.casefold() not in known:
                raise JttError(f"the corpus has no conversation {name!r}.")
            sets[name.casefold()] = _set_name(row["split"])
        except JttError as error:
            reader.problems.append(f"{path}, line {line}: {error}")
    if left := len(entries) - len(sets):
        reader.notes.append(f"{left:,} of {len(entries):,} conversations are not in {path.name}: left out.")
    return [replace(entry, split=sets[key]) for entry in entries if (key := entry.name.casefold()) in sets]


def write_manifest(path: Path, entries: Iterable[Entry]) -> None:
    """Write the columns that are in use, with paths relative to the manifest."""
    relative = cache(lambda folder: Path(os.path.relpath(folder.resolve(), path.resolve().parent)))
    rows = [dict(zip(COLUMNS, _cells(entry, relative), strict=True)) for entry in entries]
    used = [key for key in COLUMNS if any(row[key] for row in rows)]
    write_csv(path, ({key: _protected(row[key] or "") for key in used} for row in rows))


def _column(name: str) -> str:
    name = re.sub(r"^(speaker|tier|audio|annotation)([ab])$", r"\1_\2", name)
    return COLUMN_ALIASES.get(name, name)


def _table(path: Path) -> Table | None:
    """The table under a manifest's header. A table of segments may have an `annotation` column too."""
    table = find_table(path, read_text(path), lambda row: segment_table.is_header(row) or _is_header(row))
    return table if table and not segment_table.is_header(table.header) else None


def _is_header(header: list[str]) -> bool:
    timed = sum(name[:1].isdigit() for name in header) >= 2
    return not timed and not {"annotation", "audio"}.isdisjoint(map(_column, header))


def _entry(folder: Path, row: dict[str, str], origin: str) -> Entry:
    cell = {key: _unprotected(value) for key, value in row.items() if value}.get
    annotations = _files(folder, "annotation", cell("annotation"), cell("annotation_b"))
    audio = _files(folder, "audio", cell("audio"), cell("audio_b"))
    if not annotations + audio:
        raise JttError("the row names neither an annotation nor audio.")
    if len(audio) == 2 and audio[0] == audio[1]:
        raise JttError("audio and audio_b are the same file. Leave audio_b empty for a stereo file.")
    split = cell("split")
    return Entry(
        cell("conversation") or cell("recording") or (audio + annotations)[0].stem,
        annotations,
        audio,
        (cell("speaker_a"), cell("speaker_b")),
        (cell("tier_a"), cell("tier_b")),
        _set_name(split) if split else None,
        cell("group"),
        cell("recording"),
        cell("simulated", "no").lower() not in ("no", "false", "0"),
        origin,
    )


def _set_name(cell: str) -> str:
    name = SET_ALIASES.get(cell.lower(), cell.lower())
    check_choice("split", name, SETS)
    return name


def _files(folder: Path, column: str, first: str | None, second: str | None) -> tuple[Path, ...]:
    if second and not first:
        raise JttError(f"{column}_b is filled in, but {column} is not.")
    names = [name.replace("\\", "/") for name in (first, second) if name]
    for name in names:
        if os.name != "nt" and name[1:3] == ":/" and PureWindowsPath(name).drive:
            raise JttError(f"{name} is on a Windows drive. Give the path relative to the manifest.")
    return tuple(folder / name for name in names)


def _cells(entry: Entry, relative: Callable[[Path], Path]) -> list[str | None]:
    def pair(paths: tuple[Path, ...]) -> list[str | None]:
        names = [(relative(path.parent) / path.name).as_posix() for path in paths]
        return [*names, None, None][:2]

    files = pair(entry.annotations) + pair(entry.audio)
    recording = entry.recording if entry.recording != entry.name else None
    simulated = "yes" if entry.simulated else None
    return [entry.name, *files, *entry.speakers, *entry.tiers, entry.split, entry.group, recording, simulated]


def _unprotected(value: str) -> str:
    return value[1:] if _ESCAPED.match(value) else value


def _protected(value: str) -> str:
    """Reading takes one `'` off what looks like an escaped formula, so such text needs one more."""
    return f"'{value}" if _ESCAPED.match(value) else value
