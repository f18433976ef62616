import numpy as np
import pytest

import jtt
from benchmarks.reading import detector_hits
from jtt.features.detector import Detector, decide, init
from tests.corpus import files


def oracle(energy):
    """The rule one frame at a time, for frames of 100 ms."""
    levels, result = 10 * energy.T.astype(float), []
    peak, best, speaking = np.full(2, -np.inf), np.full(2, -60.0), np.zeros(2, bool)
    for frame, level in enumerate(levels):
        floor = levels[max(0, frame - 99) : frame + 1].min(axis=0)
        peak = np.maximum(peak - 0.01, level)
        near = np.max([peak - 24, peak[::-1] - 45, [-62, -62]], axis=0)
        loud, audible = level > np.maximum(floor + 6, near), level > np.maximum(floor + 2, near - 8)
        lead = level - level[::-1]
        best = np.maximum(best - 0.01, np.where(loud, np.minimum(lead, 60), -60))
        if best.sum() > 15:
            lead -= (best - best[::-1]) / 2
        speaking = (loud & (lead > -6)) | (speaking & audible & (lead > -12))
        result.append(speaking)
    return np.array(result).T


def detect(samples):
    detector = Detector(8000)
    return detector.step(detector.init(), samples)[1]


def test_decisions_agree_with_the_oracle_in_chunks_of_any_size():
    rng = np.random.default_rng(0)
    energy = rng.uniform(-7, -2, (2, 200)).repeat(4, axis=1) + rng.normal(0, 0.4, (2, 800)) + [[0], [-1]]
    state, pieces = init(jtt.Framing()), []
    for chunk in np.split(energy, [0, 1, 2, 5, *range(150, 300), 555], axis=1):
        state, piece = decide(state, chunk, jtt.Framing())
        pieces.append(piece)
    expected = oracle(energy)
    assert 0.2 < expected.mean() < 0.8
    np.testing.assert_array_equal(np.concatenate(pieces, axis=1), expected)


def test_crosstalk_is_not_speech():
    samples = files.sound({"a": [(500, 1500), (3000, 4500)], "b": [(2000, 3500)]})
    activity = detect((samples + 0.18 * samples[:, ::-1]) * [1, 0.5])
    assert [np.flatnonzero(np.diff(row)).tolist() for row in activity] == [[4, 14, 29, 44], [19, 34]]


def test_silence_and_steady_noise_are_not_speech():
    assert not detect(np.zeros((80_000, 2))).any()
    assert not detect(np.random.default_rng(0).normal(0, 0.05, (80_000, 2))).any()


@pytest.mark.parametrize("frame", [7, 22, 33])
def test_a_loaded_recording_does_not_depend_on_its_future(read, frame):
    samples = files.sound()
    before = read({"call.wav": samples})
    samples[800 * frame :] = samples[800 * frame :, ::-1] * 4
    after = read({"call.wav": samples})
    np.testing.assert_array_equal(before.activity[:, :frame], after.activity[:, :frame])
    np.testing.assert_array_equal(before.features["energy"][:, :frame], after.features["energy"][:, :frame])
    assert (before.activity[:, frame:] != after.activity[:, frame:]).any()


def test_a_corpus_says_that_its_speech_was_detected(load):
    corpus = load({"call.wav": files.sound()})
    assert corpus.detected
    assert "detected" in corpus.notes[0]
    np.testing.assert_array_equal(corpus.conversations[0].activity, detect(files.sound()))


def test_degraded_real_calls_agree_with_their_annotation(test_data):
    for condition, hits in detector_hits(test_data / "harper-valley").items():
        assert hits.mean() >= 0.94, condition
