import json
import subprocess
import sys

import numpy as np
import pytest

import jtt
from tests.corpus import files

TALK = {"Ann": [(0, 1000), (1400, 2000), (3250, 4000)], "Bob": [(2200, 3500)]}


@pytest.fixture
def call(tmp_path):
    return files.write(tmp_path, {"in/call.rttm": files.rttm(TALK), "in/call.wav": files.sound(TALK)}).parent


def test_inspect_gives_speech_overlap_pauses_and_gaps(jtt_cli, call):
    (found,) = json.loads(jtt_cli("inspect", "--corpus", call, "--json").out)
    expected = {
        "conversation": "call",
        "speakers": ["Ann", "Bob"],
        "frames": 50,
        "speech_seconds": [2.35, 1.3],
    }
    expected |= {"overlap_seconds": 0.25, "median_pause_seconds": 0.4, "median_gap_seconds": 0.2}
    assert {key: found[key] for key in expected} == expected
    text = jtt_cli("inspect", "--corpus", call).out
    assert "36.5% of a party's time" in text
    assert "5.0% of the time" in text


def test_inspect_draws_to_a_new_file_only(jtt_cli, call, tmp_path):
    arguments = ("inspect", "--corpus", call, "--draw", tmp_path / "call.svg")
    assert jtt_cli(*arguments).code == 0
    assert ">Bob<" in (tmp_path / "call.svg").read_text()
    assert "does not exist yet" in jtt_cli(*arguments).err


def test_simulate_split_and_prepare_feed_each_other(jtt_cli, tmp_path):
    assert jtt_cli("simulate", "--out", tmp_path / "sim", "--conversations=6", "--seconds=10").code == 0
    split = jtt_cli("split", "--corpus", tmp_path / "sim", "--out", tmp_path / "s.csv", "--proportions=1,1,1")
    assert split.out.split() == ["train", "2", "33.3%", "dev", "2", "33.3%", "test", "2", "33.3%"]
    assert jtt_cli("prepare", "--corpus", tmp_path / "s.csv", "--out", tmp_path / "frames").code == 0
    with np.load(tmp_path / "frames/sim0-0000.npz") as arrays:
        assert arrays["activity"].shape == arrays["energy"].shape == (2, 100)
    text = jtt_cli("inspect", "--corpus", tmp_path / "frames").out
    assert "6, 2 train, 2 dev, 2 test" in text
    assert "simulated" in text


def test_a_split_manifest_keeps_names_as_text_and_what_the_flags_settled(jtt_cli, tmp_path):
    talk = files.TALK | {"Cat": [(0, 100)]}
    path = files.write(tmp_path, {"all.rttm": "".join(files.rttm(talk, name) for name in ("=1", "b", "c"))})
    jtt_cli("split", "--corpus", path, "--speakers=Bob,Ann", "--out", tmp_path / "split.csv")
    assert "\n'=1," in (tmp_path / "split.csv").read_text()
    corpus = jtt.load_corpus(tmp_path / "split.csv")
    assert [(c.name, c.labels) for c in corpus] == [(name, ("Bob", "Ann")) for name in ("=1", "b", "c")]


@pytest.mark.parametrize(("command", "out"), [("simulate", ""), ("prepare", ""), ("split", "old.csv")])
def test_nothing_is_overwritten(jtt_cli, call, tmp_path, command, out):
    old = files.write(tmp_path, {"out/old.csv": "kept"})
    corpus = [] if command == "simulate" else ["--corpus", call]
    outcome = jtt_cli(command, *corpus, "--out", old.parent / out)
    assert outcome.code == 1
    assert "--out" in outcome.err
    assert [path.read_text() for path in old.parent.iterdir()] == ["kept"]


def test_a_failed_command_leaves_no_folder(jtt_cli, tmp_path):
    assert (
        "1 to 10,000 conversations" in jtt_cli("simulate", "--out", tmp_path / "x", "--conversations=0").err
    )
    assert not any(tmp_path.iterdir())


def test_these_commands_load_neither_jax_nor_scipy(tmp_path):
    script = """if True:
        import sys
        from jtt.cli.main import main
        main("simulate --out=sim --conversations=3 --seconds=5".split())
        main("split --corpus=sim --out=split.csv".split())
        main("prepare --corpus=split.csv --out=frames".split())
        main("inspect --corpus=sim/sim0-0000.wav".split())
        assert not {"jax", "scipy", "matplotlib"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
