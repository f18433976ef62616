import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import jtt

PIPE = [sys.executable, "-m", "jtt", "predict", "--model=switchboard", "--stdin", "--sample_rate=8000"]


@pytest.fixture
def saved(mixture, tmp_path):
    mixture.save(path := tmp_path / "model.npz")
    return path


def test_predict_writes_a_row_per_frame(jtt_cli, saved, mixture, calls, call, tmp_path):
    command = "predict", "--model", saved, "--corpus", calls, "--out", tmp_path / "out", "--plots=1"
    assert jtt_cli(*command).code == 0
    table = np.genfromtxt(tmp_path / "out" / f"{call[0].name}.csv", delimiter=",", names=True)
    np.testing.assert_allclose(table["time"], np.arange(400) / 10)
    np.testing.assert_allclose([table["p_a"], table["p_b"]], mixture.predict(call[0]), atol=1e-5)
    assert len(list((tmp_path / "out").glob("*.png"))) == 1
    assert "not an empty folder" in jtt_cli(*command).err


def test_evaluate_scores_the_test_set(jtt_cli, small_sweep, calls, small_corpus, tmp_path):
    out, results = small_sweep
    best = results.best(model="ngram")
    model = out / "models" / f"{best.name}.npz"
    outcome = jtt_cli("evaluate", "--model", model, "--corpus", calls, "--out", tmp_path / "out", "--json")
    summary = json.loads(outcome.out)
    assert summary == json.loads((tmp_path / "out" / "evaluation.json").read_text())
    assert summary["bits"]["value"] == pytest.approx(best.test.mean, abs=1e-6)
    assert summary["data"] == "simulated"
    with (tmp_path / "out" / "results.csv").open() as file:
        assert [row["conversation"] for row in csv.DictReader(file)] == [
            c.name for c in small_corpus.subset("test")
        ]


def test_a_training_conversation_is_refused_under_any_name(mixture, small_corpus):
    seen = small_corpus.subset("train").conversations[0]
    disguised = jtt.Conversation("new", seen.activity[::-1], seen.features)
    with pytest.raises(jtt.JttError, match="trained on 1 of these conversations, such as 'new'"):
        jtt.evaluate(mixture, [disguised])


def test_a_model_that_needs_audio_says_so(jtt_cli, saved, call, tmp_path):
    (tmp_path / "call.rttm").write_bytes(call[1].with_suffix(".rttm").read_bytes())
    outcome = jtt_cli(
        "predict", "--model", saved, "--corpus", tmp_path / "call.rttm", "--out", tmp_path / "out"
    )
    assert outcome.code and "needs audio" in outcome.err
    assert not (tmp_path / "out").exists()


def test_the_pipe_answers_each_frame_as_it_comes(call):
    samples = call[2][:4000]
    expected = jtt.Stream("switchboard", 8000).push(samples)
    with subprocess.Popen(
        PIPE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as process:
        assert json.loads(process.stdout.readline())["time"] == 0
        for frame in range(4):
            # Pieces that end inside a sample.
            process.stdin.write(samples.tobytes()[frame * 3201 : (frame + 1) * 3201 + (frame == 3)])
            line = json.loads(process.stdout.readline())
            assert list(line.values()) == pytest.approx([(frame + 1) / 10, *expected[:, frame]], abs=1e-5)
        assert b"ended inside a sample" in process.communicate()[1]


def rewritten(path, **changes):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes()) | changes.pop("header", {})
    np.savez(path, **arrays | changes | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_text("name,model\n"), "not a jtt model"),
        (lambda path: np.savez(path, weights=np.ones(3)), "not a jtt model"),
        (lambda path: np.savez(path, header=np.array([{}], object)), "not a jtt model"),
        (lambda path: rewritten(path, header={"version": 2}), "Upgrade jtt"),
        (lambda path: rewritten(path, **{"0/output_bias": np.array(np.nan)}), "not finite"),
        (lambda path: rewritten(path, **{"0/hidden_weights": np.ones((2, 2))}), "damaged"),
        (lambda path: path.unlink(), "no such file"),
    ],
)
def test_a_model_file_that_cannot_be_used(jtt_cli, saved, calls, damage, message):
    damage(saved)
    outcome = jtt_cli("evaluate", "--model", saved, "--corpus", calls)
    assert outcome.code and message in outcome.err and saved.name in outcome.err
