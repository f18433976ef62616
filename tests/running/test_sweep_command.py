import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import jtt
from jtt.cli.commands import demo
from jtt.cli.main import COMMANDS

QUICK = "--models=ngram", "--context=1,2", "--noreport"


def rows(out):
    with (out / "results.csv").open() as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_sweep_from_a_flagfile(jtt_cli, calls, tmp_path):
    (tmp_path / "flags").write_text("# A comment\n--models=mlp,ngram\n--context=1-2\n--hidden=1,2\n")
    outcome = jtt_cli(
        "sweep", f"--flagfile={tmp_path / 'flags'}", "--corpus", calls, "--out", tmp_path / "run"
    )
    found, record = rows(tmp_path / "run"), json.loads((tmp_path / "run" / "run.json").read_text())
    assert [float(row["dev_bits"]) for row in found] == sorted(float(row["dev_bits"]) for row in found)
    assert {path.stem for path in (tmp_path / "run" / "models").iterdir()} == {row["name"] for row in found}
    assert len(found) == 6 and found[0]["name"] in outcome.out and "simulated" in outcome.out
    assert record["flags"]["hidden"] == ["1", "2"] and record["device"] and "jax" in record["versions"]
    assert "left" in outcome.err and (tmp_path / "run" / "report.html").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--corpus=nowhere.csv"], "nowhere.csv"),
        (["--features=z-flor5"], "Did you mean 'z-floor5'"),
        (["--features=z", "--ignore_audio"], "needs audio"),
        (["--context=0"], "context"),
        (["--hidden=many"], "--hidden"),
        (["--target=-1"], "Target '-1'"),
        (["--target=50"], "train set is empty"),
        (["--seeds=100000"], "the limit is"),
        (["--hidden=4096", "--context=1000", "--seeds=50000"], "GiB"),
        (["--schedule=quick"], "--schedule"),
        (["--folds=1"], "folds"),
        (["--hiden=3"], "hiden"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(jtt_cli, calls, tmp_path, flags, message):
    outcome = jtt_cli("sweep", "--corpus", calls, "--out", tmp_path / "run", *flags)
    assert outcome.code and message in outcome.err
    assert not (tmp_path / "run").exists()


def test_an_empty_set(jtt_cli, calls, tmp_path):
    manifest = shutil.copytree(calls.parent, tmp_path / "calls") / calls.name
    manifest.write_text(manifest.read_text().replace(",dev", ",test"))
    outcome = jtt_cli("sweep", "--corpus", manifest, "--out", tmp_path / "run", *QUICK)
    assert outcome.code and "dev" in outcome.err


def test_a_wider_sweep_trains_only_the_new_models(jtt_cli, calls, tmp_path):
    jtt_cli("sweep", "--corpus", calls, "--out", tmp_path, *QUICK)
    times = {path: path.stat().st_mtime_ns for path in (tmp_path / "models").iterdir()}
    outcome = jtt_cli("sweep", "--corpus", calls, "--out", tmp_path, *QUICK, "--context=1-3")
    assert "2 are already done" in outcome.err and len(rows(tmp_path)) == 3
    assert times == {path: path.stat().st_mtime_ns for path in times}


@pytest.mark.parametrize(
    ("flag", "message"),
    [("--schedule=paper", "schedule was auto"), ("--frame_ms=50", "frame_ms"), ("--folds=2", "folds")],
)
def test_other_settings_are_never_mixed_in(jtt_cli, calls, tmp_path, flag, message):
    jtt_cli("sweep", "--corpus", calls, "--out", tmp_path, *QUICK)
    before = contents(tmp_path)
    outcome = jtt_cli("sweep", "--corpus", calls, "--out", tmp_path, *QUICK, flag)
    assert outcome.code and message in outcome.err and contents(tmp_path) == before


def test_changed_data_and_strangers_files_are_noticed(small_corpus, tmp_path):
    grid, (first, *rest) = jtt.Grid("ngram", context=1), small_corpus
    jtt.sweep(small_corpus, grid, tmp_path / "run")
    changed = jtt.Conversation(first.name, first.activity[::-1], split=first.split)
    with pytest.raises(jtt.JttError, match="speech activity was"):
        jtt.sweep([changed, *rest], grid, tmp_path / "run")
    with pytest.raises(jtt.JttError, match="holds other files"):
        jtt.sweep(small_corpus, grid, tmp_path)


def test_help_and_flag_errors_do_not_import_jax():
    script = f"""
import contextlib, sys
from jtt.cli.main import main
for arguments in [["--help"], *([name, flag] for name in {COMMANDS} for flag in ("--help", "--nonsense"))]:
    with contextlib.suppress(SystemExit):
        main(arguments)
sys.exit("jax" in sys.modules or "matplotlib" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and "--hidden" in done.stdout


def test_every_public_name_exists():
    assert all(getattr(jtt, name) is not None for name in jtt.__all__)


def test_the_demo_has_over_a_hundred_models_of_every_kind():
    specs = [*demo.GRID, *demo.RESERVOIRS]
    assert len(specs) > 100 and {spec.model for spec in specs} == {"mlp", "ngram", "esn"}


def test_bench(jtt_cli, tmp_path):
    summary = json.loads(jtt_cli("bench", "--populations=2", "--json", "--out", tmp_path / "bench").out)
    (rates,) = summary["per_second"]
    assert rates["exemplars"] == pytest.approx(rates["networks"] * 1000 * 512)
    assert min(rates["reservoir_steps"], rates["audio_hours"]) > 0
    assert (tmp_path / "bench" / "throughput.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_flagfiles_as_windows_saves_them_and_a_tilde(jtt_cli, calls, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "flags").write_bytes("\r\n".join([*QUICK, "", "# für", "--out=~/run "]).encode(encoding))
    assert jtt_cli("sweep", "--flagfile=~/flags", "--corpus", calls).code == 0
    assert len(rows(tmp_path / "run")) == 2


def test_a_moved_model_is_trained_again_and_the_others_keep_their_scores(small_corpus, tmp_path):
    grid = jtt.Grid(context=3, hidden=(1, 5))
    first = jtt.sweep(small_corpus, grid, tmp_path)
    (tmp_path / "models" / f"{first.best().name}.npz").unlink()
    jtt.sweep(small_corpus, grid, tmp_path)
    assert len(jtt.sweep(small_corpus, jtt.Grid("ngram"), tmp_path)) == 3


def test_mixtures_are_kept_and_never_replaced(small_corpus, tmp_path):
    grid = jtt.Grid("ngram", context=(1, 2))
    for best in (1, 2, 2):
        jtt.sweep(small_corpus, grid, tmp_path, mix=best)
    kept = jtt.sweep(small_corpus, grid, tmp_path).where(model="mixture")
    assert sorted(len(result.model.components) for result in kept) == [1, 2]


def test_a_changed_feature_is_noticed_by_a_sweep_that_does_not_use_it(small_corpus, tmp_path):
    jtt.sweep(small_corpus, jtt.Grid(features="q+z-floor5", context=3, hidden=3), tmp_path)
    assert jtt.needs_audio(jtt.Grid("ngram"), tmp_path)
    louder = [replace(c, features={"energy": c.features["energy"] + 1}) for c in small_corpus]
    with pytest.raises(jtt.JttError, match="`energy` feature was"):
        jtt.sweep(louder, jtt.Grid("ngram"), tmp_path)


def test_conversations_keep_their_framing_in_a_list(calls, small_corpus):
    listed = list(jtt.load_corpus(calls, framing=jtt.Framing(frame_ms=50, alignment="centred")))
    results = jtt.sweep(listed, jtt.Grid("ngram", context=1))
    assert results.best().model.acausal == ["--alignment=centred"] and "simulated" in results.notes[0]
    with pytest.raises(jtt.JttError, match="needs a corpus read with"):
        results.best().model.predict(small_corpus.conversations[0])
    with pytest.raises(jtt.JttError, match="One framing"):
        jtt.Corpus([listed[0], small_corpus.conversations[1]])


def test_a_copy_of_a_training_conversation_is_reported(small_corpus):
    copied = replace(small_corpus.subset("train").conversations[0], name="copy", split="test")
    assert "such as 'copy'" in str(jtt.sweep([*small_corpus, copied], jtt.Grid("ngram", context=1)))
