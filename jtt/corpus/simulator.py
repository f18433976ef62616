"""Simulated conversations: two coupled speakers, rendered to audio.

The speaker who holds the floor talks in spurts with pauses between them, while the listener may
backchannel. After a spurt the floor may pass, across a gap or with an overlap. Loudness trails off towards
the end of each spurt, and further before the floor passes. The sound is modulated noise, not speech.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from jtt.corpus.conversation import Conversation, Corpus, activity_of
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.corpus.manifest import Entry, write_manifest
from jtt.corpus.output import new_folder
from jtt.corpus.segments import clip, merge
from jtt.corpus.splits import ensure_split
from jtt.errors import JttError

RATE = 8000
TICK_US = 10_000
TICK_SAMPLES = RATE * TICK_US // MICROSECONDS
BLOCK_TICKS = 512
MAX_CONVERSATIONS, MAX_SECONDS = 10_000, 36_000
FLOOR_CHANGE, BACKCHANNEL = 0.4, 0.3
TRAIL_SECONDS = 0.6
SPEECH_DB, NOISE_DB = -26, -66


class Spurt(NamedTuple):
    """One party's speech between two times in seconds, which ends `trail_db` below its level."""

    party: int
    start: float
    end: float
    trail_db: float


def simulate(
    conversations: int, seconds: float, seed: int, informative_loudness: bool, framing: Framing
) -> Iterator[tuple[Conversation, np.ndarray]]:
    """Each conversation, without features or a split, and its (samples, 2) int16 audio at `RATE`."""
    if not (1 <= conversations <= MAX_CONVERSATIONS and 1 <= seconds <= MAX_SECONDS and seed >= 0):
        raise JttError(
            f"A simulation takes 1 to {MAX_CONVERSATIONS:,} conversations of 1 to {MAX_SECONDS:,} seconds "
            f"and a seed of 0 or more, not {conversations} of {seconds:g} seconds and the seed {seed}."
        )
    ticks = round(seconds * MICROSECONDS) // TICK_US
    # Where within a frame a spurt ends would show in that frame's energy, and so foretell the next frame.
    grid_us = TICK_US if informative_loudness else framing.step_us
    for index in range(conversations):
        rng = np.random.default_rng([seed, index])
        spurts = list(_spurts(seconds, rng))
        spans = np.array([(spurt.start, spurt.end) for spurt in spurts])
        times = grid_us * np.rint(spans * MICROSECONDS / grid_us).astype(int)
        parties = np.array([spurt.party for spurt in spurts])
        first, second = (merge(clip(times[parties == party], ticks * TICK_US)) for party in (0, 1))
        trails = [spurt.trail_db * informative_loudness for spurt in spurts]
        name = f"sim{seed}-{index:04d}"
        activity = activity_of((first, second), framing.frames_in(ticks * TICK_US), framing)
        samples = _render(_levels(parties, times // TICK_US, trails, ticks, rng), rng)
        speakers = (f"{name}-a", f"{name}-b")
        yield Conversation(name, activity, speakers=speakers, segments=(first, second)), samples


def as_corpus(conversations: list[Conversation], framing: Framing, seed: int) -> Corpus:
    """Simulated conversations marked as such, and split if there are enough of them."""
    corpus = Corpus(conversations, framing, simulated=True)
    return ensure_split(corpus, seed) if len(corpus) >= 3 else corpus


def write_simulation(
    folder: str | Path,
    conversations: int = 40,
    seconds: float = 120,
    seed: int = 0,
    informative_loudness: bool = True,
) -> Path:
    """Write the corpus of `simulate_corpus` as WAV and RTTM files, and return the path of its manifest."""
    with new_folder(Path(folder)) as partial:
        written, entries = [], {}
        for conversation, samples in simulate(conversations, seconds, seed, informative_loudness, Framing()):
            name = conversation.name
            rttm, wav = partial / f"{name}.rttm", partial / f"{name}.wav"
            soundfile.write(wav, samples, RATE)
            rttm.write_text("".join(_rttm_lines(conversation)))
            written.append(conversation)
            entries[name] = Entry(name, (rttm,), (wav,), conversation.speakers, simulated=True)
        corpus = as_corpus(written, Framing(), seed)
        write_manifest(partial / "manifest.csv", (replace(entries[c.name], split=c.split) for c in corpus))
    return Path(folder) / "manifest.csv"


def _spurts(seconds: float, rng: np.random.Generator) -> Iterator[Spurt]:
    holder, start = int(rng.integers(2)), rng.uniform(0.1, 0.8)
    while start < seconds:
        end = start + 0.3 + rng.gamma(2, 0.6)
        if rng.random() < FLOOR_CHANGE:
            yield Spurt(holder, start, end, trail_db=rng.normal(14, 3))
            holder, start = 1 - holder, max(start + 0.2, end + rng.normal(0.2, 0.35))
            continue
        yield Spurt(holder, start, end, trail_db=rng.normal(6, 3))
        if rng.random() < BACKCHANNEL:
            onset = end + rng.normal(0, 0.2)
            yield Spurt(1 - holder, onset, onset + rng.uniform(0.2, 0.5), trail_db=rng.normal(12, 3))
        start = end + 0.15 + rng.gamma(2, 0.2)


def _levels(
    parties: np.ndarray, spans: np.ndarray, trails_db: list[float], ticks: int, rng: np.random.Generator
) -> np.ndarray:
    """(2, ticks) decibels below full scale, of spurts that cover (n, 2) spans of ticks."""
    trail_ticks = TRAIL_SECONDS * MICROSECONDS / TICK_US
    syllables = 3 * rng.standard_normal((2, ticks // 5 + 1)).repeat(5, axis=1)
    levels = np.full((2, ticks), float(NOISE_DB))
    for party, (start, end), trail_db in zip(parties, spans, trails_db, strict=True):
        within = np.arange(max(start, 0), min(end, ticks))
        trail = trail_db * np.maximum(0, 1 - (end - within) / trail_ticks)
        levels[party, within] = SPEECH_DB + syllables[party, within] - trail
    return levels + rng.uniform(-12, 3, (2, 1))


def _render(levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each tick is one of a few bursts of noise at that tick's level, which is quicker than fresh noise."""
    bursts = rng.uniform(-(3**0.5), 3**0.5, (256, TICK_SAMPLES)).astype(np.float32)
    amplitudes = (2**15 * 10 ** (np.minimum(levels, -6) / 20)).astype(np.float32)
    samples = np.empty((levels.shape[1], TICK_SAMPLES, 2), np.int16)
    for channel, amplitude in enumerate(amplitudes):
        chosen = rng.integers(len(bursts), size=len(amplitude))
        for first in range(0, len(chosen), BLOCK_TICKS):
            block = slice(first, first + BLOCK_TICKS)
            samples[block, :, channel] = bursts[chosen[block]] * amplitude[block, None]
    return samples.reshape(-1, 2)


def _rttm_lines(conversation: Conversation) -> Iterator[str]:
    for speaker, segments in zip(conversation.speakers, conversation.speech(Framing()), strict=True):
        # A line of no length still names a party who never speaks.
        for start, end in (segments / MICROSECONDS).tolist() or [(0, 0)]:
            times = f"{start:.2f} {end - start:.2f}"
            yield f"SPEAKER {conversation.name} 1 {times} <NA> <NA> {speaker} <NA> <NA>\n"
