"""From the files of one conversation to its two parties' segments."""

from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from jtt.corpus.annotation import Annotation, Tier
from jtt.corpus.audio import Audio, open_audio
from jtt.corpus.conversation import Segments, Speakers
from jtt.corpus.formats import POSITIONAL_SUFFIXES
from jtt.corpus.framing import MICROSECONDS
from jtt.corpus.manifest import Entry
from jtt.corpus.parties import LABELS_SHOWN, Parties, both_parties, one_party
from jtt.corpus.reading import Reader, Reading
from jtt.corpus.segments import clip, merge, total_us
from jtt.errors import JttError

SWAPPED = "swapped the parties, to match the audio's channels"
UNCLEAR = "neither order of the audio's channels clearly fits the annotation"
IDENTICAL = "both channels are the same, so this is mono audio"
MIXED = "the audio is one mono mix, so it gives only the duration"
SILENT = "never speaks"
OVERRUN_US = MICROSECONDS
"""How far an annotation may run past its audio before it is taken to belong to another file."""


class Recording(NamedTuple):
    """A conversation before it is cut into frames.

    Attributes:
        segments: None where there is no annotation.
        ordered: Party a was said to be channel 1, and did not just come first in the annotation.
    """

    entry: Entry
    audio: tuple[Audio, ...]
    duration_us: int
    segments: Segments | None
    speakers: Speakers
    labels: tuple[str, str] = ("a", "b")
    ordered: bool = True
    repairs: tuple[str, ...] = ()

    def swapped(self) -> "Recording":
        """The same annotation with its parties in the other order."""
        assert self.segments
        return self._replace(
            segments=self.segments[::-1],
            speakers=self.speakers[::-1],
            labels=self.labels[::-1],
            repairs=(*self.repairs, SWAPPED),
        )


def read_recording(entry: Entry, reader: Reader) -> Recording | None:
    """None if a file cannot be read. Every file is tried, and `reader` gathers the problems."""
    audio, annotations = [], []
    for path in entry.audio:
        with reader.attempt(entry.origin):
            audio.append(open_audio(path))
    for path in entry.annotations:
        with reader.attempt(entry.origin):
            annotations.append(_tiers(entry, path, reader.annotation(path)))
    if len(audio) + len(annotations) == len(entry.audio + entry.annotations):
        several = any(len(reader.annotation(path)) > 1 for path in entry.annotations)
        with reader.attempt(entry.origin or f"recording {entry.name!r}" * several):
            return _assemble(entry, tuple(audio), annotations, reader.settings)
    return None


def _tiers(entry: Entry, path: Path, annotation: Annotation) -> list[Tier]:
    if not any(annotation) or (len(annotation) == 1 and not entry.recording):
        return next(iter(annotation.values()), [])
    for name in (entry.recording, entry.name, *(audio.stem for audio in entry.audio)):
        if name in annotation:
            return annotation[name]
    raise JttError(
        f"{path}: none of its recordings, such as {next(iter(annotation))!r}, is "
        f"{entry.recording or entry.name!r}. Name one in the manifest's recording column."
    )


