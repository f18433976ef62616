"""From a path to a corpus of frames."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jtt.corpus.audio import CUT_SHORT
from jtt.corpus.conversation import Conversation, Corpus, activity_of
from jtt.corpus.discovery import find_entries
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.limits import MAX_CORPUS_FRAMES, MAX_FRAMES
from jtt.corpus.manifest import Entry, with_split_file
from jtt.corpus.prepared import is_prepared, read_prepared
from jtt.corpus.reading import Reader, Reading
from jtt.corpus.recording import IDENTICAL, MIXED, SILENT, SWAPPED, UNCLEAR, Recording, read_recording
from jtt.corpus.splits import with_sharing_note
from jtt.errors import JttError
from jtt.features.measuring import measure

MAX_THREADS = 16


def load_corpus(
    path: str | Path, *, framing: Framing | None = None, audio: bool = True, **reading: Any
) -> Corpus:
    """Read a manifest, a folder of annotations and audio, a prepared folder, or one file.

    Args:
        framing: By default a prepared corpus's own, or else `Framing()`.
        audio: False leaves out energies. Audio still gives durations, and is still decoded where it has to
            say who speaks when, or on which channel.
        **reading: Fields of `Reading`, such as `speakers=("A", "B")` or `skip_bad=True`.

    Raises:
        JttError: Lists every file that cannot be used.
    """
    return load_with_entries(Path(path), framing, audio, Reading(**reading))[0]


def load_with_entries(
    path: Path, framing: Framing | None, audio: bool, settings: Reading
) -> tuple[Corpus, dict[str, Entry]]:
    """The corpus, and each conversation's files by its name."""
    reader = Reader(settings)
    entries = find_entries(path, reader)
    if settings.split_file:
        entries = with_split_file(entries, Path(settings.split_file), reader)
    reader.read_ahead(path for entry in entries for path in entry.annotations)
    parts = _prepared([entry for entry in entries if is_prepared(entry)], framing, reader)
    framing = parts[0].framing if parts else framing or Framing()
    recordings = [r for entry in entries if not is_prepared(entry) and (r := read_recording(entry, reader))]
    parts.append(_framed(recordings, framing, audio, reader))
    conversations = [conversation for part in parts for conversation in part]
    reader.finish(len(conversations))
    if not conversations:
        raise JttError(" ".join([f"{path}: found no conversations.", *reader.notes]))
    corpus = Corpus(
        conversations,
        framing,
        any(part.simulated for part in parts),
        any(part.detected for part in parts),
        (*reader.notes, *(note for part in parts for note in part.notes)),
    )
    return with_sharing_note(corpus), {entry.name: entry for entry in entries}


def _prepared(entries: list[Entry], framing: Framing | None, reader: Reader) -> list[Corpus]:
    found = []
    for entry in entries:
        with reader.attempt(entry.origin):
            found.append(read_prepared(entry, framing))
            framing = found[-1].corpus.framing
    if not any(entry.origin for entry in entries):
        found.sort(key=lambda prepared: prepared.position)
    return [prepared.corpus for prepared in found]


def _framed(recordings: list[Recording], framing: Framing, audio: bool, reader: Reader) -> Corpus:
    if (total := sum(framing.frames_in(r.duration_us) for r in recordings)) > MAX_CORPUS_FRAMES:
        raise JttError(f"The corpus would have {total:,} frames, past the limit of {MAX_CORPUS_FRAMES:,}.")
    settings = reader.settings
    audio = audio and not settings.ignore_audio

    def listens(recording: Recording) -> bool:
        matches = settings.channels == "match" or (settings.channels == "check" and not recording.ordered)
        wanted = audio or recording.segments is None or (matches and not settings.ignore_audio)
        return bool(recording.audio) and wanted

    def frame(recording: Recording) -> Conversation | None:
        with reader.attempt(recording.entry.origin):
            return _conversation(recording, framing, settings.channels if listens(recording) else None, audio)
        return None

    if any(map(listens, recordings)):
        with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
            results = list(pool.map(frame, recordings))
    else:
        results = list(map(frame, recordings))
    read = [(recording, c) for recording, c in zip(recordings, results, strict=True) if c]
    simulated = any(recording.entry.simulated for recording, _ in read)
    detected = any(recording.segments is None for recording, _ in read)
    return Corpus([conversation for _, conversation in read], framing, simulated, detected, _notes(read))


def _conversation(recording: Recording, framing: Framing, channels: str | None, audio: bool) -> Conversation:
    """Cut a recording into frames. Without a rule for its `channels`, its audio is not decoded."""
    entry, frames = recording.entry, framing.frames_in(recording.duration_us)
    if not 1 <= frames <= MAX_FRAMES:
        raise JttError(
            f"{(entry.audio + entry.annotations)[0]}: {recording.duration_us / MICROSECONDS:g} s make "
            f"{max(frames, 0):,} frames, and a conversation must have 1 to {MAX_FRAMES:,}."
        )
    features = {}
    if channels:
        recording, energy = measure(recording, framing, channels)
        features = {"energy": energy} if audio else {}
    assert recording.segments
    return Conversation(
        entry.name,
        activity_of(recording.segments, frames, framing),
        features,
        recording.speakers,
        entry.split,
        entry.group,
        recording.segments,
        recording.labels,
        recording.repairs,
    )


def _notes(read: list[tuple[Recording, Conversation]]) -> tuple[str, ...]:
    def having(repair: str) -> int:
        return sum(repair in "".join(conversation.repairs) for _, conversation in read)

    silent = sum(not recording.entry.audio for recording, _ in read)
    files = Counter(recording.entry.audio for recording, _ in read if recording.audio)
    counted = {
        "Speech was detected from the audio, not annotated,": sum(r.segments is None for r, _ in read),
        "The parties were swapped to match the audio's channels": having(SWAPPED),
        "Neither order of the audio's channels clearly fits the annotation": having(UNCLEAR),
        "Both channels are the same mono audio, so energy mixes the parties,": having(IDENTICAL),
        "The audio is one mono mix, which gives no party's energy,": having(MIXED),
        "An audio file is shorter than its header says": having(CUT_SHORT),
        "A party never speaks": having(SILENT),
        "No audio was found": silent if silent < len(read) else 0,
        "The audio of another conversation is used again": files.total() - len(files),
    }
    return tuple(f"{what} in {n:,} of {len(read):,} conversations." for what, n in counted.items() if n)
