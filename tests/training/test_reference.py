"""Figures on real corpora, from a separate implementation."""

import pytest

import jtt

NGRAMS = {
    ("ui", 1): (0.3078, 0.3038),
    ("ui", 3): (0.3035, 0.2987),
    ("ui", 10): (0.2939, 0.2856),
    ("ci", 1): (0.2880, 0.2810),
    ("ci", 3): (0.2836, 0.2766),
    ("ci", 10): (0.2788, 0.2704),
}
NETWORKS = {("ui", 1): 0.2989, ("ui", 8): 0.2940, ("ci", 1): 0.2839, ("ci", 8): 0.2784}


@pytest.fixture(scope="module")
def switchboard(test_data):
    return jtt.load_corpus(test_data / "switchboard" / "split.csv")


def test_switchboard(switchboard):
    grid = [
        *jtt.Grid("ngram", "q", ("ui", "ci"), (1, 3, 10)),
        *jtt.Grid("mlp", "q", ("ui", "ci"), hidden=(1, 8)),
    ]
    results = jtt.sweep(switchboard, grid, training=jtt.Training("complete"))
    assert results.best().train.exemplars.sum() == 11_442_174
    for (conditioning, context), expected in NGRAMS.items():
        result = results.best(model="ngram", conditioning=conditioning, context=context)
        assert (round(result.dev_bits, 4), round(result.test.mean, 4)) == expected
    for (conditioning, hidden), expected in NETWORKS.items():
        assert results.best(conditioning=conditioning, hidden=hidden).dev_bits == pytest.approx(
            expected, abs=3e-4
        )


def test_the_shipped_model_beats_the_ngram_and_knows_its_training_set(switchboard):
    evaluation = jtt.evaluate("switchboard", switchboard.subset("dev"))
    assert evaluation.bits.value < 0.2718
    assert any("364 of these conversations were in the dev set" in note for note in evaluation.notes)
    with pytest.raises(jtt.JttError, match="trained on 1,222"):
        jtt.evaluate("switchboard", switchboard.subset("train"))


@pytest.mark.parametrize("folds", [None, 3])
def test_the_default_does_not_overfit_harper_valley(test_data, folds):
    corpus = jtt.load_corpus(test_data / "harper-valley" / "split.csv")
    results = jtt.sweep(corpus, jtt.Grid(features=("q", "q+z-floor5")), folds=folds)

    def bits(**settings):
        return results.held_out(**settings).mean if folds else results.best(**settings).dev_bits

    assert bits(features="q+z-floor5") < bits(features="q")
    for features in ("q", "q+z-floor5"):
        assert bits(features=features, hidden=64) < bits(features=features) + 0.005
    assert any("Speakers recur across sets" in note for note in results.notes)
