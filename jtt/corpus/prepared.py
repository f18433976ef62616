"""Prepared corpora: one `.npz` file of frames per conversation.

`activity` is the only array that a file needs, and every other (2, frames) array is a feature. jtt adds
`jtt_segments`, party a's then party b's, and `jtt_about`, a JSON object with the format's version.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from jtt.corpus.conversation import Conversation, Corpus
from jtt.corpus.framing import Framing
from jtt.corpus.names import file_stem, name_of_stem
from jtt.corpus.output import new_folder
from jtt.errors import JttError

VERSION = 1
SUFFIX = ".npz"
ABOUT, SEGMENTS = "jtt_about", "jtt_segments"


def save_corpus(corpus: Corpus, folder: str | Path) -> None:
    """Write a corpus to a new or empty folder, which `load_corpus` reads back."""
    with new_folder(Path(folder)) as partial:
        for position, conversation in enumerate(corpus):
            if taken := {"activity", ABOUT, SEGMENTS, "file", "allow_pickle"} & set(conversation.features):
                raise JttError(f"A feature cannot be saved under the name {taken.pop()!r}. Rename it.")
            segments = conversation.speech(corpus.framing)
            about = {
                "version": VERSION,
                "position": position,
                "framing": asdict(corpus.framing),
                "segments_a": len(segments[0]),
                **{key: getattr(corpus, key) for key in ("simulated", "detected", "notes")},
                **{k: getattr(conversation, k) for k in ("speakers", "split", "group", "labels", "repairs")},
            }
            arrays: dict[str, Any] = {ABOUT: np.bytes_(json.dumps(about)), SEGMENTS: np.concatenate(segments)}
            path = partial / (file_stem(conversation.name) + SUFFIX)
            np.savez(path, activity=conversation.activity, **(arrays | dict(conversation.features)))


def read_prepared(path: Path, framing: Framing | None) -> Corpus:
    with np.load(path) as file:
        arrays = dict(file)
    about = json.loads(arrays.pop(ABOUT).item()) if ABOUT in arrays else {}
    stored = Framing(**about["framing"]) if about else framing or Framing()
    segments = np.split(arrays.pop(SEGMENTS), [about["segments_a"]]) if about else None
    conversation = Conversation(
        name_of_stem(path.stem),
        arrays.pop("activity"),
        arrays,
        tuple(about.get("speakers", (None, None))),
        about.get("split"),
        about.get("group"),
        (segments[0], segments[1]) if segments else None,
    )
    corpus = Corpus([conversation], stored, about.get("simulated", False), about.get("detected", False))
    return corpus.realigned((framing or stored).alignment)
