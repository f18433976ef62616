import csv
from dataclasses import replace

import numpy as np
import pytest

import jtt
from jtt.features.targets import Target
from jtt.models.calibration import Histogram
from tests.reservoir import oracle

SMALL = {"models": "esn", "units": 20, "connectivity": 0.3, "spectral_radius": 0.9, "input_scale": 0.1}


@pytest.fixture(scope="module")
def corpus():
    conversations = []
    for seed, frames in enumerate([2500, 4, 3000, 1800, 900, 3, 700]):
        activity = oracle.dialogue(frames, seed)
        pitch = 200 + 30 * activity + np.random.default_rng(seed).normal(0, 10, activity.shape)
        split = "train" if seed < 4 else "dev" if seed < 6 else "test"
        conversations.append(jtt.Conversation(f"c{seed}", activity, {"pitch": pitch}, split=split))
    return jtt.Corpus(conversations)


@pytest.fixture(scope="module")
def results(corpus):
    plain = jtt.Grid(**SMALL, context=(1, 4), ridge=(0, 10))
    other = jtt.Grid(
        **SMALL, features="pitch+memory", conditioning="ui", context=2, target="0.2-0.6", washout=5
    )
    return jtt.sweep(corpus, [*plain, *other, *jtt.Grid(models="ngram", context=1)])


def test_scores_are_those_of_the_saved_models(corpus, results, tmp_path):
    for result in [*results.where(model="esn", context=1), results.best(features="pitch+memory")]:
        result.model.save(tmp_path / "model.npz")
        model, target = (
            jtt.load_model(tmp_path / "model.npz"),
            Target.parse(result.spec.target, corpus.framing),
        )
        bits = []
        for conversation, forecast in zip(corpus, model.predict_all(corpus), strict=True):
            labels = target.labels(conversation.activity)
            bits.append(-np.log2(np.abs(forecast[:, : labels.shape[1]] - ~labels)).sum())
        scored = np.concatenate([result.train.bits, result.dev.bits, result.test.bits])
        np.testing.assert_allclose(scored, [sum(bits[:4]), *bits[4:]], rtol=1e-3, atol=1e-2)


def test_a_reservoir_remembers_more_than_its_context(results):
    assert results.best(model="esn", context=1).dev_bits < results.best(model="ngram").dev_bits - 0.01


def test_the_future_changes_nothing(corpus, results):
    model, conversation = results.best(model="esn", context=1).model, corpus.conversations[4]
    changed = replace(conversation, activity=conversation.activity ^ (np.arange(conversation.frames) >= 400))
    before, after = model.predict_all([conversation, changed, *corpus.conversations[:5]])[:2]
    np.testing.assert_array_equal(before[:, :401], after[:, :401])
    assert np.abs(before[:, 401] - after[:, 401]).max() > 0.1


def test_held_out_sets_and_other_models_change_no_weight(corpus, results):
    result = results.best(model="esn", context=4, ridge=10)
    scrambled = [c if c.split == "train" else replace(c, activity=~c.activity) for c in corpus]
    alone = jtt.sweep(scrambled, [result.spec]).best()
    assert alone.train.mean == pytest.approx(result.train.mean, abs=1e-4)
    readouts = [each.model.components[0].predictor.readout for each in (alone, result)]
    np.testing.assert_allclose(*readouts, atol=1e-3)


def test_calibration_recovers_a_curved_link():
    generator = np.random.default_rng(0)
    outputs = generator.uniform(-1.5, 1.5, 200_000)
    labels = generator.random(len(outputs)) < 1 / (1 + np.exp(-(outputs**3)))
    (histogram := Histogram()).add(outputs, labels)
    link, places = histogram.link(), np.linspace(-1.3, 1.3, 20)
    np.testing.assert_allclose(np.interp(places, *link), places**3, atol=0.12)
    assert histogram.bits(link) == pytest.approx(link.bits(outputs, labels).sum(), 1e-6)


def test_a_silent_corpus_has_finite_scores():
    silent = [jtt.Conversation(name, np.zeros((2, 300)), split=name) for name in ("train", "dev")]
    assert 0 < jtt.sweep(silent, jtt.Grid(**SMALL, context=4)).best().dev_bits < 0.01


def test_the_command_line(corpus, jtt_cli, tmp_path):
    jtt.save_corpus(corpus, tmp_path / "corpus")
    flags = [f"--{name}={value}" for name, value in SMALL.items()]
    command = "sweep", f"--corpus={tmp_path / 'corpus'}", f"--out={tmp_path / 'out'}", "--noreport", *flags
    refused = jtt_cli(*command, "--connectivity=0")
    assert "too sparse" in refused.err and not (tmp_path / "out").exists()
    assert jtt_cli(*command, "--context=4", "--ridge=0,10").code == 0
    with (tmp_path / "out" / "results.csv").open() as file:
        assert {(row["model"], row["ridge"]) for row in csv.DictReader(file)} == {
            ("esn", "0.0"),
            ("esn", "10.0"),
        }
