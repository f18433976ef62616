"""From a manifest, a folder or one file to a list of conversations and their files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from jtt.corpus import audio, formats, prepared
from jtt.corpus.annotation import NotAnnotation
from jtt.corpus.formats.switchboard import UTTERANCES, WORDS
from jtt.corpus.framing import MICROSECONDS
from jtt.corpus.manifest import Entry, is_manifest, read_manifest
from jtt.corpus.names import name_of_stem
from jtt.corpus.pairing import known_order, lookalike_sides, names_a_role, names_of, split_side
from jtt.corpus.parties import holds_both
from jtt.corpus.reading import Reader
from jtt.errors import JttError

MANIFEST = "manifest.csv"
HIDDEN = (".", "__MACOSX", "~$")
_DOCUMENTATION = re.compile(r"(aa)?readme|licen[sc]e|copying|changelog|sw-ms98-dict", re.IGNORECASE)


class _Source(NamedTuple):
    """The annotation or the audio of a conversation, or of one of its sides.

    Attributes:
        whole: It cannot be a single side. Unreadable files are not whole, so they still find their partner.
        single: It holds exactly one speaker or channel.
    """

    name: str
    paths: tuple[Path, ...]
    whole: bool = False
    single: bool = False
    recording: str | None = None
    duration_us: int = 0


def find_entries(path: Path, reader: Reader) -> list[Entry]:
    """The conversations at a path. `reader` gathers the files that pair with nothing, or with too much."""
    if not path.exists():
        raise JttError(f"{path}: no such file or folder.")
    if path.is_dir():
        return _in_folder(path, reader)
    if path.suffix.lower() == prepared.SUFFIX:
        return [Entry(name_of_stem(path.stem), (path,))]
    if path.suffix.lower() in audio.SUFFIXES:
        return [Entry(path.stem.strip(), audio=(path,))]
    if is_manifest(path):
        return read_manifest(path, reader)
    sources = _annotation_sources(path, path.stem.strip(), reader)
    return [Entry(source.name, source.paths, recording=source.recording) for source in sources]


def _in_folder(folder: Path, reader: Reader) -> list[Entry]:
    files = list(_walk(folder, "", reader.settings.exclude))
    if split_file := reader.settings.split_file:
        files = [path for path in files if path.name != Path(split_file).name]
    depth = len(folder.parts) + 1
    top = [path for path in files if len(path.parts) == depth]
    manifests = [folder / MANIFEST] if folder / MANIFEST in top else list(filter(_is_readable_manifest, top))
    if len(manifests) > 1:
        listed = ", ".join(path.name for path in manifests)
        raise JttError(f"{folder} holds several manifests: {listed}. Give one of them as --corpus.")
    if manifests:
        if manifests[0].name != MANIFEST:
            reader.notes.append(f"The folder was read through its manifest, {manifests[0].name}.")
        return read_manifest(manifests[0], reader)
    if saved := [path for path in top if path.suffix.lower() == prepared.SUFFIX]:
        return [Entry(name_of_stem(path.stem), (path,)) for path in saved]
    return _by_name(files, folder, reader)


def _by_name(files: list[Path], folder: Path, reader: Reader) -> list[Entry]:
    words = {path.name.removesuffix(WORDS) + UTTERANCES for path in files if path.name.endswith(WORDS)}
    texts = [p for p in files if p.suffix.lower() in formats.SUFFIXES and p.name not in words]
    reader.read_ahead(texts)
    texts = _annotations_among(texts, reader)
    sounds = [path for path in files if path.suffix.lower() in audio.SUFFIXES]
    names = names_of(texts + sounds, folder)
    written = [source for path in texts for source in _annotation_sources(path, names[path], reader)]
    annotations = _paired(written, set())
    if alike := lookalike_sides(source.name for source in written if source.whole):
        reader.notes.append(
            f"Names such as {' and '.join(alike)} each hold two parties, and were read as two conversations. "
            "If they are two sides of one, pair them in a manifest's annotation and annotation_b columns."
        )
    taken = {name.casefold() for source in annotations for name in (source.name, source.recording) if name}
    return _joined(annotations, _paired([_audio_source(path, names[path]) for path in sounds], taken), reader)


def _walk(folder: Path, prefix: str, exclude: tuple[str, ...]) -> Iterator[Path]:
    """The files under a folder, by name. `prefix` is its path within the corpus."""
    for item in sorted(os.scandir(folder), key=lambda item: item.name):
        excluded = any(fnmatch(name, glob) for glob in exclude for name in (item.name, prefix + item.name))
        if excluded or item.name.startswith(HIDDEN):
            continue
        path = folder / item.name
        if not item.is_dir():
            yield path
        elif not (item.is_symlink() and any(path.samefile(above) for above in path.absolute().parents)):
            yield from _walk(path, f"{prefix}{item.name}/", exclude)


def _is_readable_manifest(path: Path) -> bool:
    """A table that cannot be read at all is reported with the other bad files."""
    with suppress(JttError, OSError):
        return is_manifest(path)
    return False


def _annotations_among(paths: list[Path], reader: Reader) -> list[Path]:
    """Leave out what is no annotation, unless others with its suffix are: then it is more likely broken."""
    paths = [path for path in paths if not _DOCUMENTATION.match(path.name)]
    foreign = set()
    for path in paths:
        try:
            if not reader.annotation(path) and path.suffix.lower() in formats.TABLE_SUFFIXES:
                foreign.add(path)
        except NotAnnotation:
            foreign.add(path)
        except (JttError, OSError):
            continue
    used = {path.suffix.lower() for path in paths if path not in foreign}
    if ignored := [path.name for path in paths if path.suffix.lower() not in used]:
        more = f" and {len(ignored) - 3:,} more" if len(ignored) > 3 else ""
        reader.notes.append(f"Not read, as jtt finds no annotation there: {', '.join(ignored[:3])}{more}.")
    return [path for path in paths if path.suffix.lower() in used]


def _annotation_sources(path: Path, name: str, reader: Reader) -> list[_Source]:
    try:
        annotation = reader.annotation(path)
    except (JttError, OSError):
        return [_Source(name, (path,))]
    if len(annotation) > 1:
        return [_Source(recording, (path,), whole=True, recording=recording) for recording in annotation]
    recording, tiers = next(iter(annotation.items()), ("", []))
    single = sum(tier.spoken for tier in tiers) == 1
    named = reader.settings.speakers
    whole = holds_both(path, tiers, named) and (bool(named) or not names_a_role(name))
    return [_Source(name, (path,), whole, single, recording or None)]


def _audio_source(path: Path, name: str) -> _Source:
    try:
        header = audio.open_audio(path)
    except (JttError, OSError):
        return _Source(name, (path,))
    return _Source(name, (path,), header.channels > 1, header.channels == 1, duration_us=header.duration_us)


def _paired(sources: list[_Source], taken: set[str]) -> list[_Source]:
    """Join two sides whose names differ in a suffix, unless those names are `taken` by conversations."""
    groups = defaultdict(list)
    result = []
    for source in sources:
        if source.whole or source.name.casefold() in taken or not (split := split_side(source.name)):
            result.append(source)
        else:
            groups[split[0].casefold(), source.paths[0].suffix.lower()].append((*split, source))
    for group in groups.values():
        sides = {side: source for _, side, source in group}
        if len(group) == len(sides) == 2 and (order := known_order(sides) or _plausible_order(sides)):
            result.append(_Source(group[0][0], sides[order[0]].paths + sides[order[1]].paths, whole=True))
        else:
            result += [source for *_, source in group]
    return result


def _plausible_order(sides: dict[str, _Source]) -> tuple[str, ...] | None:
    """Unknown suffixes need more evidence, and numbers are more often calls than parties."""
    first, second = sides.values()
    equally_long = abs(first.duration_us - second.duration_us) <= MICROSECONDS
    numbered = any(side.isdigit() for side in sides)
    plausible = first.single and second.single and equally_long and not numbered
    return tuple(sorted(sides)) if plausible else None


def _joined(annotations: list[_Source], sounds: list[_Source], reader: Reader) -> list[Entry]:
    groups: dict[str, tuple[list[_Source], list[_Source]]] = defaultdict(lambda: ([], []))
    for source in sounds:
        groups[source.name.casefold()][1].append(source)
    heard = set(groups) - {source.name.casefold() for source in annotations}
    for source in annotations:
        by_recording = source.name.casefold() not in groups and (source.recording or "").casefold() in heard
        groups[(source.recording or "" if by_recording else source.name).casefold()][0].append(source)
    entries = []
    for _, (written, recorded) in sorted(groups.items()):
        with reader.attempt():
            entries.append(_entry(written, recorded, annotated=bool(annotations)))
    return entries


def _entry(written: list[_Source], recorded: list[_Source], annotated: bool) -> Entry:
    for rivals in (written, recorded):
        if len(rivals) > 1:
            raise JttError(
                f"{', '.join(str(source.paths[0]) for source in rivals)}: each could be conversation "
                f"{rivals[0].name!r}. Leave some out with --exclude=PATTERN, or list the files in a manifest."
            )
    if annotated and not written:
        raise JttError(
            f"{recorded[0].paths[0]}: no annotation in the folder has this name. Rename it, leave it out "
            "with --exclude=PATTERN, or give its annotation, or none, in a manifest."
        )
    annotations, sounds = (found[0].paths if found else () for found in (written, recorded))
    first = (written + recorded)[0]
    return Entry(first.name, annotations, sounds, recording=first.recording)