def _assemble(
    entry: Entry, audio: tuple[Audio, ...], annotations: list[list[Tier]], settings: Reading
) -> Recording:
    repairs = [repair for file in audio for repair in file.repairs]
    # A diariser's folder holds the mono mix that it heard. In a manifest, mono audio is a mistake.
    mixed = bool(annotations) and not entry.origin and [file.channels for file in audio] == [1]
    if mixed:
        repairs.append(MIXED)
    elif audio and not (settings.ignore_audio and annotations):
        repairs += _check_channels(audio, bool(annotations))
    ends = [file.duration_us for file in audio] or [tier.end_us for tiers in annotations for tier in tiers]
    duration_us = max(ends, default=0)
    if not annotations:
        return Recording(entry, audio, duration_us, None, entry.speakers, repairs=tuple(repairs))

    (first, second), ordered = _parties(entry, annotations, settings)
    labels = (first.label, second.label) if first.label != second.label else ("", "")
    labels = (labels[0] or "a", labels[1] or "b")
    segments = []
    for path, tier, label in zip((entry.annotations * 2)[:2], (first, second), labels, strict=True):
        if tier.end_us > duration_us + OVERRUN_US:
            raise JttError(
                f"{path}, line {tier.end_line}: the annotation runs to {tier.end_us / MICROSECONDS:g} s, "
                f"far past the end of {audio[0].path.name} at {duration_us / MICROSECONDS:g} s."
            )
        tidied, changes = _tidy(tier.segments, duration_us)
        segments.append(tidied)
        repairs += [f"{label}: {change}" for change in changes]
    if len(annotations) == 1:
        others = [tier for tier in annotations[0] if tier is not first and tier is not second and tier.spoken]
        repairs += [f"left out {tier.label[:40]!r}, which is neither party" for tier in others[:LABELS_SHOWN]]
    speakers = entry.speakers
    if settings.labels_are_speakers:
        speakers = (speakers[0] or first.label or None, speakers[1] or second.label or None)
    pair = (segments[0], segments[1])
    return Recording(
        entry, () if mixed else audio, duration_us, pair, speakers, labels, ordered, tuple(repairs)
    )


def _check_channels(audio: tuple[Audio, ...], annotated: bool) -> list[str]:
    if [file.channels for file in audio] not in ([2], [1, 1]):
        found = ", and ".join(
            f"{file.path}: {'mono audio' if file.channels == 1 else f'{file.channels} channels'}"
            for file in audio
        )
        alone = " --ignore_audio reads the annotation alone." if annotated else ""
        raise JttError(
            f"{found}. Two parties need one stereo file, or a mono file each in a manifest's audio and "
            f"audio_b columns.{alone}"
        )
    if missing_us := abs(audio[0].duration_us - audio[-1].duration_us):
        shorter = min(audio, key=lambda file: file.duration_us)
        return [f"padded {shorter.path.name} with {missing_us / MICROSECONDS:g} s of silence"]
    return []


def _parties(entry: Entry, annotations: list[list[Tier]], settings: Reading) -> Parties:
    flagged = settings.speakers or (None, None)
    named = (entry.tiers[0] or flagged[0], entry.tiers[1] or flagged[1])
    wanted = (_composed(named[0] or entry.speakers[0]), _composed(named[1] or entry.speakers[1]))
    if len(annotations) == 1:
        path = entry.annotations[0]
        positional = path.suffix.lower() in POSITIONAL_SUFFIXES
        return both_parties(path, annotations[0], named if positional else wanted)
    first, second = (
        one_party(entry.annotations[party], annotations[party], wanted[party], bool(named[party]))
        for party in (0, 1)
    )
    if first is second:
        raise JttError(f"{entry.annotations[0]}: the same speech is given for both parties.")
    return Parties((first, second), ordered=True)


def _composed(label: str | None) -> str | None:
    return label and normalize("NFC", label)


def _tidy(segments: np.ndarray, duration_us: int) -> tuple[np.ndarray, list[str]]:
    """Sorted, disjoint segments within the recording, and what it took beyond sorting them."""
    changes = []
    lengths = segments[:, 1] - segments[:, 0]
    if empty := len(lengths) - np.count_nonzero(lengths):
        segments = segments.compress(lengths > 0, axis=0)
        changes.append(f"dropped {empty:,} {'segment' if empty == 1 else 'segments'} of no length or time")
    segments = merge(segments)
    if doubled_us := lengths.sum() - (merged_us := total_us(segments)):
        changes.append(f"merged segments that overlap by {doubled_us / MICROSECONDS:g} s")
    if not len(segments):
        changes.append(SILENT)
    elif segments[0, 0] < 0 or segments[-1, 1] > duration_us:
        segments = clip(segments, duration_us)
        changes.append(f"clipped {(merged_us - total_us(segments)) / MICROSECONDS:g} s outside the recording")
    return segments, changes
