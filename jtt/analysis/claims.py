"""Laskowski's claims, each judged on the test set by the paired interval of a difference."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from jtt.analysis.design import ALONE, FUSED, GATED, JOINED, SPEECH
from jtt.analysis.outcome import MATCHING_BITS, Outcome
from jtt.analysis.scores import Interval, Score, interval_of, resamples
from jtt.analysis.verdicts import HELD, NOT_HELD, UNDECIDED, Claim, all_of, exceeds, in_words
from jtt.analysis.weights import newest_share
from jtt.training.grid import CONDITIONINGS

LEAST_RANK_CORRELATION, LEAST_RANKED = 0.8, 10
NEWEST_FRAMES, LEAST_PAIRS = 2, 3
NOT_TESTED, NO_NUMBER = "not tested", "gives no number"
ROWS_LEFT_OUT = UNDECIDED, f"{NOT_TESTED}: its rows were left out"
# A mixture that gives loudness no weight differs from the speech model by rounding, which is no gain.
ROUNDING_BITS = 1e-5
HEADLINE = "ui 0.033; ci 0.034"
Judgement = tuple[str, str]
"""A verdict, and the figures behind it."""
Check = tuple[str, str, Callable[[Outcome], Judgement]]
"""A statement, the paper's figure, and how to judge it."""


class Contrast(NamedTuple):
    """The best on dev of some rows of Figure 2 gains more than `least` bits over the best of others."""

    better: Iterable[int]
    worse: Iterable[int]
    paper: str = NO_NUMBER
    least: float = ROUNDING_BITS
    conditionings: Sequence[str] = CONDITIONINGS

    def judge(self, outcome: Outcome) -> Judgement:
        if any(set(side).isdisjoint(outcome.design.rows) for side in (self.better, self.worse)):
            return ROWS_LEFT_OUT
        best = outcome.row
        gains = {c: best(c, self.better).gain_over(best(c, self.worse)) for c in self.conditionings}
        return _judge(gains, self.least)


CONTRASTS = {
    "Loudness joined to speech activity beats speech activity.": Contrast(JOINED, SPEECH, HEADLINE),
    "That gain is at least 0.031 bits.": Contrast(JOINED, SPEECH, HEADLINE, least=0.031),
    "Joining is the best way to use loudness.": Contrast(JOINED, [*ALONE, *GATED, *FUSED], "about 0.01"),
    "Loudness gated by speech activity beats speech activity.": Contrast(GATED, SPEECH, "about 0.021"),
    "Mixing a loudness model into the speech model improves it.": Contrast(FUSED, SPEECH, "about 0.01"),
    "Loudness outside speech helps: q+z-floor5 beats q+z-gated5.": Contrast([38], [39]),
    "Speech activity alone beats loudness alone, however that is normalised.": Contrast(SPEECH, ALONE),
    "Normalising by speech frames beats doing so by all frames, or not at all.": Contrast([7, 8], [2, 3, 6]),
    "Normalising by all frames helps ui models.": Contrast([3, 5, 6], [2], conditionings=["ui"]),
    "Normalising by all frames hurts ci models.": Contrast([2], [3, 5, 6], conditionings=["ci"]),
    "Subtracting the channel's minimum energy hurts.": Contrast([2], [4]),
}


def claims_on(outcome: Outcome) -> list[Claim]:
    """Figure 1's three claims, and then those on loudness, which are undecided without audio."""
    one_frame = f"One frame with loudness beats {outcome.design.context} frames of speech activity."
    matches = f"A network with eight hidden units matches the N-gram, to within {MATCHING_BITS} bits."
    ranks = f"Test ranks the rows as dev does, with a rank correlation above {LEAST_RANK_CORRELATION}."
    on_speech: list[Check] = [
        ("A model that hears both parties (ci) beats one that hears only its own (ui).", "0.015", _coupling),
        ("The N-gram beats a network with one hidden unit.", NO_NUMBER, _one_unit),
        (matches, "ui within 0.00005; ci within 0.0002", _eight_units),
    ]
    on_loudness: list[Check] = [
        *((statement, contrast.paper, contrast.judge) for statement, contrast in CONTRASTS.items()),
        (one_frame, "5 times less memory; 10 times sooner", _one_frame),
        ("With loudness, a network puts more of its weight on the newest frames.", NO_NUMBER, _attention),
        (ranks, NO_NUMBER, _ranking),
    ]
    if outcome.without_audio:
        on_loudness = [(statement, paper, _not_tested) for statement, paper, _ in on_loudness]
    claims = []
    for statement, paper, judge in [*on_speech, *on_loudness]:
        verdict, ours = judge(outcome)
        claims.append(Claim(statement, verdict, paper, ours))
    return claims


