"""Who is trained on and who is scored: a corpus's split, or Campbell and Scherer's target speaker."""

import difflib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jtt.analysis.responses import Side
from jtt.corpus.conversation import SETS, Corpus
from jtt.corpus.splits import ensure_split, with_sharing_note
from jtt.errors import JttError
from jtt.training.experiments import Design, Trial
from jtt.training.reservoir_packs import Fit

ESN, CROSS, DEV = "esn", "cross", "dev"
ONE_GROUP, NO_GROUP = "all", "ungrouped"
MOST_GROUPS = 50


class Case(NamedTuple):
    """What a score is: a side, under a condition, by a readout that was trained on some set or group."""

    side: int
    condition: str
    trained_on: str | None = None


@dataclass(frozen=True, eq=False)
class Protocol:
    """Sides, and what to do with them. Fit 0 is on all that may be trained on.

    Attributes:
        sides: In order of their conversations' names. Everything else refers to them by index.
        scored: The sides to report, by set or group.
        design: None if there is too little to train on.
        cases: Those of the design's scores, in order.
        judges: The fit that gives each side its naturalness.
    """

    corpus: Corpus
    sides: list[Side]
    scored: dict[str, list[int]]
    design: Design | None = None
    cases: list[Case] = field(default_factory=list)
    judges: list[int] = field(default_factory=list)
    target: str | None = None

    @property
    def per_conversation(self) -> int:
        """How many sides each conversation has in `sides`."""
        return 2 if self.target is None else 1

    @property
    def held_out(self) -> list[int]:
        """The places of the scored sides' conversations, in order of name."""
        return sorted({side // self.per_conversation for members in self.scored.values() for side in members})


def split_protocol(corpus: Corpus, split_seed: int) -> Protocol:
    """Train on both sides of the training set, and score every dev and test side."""
    if len(corpus) < len(SETS) and not any(c.split for c in corpus):
        sides = _sides(corpus)
        note = f"No network was trained: that needs at least {len(SETS)} conversations, or a split column."
        return Protocol(_noted(corpus, [note]), sides, {ONE_GROUP: list(range(len(sides)))})
    corpus = ensure_split(corpus, split_seed)
    sides = _sides(corpus)
    train, dev, test = (
        [i for i, side in enumerate(sides) if side.conversation.split == name] for name in SETS
    )
    for name, members in (("train", train), ("test", test)):
        if not members:
            raise JttError(f"The {name} set is empty: no conversation has split={name}.")
    cases = [Case(side, DEV, "train") for side in dev] + [Case(side, ESN, "train") for side in test]
    design = Design([train], [Fit((0,))], [Trial(dev + test, [0])])
    return Protocol(corpus, sides, {"test": test}, design, cases, [0] * len(sides))


def target_protocol(corpus: Corpus, target: str) -> Protocol:
    """Leave one conversation out within each group, and train on each group to test on every other."""
    sides = _target_sides(corpus, target)
    groups = defaultdict(list)
    unnamed = NO_GROUP if any(side.conversation.group for side in sides) else ONE_GROUP
    for index, (conversation, _) in enumerate(sides):
        groups[conversation.group or unnamed].append(index)
    if len(groups) > MOST_GROUPS:
        raise JttError(f"The group column has {len(groups):,} values, and the limit is {MOST_GROUPS}.")

    everyone = tuple(range(len(sides)))
    fits = {Fit(everyone): 0}

    def number(members: Iterable[int], left_out: int | None = None) -> int:
        return fits.setdefault(Fit(tuple(members), left_out), len(fits))

    judges = [number(everyone, side) for side in everyone]
    cases: list[Case] = []
    trials = []
    for group, members in groups.items():
        for side in members:
            own = {Case(side, ESN, group): number(members, side)} if len(members) > 1 else {}
            own |= {Case(side, CROSS, other): number(groups[other]) for other in groups if other != group}
            cases += own
            trials.append(Trial([side], list(own.values())))
    notes = [
        f"Group {group} has one conversation, so none can be left out of it or switched within it."
        for group, members in groups.items()
        if len(members) == 1
    ]
    # Whether speakers recur across sets means nothing here.
    own_corpus = replace(corpus, conversations=[replace(side.conversation, split=None) for side in sides])
    design = Design([[side] for side in everyone], list(fits), trials)
    return Protocol(
        _noted(with_sharing_note(own_corpus), notes), sides, dict(groups), design, cases, judges, target
    )


def _sides(corpus: Corpus) -> list[Side]:
    return [Side(c, party) for c in sorted(corpus, key=lambda c: c.name) for party in (0, 1)]


def _target_sides(corpus: Corpus, target: str) -> list[Side]:
    sides = [
        Side(c, c.speakers.index(target)) for c, party in _sides(corpus) if party and target in c.speakers
    ]
    if len(sides) == 1:
        raise JttError(
            f"Speaker {target!r} is in only one conversation, {sides[0].conversation.name}, and leaving one "
            "out needs at least two. Choose another --target, or none."
        )
    if sides:
        return sides
    if not (known := sorted({speaker for c in corpus for speaker in c.speakers if speaker})):
        raise JttError(
            f"Unknown speaker {target!r}: the corpus names no speakers. Name them in a manifest's speaker_a "
            "and speaker_b columns, or use --labels_are_speakers."
        )
    nearest = difflib.get_close_matches(target, known, n=8, cutoff=0)
    raise JttError(
        f"Unknown speaker {target!r}. Of the corpus's {len(known):,}, the nearest: {', '.join(nearest)}."
    )


def _noted(corpus: Corpus, notes: list[str]) -> Corpus:
    return replace(corpus, notes=(*corpus.notes, *notes))
