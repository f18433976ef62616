from dataclasses import replace

import numpy as np
import pytest

import jtt
from jtt.training import stepping
from tests.training import oracle

LOUD = "q+z-floor5"
CROWD = jtt.Grid(
    features=LOUD, conditioning="ci", context=(2, 3), hidden=(1, 3, 6), seeds=2, weight_decay=(0, 0.01)
)
ONE = jtt.Spec("mlp", LOUD, "ci", 2, hidden=3, seed=1, weight_decay=0.0)


def result_of(spec, results):
    (found,) = [result for result in results if result.spec == spec]
    return found


def test_early_float64_iterates_do_not_depend_on_the_company(small_corpus):
    training = jtt.Training("complete", max_iterations=8, dtype="float64")
    alone, crowded = (
        result_of(ONE, jtt.sweep(small_corpus, grid, training=training)) for grid in ([ONE], CROWD)
    )
    assert (
        alone.details == crowded.details == {"status": "max_iterations", "optimizer": "scg", "iterations": 8}
    )
    for own, other in zip(*(r.model.components[0].predictor for r in (alone, crowded)), strict=True):
        assert own.dtype == np.float64
        np.testing.assert_allclose(own, other, atol=1e-9)


@pytest.mark.parametrize("optimizer", ["scg", "lbfgs", "adam"])
def test_final_scores_do_not_depend_on_the_company_and_repeat_exactly(small_corpus, optimizer):
    training = jtt.Training(optimizer=optimizer, effort=0.5)
    alone, crowd, again = (jtt.sweep(small_corpus, grid, training=training) for grid in ([ONE], CROWD, CROWD))
    assert result_of(ONE, crowd).dev_bits == pytest.approx(alone.best().dev_bits, abs=0.001)
    assert crowd.rows() == again.rows()
    assert alone.best().dev_bits < jtt.sweep(small_corpus, jtt.Grid("ngram", context=2)).best().dev_bits


def test_the_papers_schedule_and_new_data_compile_nothing_new(small_corpus):
    grid = jtt.Grid(conditioning=("ui", "ci"), context=(1, 2, 3), hidden=(1, 2))
    complete = jtt.sweep(small_corpus, grid, training=jtt.Training("complete"))
    compiled = stepping.advance._cache_size()
    paper = jtt.sweep(small_corpus.conversations[1:], grid, training=jtt.Training("paper"))
    assert stepping.advance._cache_size() == compiled
    assert {result.details["status"] for result in complete} == {"converged"}
    assert all(11 < result.details["iterations"] <= 1100 for result in paper)


def test_every_saved_model_scores_as_it_did_in_training(small_sweep, small_corpus):
    out, results = small_sweep
    assert {result.spec.model for result in results} == {"mlp", "ngram", "esn", "mixture"}
    for result in results:
        model = jtt.load_model(out / "models" / f"{result.name}.npz")
        for name in ("train", "dev", "test"):
            each = small_corpus.subset(name)
            found = np.concatenate([forecast.ravel() for forecast in model.predict_all(each)]).astype(float)
            bits = oracle.bits(found, np.concatenate([c.activity.ravel() for c in each]))
            assert bits == pytest.approx(getattr(result, name).mean, abs=3e-5), (result.name, name)


def test_a_mixture_is_the_best_on_dev(small_sweep):
    best = small_sweep[1].best()
    assert best.spec.model == "mixture"
    assert sum(component.weight for component in best.model.components) == pytest.approx(1)


def test_test_data_changes_no_model(small_sweep, small_corpus):
    def scrambled(c):
        return replace(c, activity=~c.activity, features={"energy": -c.features["energy"]}, segments=None)

    first = small_sweep[1]
    grid = [result.spec for result in sorted(first, key=lambda r: r.name) if result.spec.model != "mixture"]
    second = jtt.sweep([scrambled(c) if c.split == "test" else c for c in small_corpus], grid, mix=len(grid))
    assert [(r.name, r.dev_bits) for r in second] == [
        (r.name, pytest.approx(r.dev_bits, abs=1e-6)) for r in first
    ]
    assert second.best().test.mean != pytest.approx(first.best().test.mean)


@pytest.mark.parametrize("speaking", [0, 1])
def test_digital_silence_and_a_party_who_never_speaks_give_finite_scores(small_corpus, speaking):
    def muted(c):
        heard = np.array([[speaking], [0]], bool)
        energy = np.where(heard, c.features["energy"], -10)
        return replace(c, activity=c.activity & heard, features={"energy": energy}, segments=None)

    grid = jtt.Grid(("mlp", "ngram"), ("q", "q+z-floor5+memory"), context=3, hidden=(1, 5))
    for result in jtt.sweep([*map(muted, small_corpus)], grid):
        assert 0 <= result.dev_bits < 0.5
        assert result.details["status"] != "failed"


def test_each_fold_chooses_by_its_own_dev_set(small_corpus):
    results = jtt.sweep(small_corpus, jtt.Grid("ngram", context=(1, 2, 6)), folds=3)
    chosen = [min(fold, key=lambda result: result.dev_bits).test for fold in results.by_fold]
    assert results.held_out().bits.sum() == pytest.approx(sum(score.bits.sum() for score in chosen))
    assert results.best().test.exemplars.sum() == 2 * sum(c.frames for c in small_corpus)


def test_any_inputs_and_labels_in_any_units():
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(3000, 2))
    inputs, labels = plain * [1e-4, 300] + [5, 1e6], plain[:, 0] * plain[:, 1] > 0
    line, wide = jtt.fit_networks(
        inputs[:2000], labels[:2000], hidden=[1, 8], dev=(inputs[2000:], labels[2000:])
    )
    assert wide.dev_bits < 0.3 < 0.7 < line.dev_bits
    assert oracle.bits(oracle.network(wide.network, inputs[2000:]), labels[2000:]) == pytest.approx(
        wide.dev_bits, abs=1e-4
    )
    assert oracle.bits(wide.network.predict(inputs[2000:]), labels[2000:]) == pytest.approx(
        wide.dev_bits, abs=1e-4
    )


@pytest.mark.parametrize(
    ("inputs", "labels", "message"),
    [
        ([[0], [np.nan]], [0, 1], "Row 1"),
        ([[0], [1]], [0, 2], "between 0 and 1"),
        ([0, 1], [0, 1], "must be .exemplars"),
        ([["a"], ["b"]], [0, 1], "numbers"),
    ],
)
def test_arrays_that_cannot_be_used(inputs, labels, message):
    with pytest.raises(jtt.JttError, match=message):
        jtt.fit_networks(inputs, labels)
