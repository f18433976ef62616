"""Conversations as frames, and a corpus of them."""

import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jtt.corpus.framing import Framing
from jtt.corpus.limits import MAX_NAME_BYTES
from jtt.corpus.names import file_stem
from jtt.errors import JttError, check_choice

SETS = ("train", "dev", "test")
Segments = tuple[np.ndarray, np.ndarray]
Speakers = tuple[str | None, str | None]
_UNSTATED = Framing()


class Origin(NamedTuple):
    """What a conversation takes along when it leaves its corpus for a list."""

    framing: Framing
    simulated: bool
    detected: bool


@dataclass(frozen=True, eq=False)
class Conversation:
    """Two parties' speech activity and frame features. Party a comes first everywhere.

    Arrays and nested lists of any numeric type are checked and converted.

    Attributes:
        name: Unique in its corpus.
        activity: (2, frames) bool.
        features: (2, frames) float32 arrays by name: `energy` where there is audio, and any of the user's.
        speakers: Each party as a person across the corpus, or None where that is unknown.
        split: `train`, `dev`, `test` or None.
        group: The partner group of Campbell and Scherer's protocol, or None.
        segments: Each party's sorted, disjoint (n, 2) speech segments in microseconds. Where they are not
            given, a `Corpus` fills in the runs of `activity`.
        labels: What the annotation calls each party. Another conversation may use them for other people.
        repairs: What reading dropped, merged, clipped or swapped.
        origin: Set by the `Corpus` that holds it.
    """

    name: str
    activity: np.ndarray
    features: Mapping[str, np.ndarray] = field(default_factory=dict)
    speakers: Speakers = (None, None)
    split: str | None = None
    group: str | None = None
    segments: Segments | None = None
    labels: tuple[str, str] = ("a", "b")
    repairs: tuple[str, ...] = ()
    origin: Origin | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            _check_name(self.name)
            if self.split is not None:
                check_choice("split", self.split, SETS)
            activity = _as_activity(self.activity)
            features = {key: _as_feature(key, value, activity.shape) for key, value in self.features.items()}
            speakers = _as_speakers(self.speakers)
        except JttError as error:
            raise JttError(f"Conversation {self.name!r}: {error}") from None
        vars(self).update(activity=activity, features=features, speakers=speakers)

    @property
    def frames(self) -> int:
        return self.activity.shape[1]

    @property
    def parties(self) -> tuple[str, str]:
        """What to call each party: the speaker where that is known, or else the label."""
        return self.speakers[0] or self.labels[0], self.speakers[1] or self.labels[1]

    def speech(self, framing: Framing) -> Segments:
        """Each party's segments: those given, or else the runs of `activity`."""
        return self.segments or (framing.segments(self.activity[0]), framing.segments(self.activity[1]))


