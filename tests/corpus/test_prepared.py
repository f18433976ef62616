"""Conversations from arrays, prepared folders and the simulator."""

import json
from dataclasses import asdict

import numpy as np
import pytest

import jtt
from jtt import Conversation, Framing, JttError
from tests.corpus import files

SIMULATED = jtt.simulate_corpus(4, 20, seed=3)


def assert_same(first, second):
    np.testing.assert_equal(asdict(first), asdict(second))


def test_a_prepared_corpus_is_the_corpus(tmp_path):
    jtt.save_corpus(SIMULATED, tmp_path)
    assert_same(jtt.load_corpus(tmp_path), SIMULATED)
    centred = Framing(alignment="centred")
    assert_same(jtt.load_corpus(tmp_path, framing=centred), jtt.simulate_corpus(4, 20, 3, framing=centred))
    with pytest.raises(JttError, match="prepared with --frame_ms=100"):
        jtt.load_corpus(tmp_path, framing=Framing(50))


def test_the_users_own_arrays_are_features_and_their_edits_count(tmp_path):
    jtt.save_corpus(SIMULATED, tmp_path)
    arrays = dict(np.load(path := min(tmp_path.iterdir())))
    np.savez(path, **arrays | {"pitch": np.full((2, 200), 120), "activity": np.ones((2, 200)), "rate": 8000})
    (conversation,) = jtt.load_corpus(path)
    assert set(conversation.features) == {"energy", "pitch"}
    assert files.spans_of(conversation) == [[(0, 20_000)]] * 2


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"speech": np.eye(2)}, "no `activity`"),
        ({"activity": np.ones((5, 2))}, "Transpose"),
        ({"activity": np.ones((2, 0))}, "no frames"),
        ({"activity": np.eye(2) / 2}, "only 0 and 1"),
        ({"activity": np.eye(2), "pitch": np.ones((2, 3))}, "3 frames"),
        ({"activity": np.eye(2), "pitch": [[1, 1], [1, np.nan]]}, "frame 1 of party b"),
        ({"activity": np.array([{}])}, "not a readable"),
        ({"activity": np.eye(2), "jtt_about": json.dumps({"version": 2})}, "version 2"),
    ],
)
def test_unusable_arrays_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "call.npz", **arrays)
    with pytest.raises(JttError, match=f"call.npz.*{message}"):
        jtt.load_corpus(tmp_path)


def test_names_must_differ_as_file_names():
    with pytest.raises(JttError, match="Repeated: A, a"):
        jtt.Corpus([Conversation("a", np.eye(2)), Conversation("A", np.eye(2))])


@pytest.mark.parametrize(("alignment", "frames"), [("causal", [1, 2]), ("centred", [2, 3])])
def test_a_frame_is_speech_if_its_label_time_is(alignment, frames):
    activity = Framing(alignment=alignment).activity(np.array([[150_000, 350_000]]), 5)
    assert np.flatnonzero(activity).tolist() == frames


def test_the_written_simulation_is_the_one_in_memory(tmp_path):
    written = jtt.load_corpus(jtt.write_simulation(tmp_path, 4, 20, seed=3))
    assert written.simulated
    for first, second in zip(written, SIMULATED, strict=True):
        np.testing.assert_equal(asdict(first) | {"labels": ("a", "b")}, asdict(second))


def test_simulated_talk_has_pauses_gaps_and_overlaps():
    (summary,) = jtt.summarise(jtt.simulate_corpus(1, 600))
    assert min(summary.speech_seconds) > 150
    assert 5 < summary.overlap_seconds < 60
    assert min(len(summary.pause_seconds), len(summary.gap_seconds)) > 50


@pytest.mark.parametrize("informative", [True, False])
def test_simulated_loudness_trails_off_only_if_it_is_to_inform(informative):
    (conversation,) = jtt.simulate_corpus(1, 1200, informative_loudness=informative)
    speech, energy = conversation.activity[0], conversation.features["energy"][0, 2:-1]
    within = speech[:-3] & speech[1:-2] & speech[2:-1]
    drop_db = 10 * (energy[within & speech[3:]].mean() - energy[within & ~speech[3:]].mean())
    assert drop_db > 3 if informative else abs(drop_db) < 0.5
