"""From a path to a corpus of frames."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from jtt.corpus.conversation import Conversation, Corpus, activity_of
from jtt.corpus.framing import Framing
from jtt.corpus.manifest import Entry, read_manifest
from jtt.corpus.prepared import read_prepared
from jtt.corpus.recording import Recording, read_recording
from jtt.corpus.splits import with_sharing_note


def load_corpus(path: str | Path, *, framing: Framing | None = None, audio: bool = True) -> Corpus:
    """Read a manifest or a prepared folder."""
    path = Path(path)
    if path.is_dir() and (files := sorted(path.glob("*.npz"))):
        parts = [read_prepared(file, framing) for file in files]
        return with_sharing_note(replace(parts[0], conversations=[c for part in parts for c in part]))
    entries = read_manifest(path / "manifest.csv" if path.is_dir() else path)
    chosen = framing or Framing()
    recordings = [read_recording(entry) for entry in entries]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        conversations = list(pool.map(lambda e, r: _frame(e, r, chosen, audio), entries, recordings))
    return with_sharing_note(Corpus(conversations, chosen, any(entry.simulated for entry in entries)))


def _frame(entry: Entry, recording: Recording, framing: Framing, audio: bool) -> Conversation:
    frames = framing.frames_in(recording.duration_us)
    features = {}
    if audio and recording.audio:
        from jtt.features.energy import SILENT_ENERGY, EnergyMeter

        rows = []
        for file in recording.audio:
            meter = EnergyMeter(file.rate, framing)
            state, pieces = meter.init(file.channels), []
            for block in file.blocks(2**20):
                state, energy = meter.step(state, block)
                pieces.append(energy)
            energy = np.concatenate(pieces, axis=1)
            rows.append(
                np.pad(energy, [(0, 0), (0, frames - energy.shape[1])], constant_values=SILENT_ENERGY)
            )
        features["energy"] = np.concatenate(rows)
    activity = activity_of(recording.segments, frames, framing)
    return Conversation(
        entry.name, activity, features, entry.speakers, entry.split, entry.group, recording.segments
    )