@dataclass(frozen=True, eq=False)
class Corpus:
    """Conversations that share a framing.

    Attributes:
        framing: By default that of the corpus that the conversations come from, or else `Framing()`.
        simulated: The conversations come from jtt's simulator.
        detected: Some speech activity comes from jtt's detector, not from an annotation.
        notes: Sentences that belong beside any result, such as that speakers recur across sets.
    """

    conversations: Sequence[Conversation]
    framing: Framing = _UNSTATED
    simulated: bool = False
    detected: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        given = tuple(self.conversations)
        if strays := [type(item).__name__ for item in given if not isinstance(item, Conversation)]:
            raise JttError(
                f"A corpus holds conversations, not {strays[0]}: use Conversation(name, activity)."
            )
        # Names become file names, and many file systems ignore case.
        counts = Counter(c.name.casefold() for c in given)
        if repeated := sorted({c.name for c in given if counts[c.name.casefold()] > 1}):
            raise JttError(
                f"Conversation names must differ by more than case. Repeated: {', '.join(repeated)}."
            )
        origins = {c.origin for c in given if c.origin}
        framings = {origin.framing for origin in origins} | (
            {self.framing} if self.framing is not _UNSTATED else set()
        )
        if len(framings) > 1:
            raise JttError(
                f"One framing is needed, and these meet: {' and '.join(sorted(map(str, framings)))}."
            )
        origin = Origin(
            framings.pop() if framings else Framing(),
            self.simulated or any(origin.simulated for origin in origins),
            self.detected or any(origin.detected for origin in origins),
        )
        complete = tuple(_adopted(conversation, origin) for conversation in given)
        vars(self).update(origin._asdict(), conversations=complete, notes=tuple(dict.fromkeys(self.notes)))

    def __iter__(self) -> Iterator[Conversation]:
        return iter(self.conversations)

    def __len__(self) -> int:
        return len(self.conversations)

    def subset(self, split: str) -> "Corpus":
        """The conversations of one set."""
        check_choice("split", split, SETS)
        return replace(self, conversations=tuple(c for c in self if c.split == split))

    def realigned(self, alignment: str) -> "Corpus":
        """The same corpus with its frames labelled under another alignment. Features do not change."""
        framing = replace(self.framing, alignment=alignment)
        if framing == self.framing:
            return self
        relabelled = [
            replace(c, activity=activity_of(c.speech(framing), c.frames, framing), origin=None) for c in self
        ]
        return replace(self, conversations=relabelled, framing=framing)


def activity_of(segments: Segments, frames: int, framing: Framing) -> np.ndarray:
    """(2, frames) speech activity of both parties' segments."""
    return np.array([framing.activity(party, frames) for party in segments])


def _adopted(conversation: Conversation, origin: Origin) -> Conversation:
    if conversation.origin == origin and conversation.segments:
        return conversation
    # `replace` would check every array again.
    adopted = copy.copy(conversation)
    vars(adopted).update(origin=origin, segments=conversation.speech(origin.framing))
    return adopted


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip():
        raise JttError("the name must be text, and not empty.")
    if len(file_stem(name).encode(errors="replace")) > MAX_NAME_BYTES:
        raise JttError(f"the name is longer than the limit of {MAX_NAME_BYTES} bytes.")


def as_numbers(what: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise JttError(f"the rows of {what} differ in length.") from None
    if array.dtype.kind not in "biuf":
        raise JttError(f"{what} must hold real numbers, not {array.dtype}.")
    return array


def _as_pair(what: str, values: ArrayLike) -> np.ndarray:
    array = as_numbers(what, values)
    if array.ndim != 2 or len(array) != 2:
        hint = " Transpose it." if array.shape[1:] == (2,) else ""
        raise JttError(f"{what} must have the shape (2, frames), not {array.shape}.{hint}")
    return array


def _as_activity(values: ArrayLike) -> np.ndarray:
    array = _as_pair("activity", values)
    if array.dtype != bool and (others := array[(array != 0) & (array != 1)]).size:
        raise JttError(f"activity must hold only 0 and 1, not {others[0]}.")
    return array.astype(bool, copy=False)


def _as_feature(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    array = _as_pair(f"feature {name!r}", values)
    if array.shape != shape:
        raise JttError(f"feature {name!r} has {array.shape[1]} frames, but activity has {shape[1]}.")
    with np.errstate(over="ignore"):
        single = array.astype(np.float32, copy=False)
    if not np.isfinite(single).all():
        party, frame = np.argwhere(~np.isfinite(single))[0]
        raise JttError(
            f"feature {name!r} is {array[party, frame]} at frame {frame} of party {'ab'[party]}. "
            "Give every frame a finite float32 value, such as 0 where pitch is undefined."
        )
    return single


def _as_speakers(speakers: Speakers) -> Speakers:
    if isinstance(speakers, str) or len(speakers) != 2:
        raise JttError(f"speakers must be a pair, not {speakers!r}.")
    first, second = (None if speaker is None else str(speaker) or None for speaker in speakers)
    return first, second