def _judge(found: Mapping[str, Interval], least: float = 0.0, decimals: int = 4) -> Judgement:
    ours = "; ".join(f"{name} {in_words(interval, decimals)}" for name, interval in found.items())
    return all_of(exceeds(interval, least) for interval in found.values()), ours


def _not_tested(outcome: Outcome) -> Judgement:
    return UNDECIDED, f"{NOT_TESTED}: it needs audio"


def _coupling(outcome: Outcome) -> Judgement:
    return _judge({"N-grams": outcome.completed("ci", None).gain_over(outcome.completed("ui", None))})


def _one_unit(outcome: Outcome) -> Judgement:
    return _judge({c: outcome.completed(c, None).gain_over(outcome.completed(c, 1)) for c in CONDITIONINGS})


def _eight_units(outcome: Outcome) -> Judgement:
    gains = {c: outcome.completed(c, 8).gain_over(outcome.completed(c, None)) for c in CONDITIONINGS}
    return _judge(gains, -MATCHING_BITS)


def _one_frame(outcome: Outcome) -> Judgement:
    baselines = {c: outcome.shortened(c, outcome.design.context).speech for c in CONDITIONINGS}
    return _judge({c: outcome.shortened(c, 1).loud.gain_over(baselines[c]) for c in CONDITIONINGS})


def _attention(outcome: Outcome) -> Judgement:
    """Weights have no interval over conversations and vary with the start, so every size must agree."""
    shares = []
    for split, hidden in product(outcome.splits, outcome.design.hidden):
        features = [drawn.spec.features for drawn in split.hinton]
        pair = [split.networks.best(features=own, conditioning="ui", hidden=hidden) for own in features]
        shares.append([newest_share(result.model, NEWEST_FRAMES) for result in pair])
    speech, loud = np.transpose(shares)
    more = int((loud > speech).sum())
    unanimous = {len(shares): HELD, 0: NOT_HELD} if len(shares) >= LEAST_PAIRS else {}
    means = f"{loud.mean():.0%} on the newest {NEWEST_FRAMES} frames, against {speech.mean():.0%}"
    return unanimous.get(more, UNDECIDED), f"{means}; more in {more} of {len(shares)} pairs"


def _ranking(outcome: Outcome) -> Judgement:
    """On the first split alone: pooled over folds, dev and test would be the same conversations."""
    if len(outcome.design.rows) < LEAST_RANKED:
        return ROWS_LEFT_OUT
    found = {
        conditioning: rank_correlation([r.dev_bits for r in rows.values()], [r.test for r in rows.values()])
        for conditioning, rows in outcome.splits[0].rows.items()
    }
    verdict, ours = _judge(found, LEAST_RANK_CORRELATION, decimals=2)
    return verdict, ours + "; in the first fold" * (len(outcome.splits) > 1)


def rank_correlation(ranking: Sequence[float], scores: Sequence[Score]) -> Interval:
    """Spearman's correlation of some numbers with as many scores, whose conversations are resampled."""
    bits = np.array([score.bits[score.exemplars > 0] for score in scores]).T
    totals = np.vstack([bits.sum(axis=0), resamples(len(bits)) @ bits])
    fixed, ranks = (np.argsort(np.argsort(values, kind="stable")) for values in (ranking, totals))
    correlations = 1 - 6 * np.square(ranks - fixed).sum(axis=1) / (len(fixed) ** 3 - len(fixed))
    value, low, high = interval_of(float(correlations[0]), correlations[1:], len(bits))
    return Interval(value, low and max(low, -1.0), high and min(high, 1.0))
