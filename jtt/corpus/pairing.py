"""What the names of a folder's files say about which belong together."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

_KINDS = (
    r"audio|wavs?|flac|sph|mix|stereo|annotations?|labels?|segments|transcripts?|diari[sz]ation|rttms?"
    r"|textgrids?|eaf|vad_list|vad|timed-units|ms98-a-word|ms98-a-trans"
)
_KIND = re.compile(rf"(?:^|[ _.-])(?:{_KINDS})$", re.IGNORECASE)
_SIDE_OF_NAME = re.compile(
    r"(.+?)(?:[ _.-]+((?:ch|channel|spk|speaker)[ _-]?)?([^\W_]+)|(?<=\d)([a-z]))", re.I
)
_KNOWN = """
    a/b l/r left/right g/f giver/follower doctor/patient therapist/client agent/customer agent/caller
    agent/client agent/user operator/caller system/user interviewer/interviewee teacher/student host/guest
    in/out tx/rx ch0/ch1 ch1/ch2 ch00/ch01 ch01/ch02 cha/chb
"""
SIDES = [tuple(pair.split("/")) for pair in _KNOWN.split()]
"""Suffixes known to mean the two parties, party a first."""
_SIDE_WORDS = {side for pair in SIDES for side in pair}


def names_of(paths: Iterable[Path], folder: Path) -> dict[Path, str]:
    """A name for each file that its companions share, apart from a party's suffix.

    It is the stem without words for a kind of file: `x` for `audio/x.wav` and for `x_labels.txt`. Folders
    join the name where stems alone are ambiguous, as in `call1/agent.wav`.
    """
    parts, depth = {}, len(folder.parts)
    folders = defaultdict(set)
    for path in paths:
        *parents, stem = (_KIND.sub("", part.strip()) for part in (*path.parts[depth:-1], path.stem))
        parents = list(filter(None, parents))
        if parents and parents[-1].casefold() in _SIDE_WORDS:
            stem = f"{stem}_{parents.pop()}"
        # LDC's sw02001.sph goes with ISIP's sw2001A.
        stem = re.sub(r"^sw0(?=\d{4}$)", "sw", stem)
        parts[path] = parents, stem
        folders[stem.casefold(), path.suffix.lower()].add(tuple(parents))
    ambiguous = {stem for (stem, _), found in folders.items() if len(found) > 1} | _SIDE_WORDS | {""}

    def name(parents: list[str], stem: str) -> str:
        if stem.casefold() not in ambiguous:
            return stem
        return "_".join(filter(None, [*(parents or [folder.resolve().name]), stem]))

    return {path: name(*found) for path, found in parts.items()}


def split_side(name: str) -> tuple[str, str] | None:
    """A name's base and suffix: `sw2001A` ends in `a`, `visit_Doctor` in `doctor`, `x_spk1` in `ch1`."""
    if not (match := _SIDE_OF_NAME.fullmatch(name)):
        return None
    base, numbered, word, letter = match.groups()
    if numbered and len(word) > 2:
        return base, (numbered + word).casefold()
    if not numbered and word and (joined := re.fullmatch(r"(.*\d)([a-z])", name, re.IGNORECASE)):
        base, word = joined.groups()
    return base, ("ch" if numbered else "") + (word or letter).casefold()


def names_a_role(name: str) -> bool:
    """Whether a name ends in a word such as `doctor`, which unlike `a` cannot mean a first session."""
    split = split_side(name)
    return split is not None and split[1] in _SIDE_WORDS and len(split[1]) > 3 and split[1].isalpha()


def lookalike_sides(names: Iterable[str]) -> list[str]:
    """Two names that differ as two parties' do, if there are any."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if split := split_side(name):
            groups[split[0]][split[1]] = name
    return next((list(sides.values()) for sides in groups.values() if known_order(sides)), [])


def known_order(sides: Iterable[str]) -> tuple[str, ...] | None:
    """Two suffixes with party a's first, if they are a known pair."""
    found = set(sides)
    return next((pair for pair in SIDES if set(pair) == found), None)
