"""Prepared corpora: one `.npz` file of frames per conversation.

`activity` is the only array that a file needs, and every other (2, frames) array is a feature. jtt adds
`jtt_segments`, party a's and then party b's, and `jtt_about`, a JSON object with the format's version.
"""

import io
import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.format import read_array

from jtt.corpus.conversation import Conversation, Corpus, Segments, activity_of
from jtt.corpus.framing import Framing
from jtt.corpus.limits import MAX_PREPARED_BYTES
from jtt.corpus.manifest import Entry
from jtt.corpus.names import file_stem
from jtt.corpus.output import new_folder
from jtt.corpus.text import read_bytes
from jtt.errors import JttError

VERSION = 1
SUFFIX = ".npz"
ABOUT, SEGMENTS = "jtt_about", "jtt_segments"
OF_CORPUS = ("simulated", "detected", "notes")
OF_CONVERSATION = ("speakers", "split", "group", "labels", "repairs")


class Prepared(NamedTuple):
    """One file as a corpus of its own, and its place in the corpus that was saved."""

    corpus: Corpus
    position: float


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
                **{key: getattr(corpus, key) for key in OF_CORPUS},
                **{key: getattr(conversation, key) for key in OF_CONVERSATION},
            }
            arrays: dict[str, Any] = {
                "activity": conversation.activity,
                **conversation.features,
                SEGMENTS: np.concatenate(segments),
                ABOUT: np.bytes_(json.dumps(about)),
            }
            np.savez(partial / (file_stem(conversation.name) + SUFFIX), **arrays)


def is_prepared(entry: Entry) -> bool:
    return len(entry.annotations) == 1 and entry.annotations[0].suffix.lower() == SUFFIX


def read_prepared(entry: Entry, framing: Framing | None) -> Prepared:
    """Read an entry's file under `framing`, or else as it was saved. The entry's own columns come first."""
    path = entry.annotations[0]
    data = read_bytes(path, MAX_PREPARED_BYTES)
    try:
        if entry.audio:
            raise JttError("a prepared conversation takes no audio.")
        return _prepared(entry, _arrays(data), framing)
    except JttError as error:
        raise JttError(f"{path}: {error}") from None
    # A damaged archive fails in zipfile, a decompressor, NumPy or json, each with exceptions of its own.
    except Exception as error:
        raise JttError(f"{path}: not a readable .npz file of numbers ({error}).") from None


def _arrays(data: bytes) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.filelist) > MAX_PREPARED_BYTES:
            raise JttError(f"its arrays are past the limit of {MAX_PREPARED_BYTES >> 30} GiB.")
        names = archive.namelist()
        return {name.removesuffix(".npy"): read_array(io.BytesIO(archive.read(name))) for name in names}


def _prepared(entry: Entry, arrays: dict[str, np.ndarray], framing: Framing | None) -> Prepared:
    if "activity" not in arrays:
        raise JttError(f"it has no `activity` array, only: {', '.join(arrays)}.")
    about = dict(json.loads(arrays.pop(ABOUT).item())) if ABOUT in arrays else {}
    if about and about["version"] != VERSION:
        raise JttError(f"it has version {about['version']} of the format, and this jtt reads {VERSION}.")
    stored = Framing(**about["framing"]) if about else framing or Framing()
    if framing and replace(framing, alignment=stored.alignment) != stored:
        raise JttError(
            f"it was prepared with --frame_ms={stored.frame_ms:g} --window_ms={stored.window_ms:g}. "
            "Use those, or prepare the corpus again."
        )
    activity, both = arrays.pop("activity"), arrays.pop(SEGMENTS, None)
    if not activity.size:
        raise JttError("its `activity` has no frames.")
    segments = _segments(both, about["segments_a"], activity, stored) if about and both is not None else None
    speakers = about.get("speakers", (None, None))
    first, second = about.get("labels", "ab")
    conversation = Conversation(
        entry.name,
        activity,
        # Arrays of another form, such as a sample rate or a list of names, are the user's own business.
        {name: array for name, array in arrays.items() if array.ndim == 2 and 2 in array.shape},
        (entry.speakers[0] or speakers[0], entry.speakers[1] or speakers[1]),
        entry.split or about.get("split"),
        entry.group or about.get("group"),
        segments,
        (first, second),
        tuple(about.get("repairs", ())),
    )
    corpus = Corpus([conversation], stored, **{key: about[key] for key in OF_CORPUS if key in about})
    return Prepared(corpus.realigned((framing or stored).alignment), float(about.get("position", np.inf)))


def _segments(both: np.ndarray, count: int, activity: np.ndarray, framing: Framing) -> Segments | None:
    """The stored segments, unless someone has since changed the activity."""
    segments = both[:count], both[count:]
    return segments if np.array_equal(activity_of(segments, activity.shape[-1], framing), activity) else None
