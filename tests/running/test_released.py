"""What each release stored still opens whole. `released/` holds files that it wrote from simulated data."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import jtt

SWEEP = "--models=mlp,ngram,esn --features=q,q+z-floor5+memory --context=2 --hidden=2 --units=8"


@pytest.fixture(params=sorted((Path(__file__).parent / "released").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def scores_in(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return {row["name"]: float(row["test_bits"]) for row in csv.DictReader(file)}


def test_models_score_as_they_did_on_the_prepared_corpus(stored):
    (call,) = jtt.load_corpus(stored / "corpus").subset("test")
    scores = scores_in(stored / "run")
    assert len(scores) == 6
    for name, bits in scores.items():
        speech = jtt.load_model(stored / "run" / "models" / f"{name}.npz").predict(call)
        assert -np.log2(np.where(call.activity, speech, 1 - speech)).mean() == pytest.approx(bits, abs=2e-4)


def test_a_run_goes_on_without_training_again(stored, jtt_cli):
    before = scores_in(stored / "run")
    places = f"--corpus={stored / 'corpus'}", f"--out={stored / 'run'}"
    outcome = jtt_cli("sweep", *places, *SWEEP.split(), "--connectivity=0.3", "--mix=5", "--noreport")
    assert not outcome.code and "Training" not in outcome.err
    assert scores_in(stored / "run") == pytest.approx(before, abs=1e-5)


def test_a_reservoir_predicts_as_it_did(stored):
    with np.load(stored / "reservoir-outputs.npz") as saved:
        found = jtt.load_reservoir(stored / "reservoir.npz").predict(saved["inputs"])
        np.testing.assert_allclose(found, saved["outputs"], atol=1e-4)
