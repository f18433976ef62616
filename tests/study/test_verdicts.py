import numpy as np
import pytest
from scipy.stats import spearmanr

import jtt
from jtt.analysis.claims import rank_correlation
from jtt.analysis.points import Point
from jtt.analysis.scores import Interval, Score
from jtt.analysis.verdicts import all_of, exceeds, in_words


@pytest.mark.parametrize(
    ("interval", "threshold", "verdict"),
    [
        ((2, 1, 3), 0, "held"),
        ((2, -1, 3), 0, "undecided"),
        ((-2, -3, -1), 0, "not held"),
        ((0, 0, 0), 0, "not held"),
        ((2, 1, 3), 3.5, "not held"),
        ((-2, -3, -1), -4, "held"),
        ((2, None, None), 0, "undecided"),
    ],
)
def test_a_verdict_needs_the_whole_interval(interval, threshold, verdict):
    assert exceeds(Interval(*interval), threshold) == verdict


def test_a_claim_of_two_parts_holds_only_if_both_do():
    assert all_of(["held", "held"]) == "held"
    assert all_of(["held", "undecided"]) == "undecided"
    assert all_of(["undecided", "not held"]) == all_of(["held", "not held"]) == "not held"


def test_intervals_in_words():
    assert in_words(Interval(0.01, -1e-9, 0.02)) == "0.0100 (0.0000 to 0.0200)"
    assert in_words(Interval(0.01, None, None)) == "0.0100"
    assert in_words(Interval(None, None, None)) == ""


def test_rank_correlation_is_spearmans():
    rng = np.random.default_rng(0)
    ranking = rng.normal(size=39)
    bits = ranking[:, None] + 3 * rng.normal(size=(39, 12))
    value, low, high = rank_correlation(ranking, [Score(own, np.full(12, 100)) for own in bits])
    assert value == pytest.approx(spearmanr(ranking, bits.sum(axis=1)).statistic)
    assert -1 <= low < value < high <= 1


def test_a_conversation_in_two_dev_sets_is_resampled_as_one():
    def fold(sets, dev, test):
        corpus = jtt.Corpus([jtt.Conversation(name, [[0], [1]], split=sets[name]) for name in sets])
        dev, test = (Score(np.array(bits, float), np.full(len(bits), 2)) for bits in (dev, test))
        return jtt.Result(jtt.Spec(), (), dev, dev, test, {}), corpus

    first = fold({"a": "dev", "b": "dev", "c": "test"}, [1, 2], [4])
    second = fold({"a": "test", "b": "dev", "c": "train"}, [8], [16])
    scores = Point.pooled(*zip(first, second, strict=True)).scores
    assert np.array(scores["dev"]).tolist() == [[1, 10], [2, 4]]
    assert np.array(scores["test"]).tolist() == [[4, 16], [2, 2]]


def test_the_simulators_uninformative_loudness_gives_no_gain():
    corpus = jtt.simulate_corpus(30, 60, informative_loudness=False)
    results = jtt.sweep(corpus, jtt.Grid(features=("q", "q+z-floor5"), hidden=4))
    assert results.best(features="q+z-floor5").test.gain_over(results.best(features="q").test).low <= 0
