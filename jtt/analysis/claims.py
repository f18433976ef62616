"""Laskowski's claims, each judged on the test set by the paired interval of a difference."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jtt.analysis.design import ALONE, COMPLETED_HIDDEN, FUSED, GATED, JOINED, ROWS
from jtt.analysis.outcome import MATCHING_BITS, Outcome
from jtt.analysis.scores import Interval, Score, interval_of, resamples
from jtt.analysis.verdicts import HELD, NOT_HELD, UNDECIDED, Claim, all_of, exceeds, in_words
from jtt.analysis.weights import newest_share
from jtt.training.grid import CONDITIONINGS

LEAST_RANK_CORRELATION = 0.8
NEWEST_FRAMES, SHARE_MARGIN = 2, 0.05
NOT_TESTED = UNDECIDED, "Not tested: it needs audio."
Judgement = tuple[str, str]


class Contrast(NamedTuple):
    """The best on dev of some rows of Figure 2 gains more than `least` bits over the best of others."""

    statement: str
    paper: str
    better: Iterable[int]
    worse: Iterable[int]
    least: float = 0.0
    conditionings: Sequence[str] = CONDITIONINGS


CONTRASTS = (
    Contrast(
        "Loudness beside speech activity beats speech activity alone.", "ui 0.033; ci 0.034", JOINED, [1]
    ),
    Contrast("That gain is at least 0.031 bits.", "ui 0.033; ci 0.034", JOINED, [1], least=0.031),
    Contrast(
        "Joining features is the best way to use loudness.", "about 0.01", JOINED, [*ALONE, *GATED, *FUSED]
    ),
    Contrast("Loudness gated by speech activity beats speech activity.", "about 0.021", GATED, [1]),
    Contrast(
        "Mixing a loudness model with the speech model beats the speech model.", "about 0.01", FUSED, [1]
    ),
    Contrast("Loudness outside speech helps: q+z-floor5 beats q+z-gated5.", "no figure", [38], [39]),
    Contrast(
        "Speech activity alone beats loudness alone, however that is normalised.",
        "raw energy scores ui 0.481; ci 0.381",
        [1],
        ALONE,
    ),
    Contrast(
        "Normalising by speech frames beats normalising by all frames, or not at all.",
        "no figure",
        [7, 8],
        [2, 3, 6],
    ),
    Contrast("Normalising by all frames helps ui models.", "no figure", [3, 5, 6], [2], conditionings=["ui"]),
    Contrast("Normalising by all frames hurts ci models.", "no figure", [2], [3, 5, 6], conditionings=["ci"]),
    Contrast("Raw energy beats energy less the channel's minimum.", "no figure", [2], [4]),
)


def claims_on(outcome: Outcome) -> list[Claim]:
    """Figure 1's three claims, and then those on loudness."""
    return [*_on_speech(outcome), *_on_loudness(outcome)]


def _on_speech(outcome: Outcome) -> list[Claim]:
    ngram, small, large = (
        {conditioning: outcome.completed(conditioning, hidden) for conditioning in CONDITIONINGS}
        for hidden in (None, min(COMPLETED_HIDDEN), max(COMPLETED_HIDDEN))
    )
    return [
        _claim(
            "A model that hears both parties (ci) beats one that hears only its own (ui).",
            "0.015",
            _judge({"N-grams": ngram["ci"].gain_over(ngram["ui"])}),
        ),
        _claim(
            "The N-gram beats a network with one hidden unit.",
            "no figure",
            _judge({c: ngram[c].gain_over(small[c]) for c in CONDITIONINGS}),
        ),
        _claim(
            f"A network with eight hidden units matches the N-gram: it loses no more than {MATCHING_BITS} bits.",
            "ui within 0.00005; ci within 0.0002",
            _judge({c: large[c].gain_over(ngram[c]) for c in CONDITIONINGS}, -MATCHING_BITS),
        ),
    ]


def _on_loudness(outcome: Outcome) -> list[Claim]:
    audio = not outcome.without_audio
    claims = [_claim(c.statement, c.paper, _contrast(outcome, c) if audio else NOT_TESTED) for c in CONTRASTS]
    return [
        *claims,
        _claim(
            f"One frame with loudness beats {outcome.design.context} frames of speech activity.",
            "5 times less memory, 10 times sooner",
            _one_frame(outcome) if audio else NOT_TESTED,
        ),
        _claim(
            "With loudness, a network puts more of its weight on the newest frames.",
            "by eye, in Figure 4",
            _attention(outcome) if audio else NOT_TESTED,
        ),
        _claim(
            f"Test ranks the {len(ROWS)} rows as dev does, with a rank correlation above {LEAST_RANK_CORRELATION}.",
            "by eye, in Figure 3",
            _ranking(outcome) if audio else NOT_TESTED,
        ),
    ]


def _claim(statement: str, paper: str, judgement: Judgement) -> Claim:
    return Claim(statement, judgement[0], paper, judgement[1])


def _judge(found: Mapping[str, Interval], least: float = 0.0, decimals: int = 4) -> Judgement:
    ours = "; ".join(f"{name} {in_words(interval, decimals)}" for name, interval in found.items())
    return all_of(exceeds(interval, least) for interval in found.values()), ours


def _contrast(outcome: Outcome, contrast: Contrast) -> Judgement:
    better, worse = contrast.better, contrast.worse
    gains = {c: outcome.row(c, better).gain_over(outcome.row(c, worse)) for c in contrast.conditionings}
    return _judge(gains, contrast.least)


def _one_frame(outcome: Outcome) -> Judgement:
    baselines = {c: outcome.shortened(c, outcome.design.context).speech for c in CONDITIONINGS}
    return _judge({c: outcome.shortened(c, 1).loud.gain_over(baselines[c]) for c in CONDITIONINGS})


def _attention(outcome: Outcome) -> Judgement:
    """Weights have no interval over conversations, so this one verdict rests on a margin."""
    shares = [
        [newest_share(result.model, NEWEST_FRAMES) for result in split.hinton] for split in outcome.splits
    ]
    speech, loud = np.mean(shares, axis=0)
    verdict = (
        HELD if loud > speech + SHARE_MARGIN else NOT_HELD if loud < speech - SHARE_MARGIN else UNDECIDED
    )
    return verdict, f"{loud:.0%} on the newest {NEWEST_FRAMES} frames, against {speech:.0%} (no interval)"


def _ranking(outcome: Outcome) -> Judgement:
    found = {}
    for conditioning in CONDITIONINGS:
        points = [outcome.row(conditioning, number) for number in ROWS]
        dev, test = ([point.scores[name] for point in points] for name in ("dev", "test"))
        found[conditioning] = rank_correlation([score.mean or 0.0 for score in dev], test)
    return _judge(found, LEAST_RANK_CORRELATION, decimals=2)


def rank_correlation(ranking: Sequence[float], scores: Sequence[Score]) -> Interval:
    """Spearman's correlation of some numbers with as many scores, whose conversations are resampled."""
    bits = np.array([score.bits[score.exemplars > 0] for score in scores]).T
    totals = np.vstack([bits.sum(axis=0), resamples(len(bits)) @ bits])
    fixed, ranks = (np.argsort(np.argsort(values, kind="stable")) for values in (ranking, totals))
    correlations = 1 - 6 * np.square(ranks - fixed).sum(axis=1) / (len(fixed) ** 3 - len(fixed))
    value, low, high = interval_of(float(correlations[0]), correlations[1:], len(bits))
    return Interval(value, low and max(low, -1.0), high and min(high, 1.0))
