"""Train, dev and test sets that share no speaker, where the corpus allows it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jtt.corpus.conversation import SETS, Corpus
from jtt.corpus.names import spelling_key
from jtt.corpus.partition import DROPPED, anneal, components, deal
from jtt.errors import JttError, check_choice

PROPORTIONS = (64, 19, 17)
UNITS = ("speaker", "conversation")
TOLERANCE = 0.02
DEV_SHARE_OF_FOLD = 0.2
_SHARING = "Speakers recur across sets"


class NoDisjointSplit(JttError):
    """The speakers are too entangled for sets of the asked sizes."""


def ensure_split(corpus: Corpus, seed: int = 0) -> Corpus:
    """The corpus with its own split or else a seeded one, and with `notes` on what limits that split."""
    missing = [c.name for c in corpus if c.split is None]
    if not missing:
        return with_sharing_note(corpus)
    if len(missing) < len(corpus):
        raise JttError(
            f"{len(missing)} of {len(corpus)} conversations have no split, such as {missing[0]!r}. "
            "Fill in the split column for all of them, or for none."
        )
    try:
        return split_corpus(corpus, seed)
    except NoDisjointSplit:
        note = "No speaker-disjoint split was found, so the corpus was split by conversation."
        return split_corpus(replace(corpus, notes=(*corpus.notes, note)), seed, by="conversation")


def split_corpus(
    corpus: Corpus, seed: int = 0, *, proportions: Sequence[float] = PROPORTIONS, by: str = "speaker"
) -> Corpus:
    """A new split, in place of any that the corpus has.

    Args:
        proportions: Of train, dev and test, in conversations.
        by: `speaker` keeps each person in one set, and drops as few conversations as it can to do so.
            `conversation` keeps them all, and lets speakers recur.
    """
    check_choice("unit to split by", by, UNITS)
    shares = np.array(proportions, float)
    if shares.shape != (3,) or not (np.isfinite(shares) & (shares > 0)).all():
        raise JttError(f"The proportions must be three positive numbers, not {list(proportions)}.")
    if len(corpus) < len(SETS):
        raise JttError(
            f"Train, dev and test sets need at least 3 conversations; the corpus has {len(corpus)}."
        )
    shares /= shares.sum()
    rng = _generator(seed)
    order, pairs = _speaker_pairs(corpus)
    sets = _by_speaker(pairs, shares, rng) if by == "speaker" else deal(np.arange(len(pairs)), shares, rng)
    notes = _unknown_speakers(corpus)
    if dropped := (sets == DROPPED).sum():
        notes.append(
            f"{dropped:,} of {len(corpus):,} conversations were dropped to keep speakers in one set."
        )
    return _assigned(corpus, sets[order], notes)


def folds(corpus: Corpus, k: int, seed: int = 0) -> list[Corpus]:
    """K splits, each with its own dev set, that between them test every conversation once."""
    if not 2 <= k <= len(corpus) or len(corpus) - -(-len(corpus) // k) < 2:
        raise JttError(
            f"Cannot make {k} folds of {len(corpus)} conversations: there must be at least 2 folds, "
            "each with a conversation to test and two others for train and dev."
        )
    rng = _generator(seed)
    order, pairs = _speaker_pairs(corpus)
    groups = components(pairs)
    tested = _deal_evenly(groups, np.full(k, 1 / k), rng)
    if len(corpus) - np.bincount(tested).max() < 2:
        tested = deal(np.arange(len(corpus)), np.full(k, 1 / k), rng)
    result = []
    for fold in range(k):
        sets, rest = np.full(len(corpus), SETS.index("test")), tested != fold
        shares = np.array([1 - DEV_SHARE_OF_FOLD, DEV_SHARE_OF_FOLD])
        sets[rest] = _deal_evenly(components(pairs[rest]), shares, rng)
        result.append(_assigned(corpus, sets[order], _unknown_speakers(corpus)))
    return result


def with_sharing_note(corpus: Corpus) -> Corpus:
    """The corpus with a note if, and only if, a speaker is in more than one of its sets."""
    sets = defaultdict(set)
    spelt: dict[str, str] = {}
    for conversation in corpus:
        for speaker in conversation.speakers:
            if speaker and conversation.split:
                sets[spelt.setdefault(spelling_key(speaker), speaker)].add(conversation.split)
    notes = [note for note in corpus.notes if not note.startswith(_SHARING)]
    if shared := sorted(speaker for speaker in sets if len(sets[speaker]) > 1):
        notes.append(
            f"{_SHARING} ({len(shared)} of {len(sets)} are shared, such as {shared[0]}), "
            "so scores may be better than for new speakers."
        )
    return replace(corpus, notes=tuple(notes))


def _generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise JttError(f"The seed must not be negative, and is {seed}.")
    return np.random.default_rng(seed)


def _speaker_pairs(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Each conversation's row, and (n, 2) speaker indices by name, whatever the order of the corpus."""
    index: dict[str | tuple[str], int] = {}
    pairs = []
    for conversation in sorted(corpus, key=lambda c: c.name):
        known: list[str | tuple[str]] = [spelling_key(name) for name in conversation.speakers if name]
        first, second = ((known or [(conversation.name,)]) * 2)[:2]
        pairs.append([index.setdefault(speaker, len(index)) for speaker in (first, second)])
    rows = {name: row for row, name in enumerate(sorted(c.name for c in corpus))}
    return np.array([rows[c.name] for c in corpus]), np.array(pairs)


def _by_speaker(pairs: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    sets = deal(components(pairs), shares, rng)
    if not _fits(sets, shares, TOLERANCE):
        sets = anneal(pairs, shares.tolist(), rng)
    if not _fits(sets, shares, TOLERANCE):
        raise NoDisjointSplit(
            "No speaker-disjoint split with these proportions was found, as happens when one agent is in "
            "every call. --split_by=conversation lets speakers recur across sets."
        )
    return sets


def _fits(sets: np.ndarray, shares: np.ndarray, tolerance: float) -> bool:
    """Whether no set is empty, and each is within the tolerance or one conversation of its share."""
    counts = np.bincount(sets[sets != DROPPED], minlength=len(shares))
    allowed = max(tolerance * counts.sum(), 1 if counts.sum() > 5 else 2)
    return bool(counts.all() and (np.abs(counts - shares * counts.sum()) <= allowed).all())


def _deal_evenly(groups: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole groups if that leaves no set far from its share, and otherwise single conversations."""
    sets = deal(groups, shares, rng)
    return sets if _fits(sets, shares, shares.min() / 2) else deal(np.arange(len(groups)), shares, rng)


def _unknown_speakers(corpus: Corpus) -> list[str]:
    if unknown := sum(None in c.speakers for c in corpus):
        return [
            f"Speakers are unknown in {unknown:,} of {len(corpus):,} conversations, so the sets may not be "
            "speaker-disjoint. Name them in a manifest's speaker_a and speaker_b columns, or give "
            "--labels_are_speakers if the annotations' labels are people."
        ]
    return []


def _assigned(corpus: Corpus, sets: np.ndarray, notes: list[str]) -> Corpus:
    kept = [replace(c, split=SETS[index]) for c, index in zip(corpus, sets, strict=True) if index != DROPPED]
    return with_sharing_note(replace(corpus, conversations=kept, notes=(*corpus.notes, *notes)))
