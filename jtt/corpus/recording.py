"""From the files of one conversation to its two parties' segments."""

from typing import NamedTuple

from jtt.corpus.audio import Audio, open_audio
from jtt.corpus.conversation import Segments
from jtt.corpus.formats import read_annotation
from jtt.corpus.manifest import Entry
from jtt.corpus.segments import clip, merge
from jtt.errors import JttError


class Recording(NamedTuple):
    segments: Segments
    duration_us: int
    audio: tuple[Audio, ...]


def read_recording(entry: Entry) -> Recording:
    audio = tuple(map(open_audio, entry.audio))
    if audio and sum(file.channels for file in audio) != 2:
        raise JttError(f"{audio[0].path}: two parties need two channels; mono audio cannot tell them apart.")
    tiers = [tier for path in entry.annotations for found in read_annotation(path).values() for tier in found]
    if len(entry.annotations) == 1:
        by_label = {tier.label: tier for tier in tiers}
        tiers = [by_label[t or s or ""] for t, s in zip(entry.tiers, entry.speakers, strict=True)]
    duration_us = max(file.duration_us for file in audio) if audio else max(tier.end_us for tier in tiers)
    first, second = (merge(clip(tier.segments, duration_us)) for tier in tiers)
    return Recording((first, second), duration_us, audio)
