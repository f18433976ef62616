"""Which of an annotation's tiers are the two parties."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jtt.corpus.annotation import Tier
from jtt.corpus.conversation import Speakers
from jtt.corpus.formats import POSITIONAL_SUFFIXES, TABLE_SUFFIXES, TIERED_SUFFIXES
from jtt.corpus.names import spelling_key
from jtt.corpus.segments import merge, overlap_us, total_us
from jtt.errors import JttError

LABELS_SHOWN = 12
SAME_SPEECH = 0.9
_LEVEL = re.compile(
    r"(word|phone|phoneme|syllable|phrase|utterance|sentence|ipu|ort|kan|mau)s?\b", re.IGNORECASE
)
_HOW_TO_NAME = "Name the two parties with --speakers=A,B, or in a manifest's tier_a and tier_b columns."


class Parties(NamedTuple):
    """Two tiers, and whether the user or the format said which comes first."""

    tiers: tuple[Tier, Tier]
    ordered: bool


def both_parties(path: Path, tiers: list[Tier], wanted: Speakers) -> Parties:
    """The parties of a file that holds both, by the `wanted` labels where there are any."""
    spoken = _spoken(tiers)
    if wanted[0] or wanted[1]:
        return Parties(_named(path, tiers, wanted), ordered=True)
    suffix = path.suffix.lower()
    if suffix in POSITIONAL_SUFFIXES and len(tiers) == 2:
        return Parties((tiers[0], tiers[1]), ordered=True)
    if len(spoken) < 2:
        raise JttError(
            f"{path}: {_found(tiers)}, but a conversation needs two parties. Give the other's file in a "
            "manifest's annotation_b column, or name both with --speakers=A,B if one never speaks."
        )
    if len(spoken) > 2:
        raise JttError(f"{path}: {_found(tiers)}. {_HOW_TO_NAME}")
    if suffix in TIERED_SUFFIXES and _same_speaker(*spoken):
        raise JttError(f"{path}: {_found(tiers)}, which seem to describe one speaker. {_HOW_TO_NAME}")
    # The order of a file's lines is an accident, unlike the order of its tiers.
    first, second = spoken if suffix in TIERED_SUFFIXES else sorted(spoken, key=lambda tier: tier.label)
    return Parties((first, second), ordered=False)


def one_party(path: Path, tiers: list[Tier], wanted: str | None, required: bool) -> Tier:
    """The party of a file that holds one. A `wanted` label that is not `required` may be absent."""
    if named := [tier for tier in tiers if tier.label == wanted]:
        return named[0]
    if len(tiers) == 1 and not tiers[0].label:
        return tiers[0]
    spoken = _spoken(tiers)
    if required and any(tier.label for tier in spoken):
        raise JttError(f"{path}: no tier {wanted!r}; {_found(tiers)}.")
    if not spoken:
        return _silent(wanted or "")
    if len(spoken) == 1 or (
        path.suffix.lower() in TIERED_SUFFIXES and all(_same_speaker(spoken[0], tier) for tier in spoken[1:])
    ):
        return spoken[0]
    segments = np.concatenate([tier.segments for tier in spoken])
    if path.suffix.lower() in TABLE_SUFFIXES and len(spoken) > min(LABELS_SHOWN, len(segments) / 2):
        # Labels that are many, or hardly repeat, are what was said and not who said it.
        return max(tiers, key=lambda tier: tier.end_us)._replace(label="", segments=segments)
    raise JttError(f"{path}: this file is for one party, but {_found(tiers)}. {_HOW_TO_NAME}")


def holds_both(path: Path, tiers: list[Tier], wanted: tuple[str, ...]) -> bool:
    """Whether a file is a whole conversation, as opposed to one party's side."""
    if wanted:
        return set(wanted) <= {tier.label for tier in tiers}
    if len(tiers) < 2:
        return False
    try:
        both_parties(path, tiers, (None, None))
    except JttError:
        return False
    return True


def _named(path: Path, tiers: list[Tier], wanted: Speakers) -> tuple[Tier, Tier]:
    if wanted[0] == wanted[1]:
        raise JttError(f"{path}: both parties are named {wanted[0]!r}. {_HOW_TO_NAME}")
    by_label: dict[str | None, Tier] = {tier.label: tier for tier in tiers}
    others = [tier for tier in _spoken(tiers) if tier.label not in wanted]
    keys = {spelling_key(label) for label in wanted if label}
    if path.suffix.lower() not in TIERED_SUFFIXES and any(spelling_key(t.label) in keys for t in others):
        raise JttError(f"{path}: {_found(tiers)}. Spell each party one way, here and where you name it.")
    missing = [label for label in wanted if label not in by_label]
    if missing == [None] and len(others) == 1:
        by_label[None] = others[0]
    elif len(missing) == 1 and missing[0] and not others:
        # A list of segments has no line for a party who never speaks.
        by_label[missing[0]] = _silent(missing[0])
    elif missing:
        absent = " or ".join(repr(label) for label in missing if label) or "second party"
        raise JttError(f"{path}: no {absent}; {_found(tiers)}. {_HOW_TO_NAME}")
    return by_label[wanted[0]], by_label[wanted[1]]


def _spoken(tiers: list[Tier]) -> list[Tier]:
    return [tier for tier in tiers if tier.spoken]


def _silent(label: str) -> Tier:
    return Tier(label, np.empty((0, 2), np.int64), 0, 0)


def _same_speaker(first: Tier, second: Tier) -> bool:
    """Whether two tiers are levels such as words and phones, by their names or by covering the same time."""
    (rest, levels), (other_rest, other_levels) = (_LEVEL.subn("", tier.label) for tier in (first, second))
    if levels and other_levels and rest == other_rest:
        return True
    one, other = merge(first.segments), merge(second.segments)
    return overlap_us(one, other) > SAME_SPEECH * max(total_us(one), total_us(other))


def _found(tiers: list[Tier]) -> str:
    labels = [repr(tier.label[:40]) if tier.label else "(no label)" for tier in _spoken(tiers)]
    more = f" and {len(labels) - LABELS_SHOWN:,} more" if len(labels) > LABELS_SHOWN else ""
    return f"found speech of {', '.join(labels[:LABELS_SHOWN])}{more}" if labels else "found no speech"
