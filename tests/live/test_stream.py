import shutil
from dataclasses import replace

import jax
import numpy as np
import pytest
import soundfile

import jtt
from jtt.analysis.events import find_silences, shift_probabilities


def cuts(length, seed):
    """Pieces of every size, empty ones included."""
    edges = np.sort(np.random.default_rng(seed).integers(0, length, 150) // 7 * 7)
    return [slice(start, stop) for start, stop in zip([0, *edges], [*edges, length], strict=True)]


def streamed(stream, chunks):
    return np.hstack([stream.probabilities[:, None], *(stream.push(**chunk) for chunk in chunks)])[:, :-1]


def detected(path, folder):
    return jtt.load_corpus(shutil.copy(path, folder)).conversations[0]


def test_flags_alone_agree_with_offline_prediction(call):
    conversation, model = call[0], jtt.load_model("switchboard")
    found = streamed(jtt.Stream(model), [{"activity": conversation.activity[:, at]} for at in cuts(400, 0)])
    np.testing.assert_allclose(found, model.predict(conversation), atol=1e-5)


@pytest.mark.parametrize("floats", [False, True])
def test_audio_and_flags_cut_differently_agree_with_offline_prediction(mixture, call, floats):
    conversation, _, samples, rate = call
    samples = samples / 2**15 if floats else samples
    pieces = zip(cuts(len(samples), 1), cuts(conversation.frames, 2), strict=True)
    chunks = [{"audio": samples[one], "activity": conversation.activity[:, other]} for one, other in pieces]
    found = streamed(jtt.Stream(mixture, rate, detect=False), chunks)
    np.testing.assert_allclose(found, mixture.predict(conversation), atol=1e-5)


def test_audio_alone_agrees_with_offline_prediction(mixture, call, tmp_path):
    _, path, samples, rate = call
    found = streamed(jtt.Stream(mixture, rate), [{"audio": samples[at]} for at in cuts(len(samples), 3)])
    np.testing.assert_allclose(found, mixture.predict(detected(path, tmp_path)), atol=1e-5)


@pytest.mark.parametrize("annotated", [True, False])
def test_the_future_changes_no_prediction(mixture, call, tmp_path, annotated):
    """From files to probabilities, with other audio and labels from the start of frame 200 on."""
    conversation, _, samples, rate = call
    noise = np.random.default_rng(0).integers(-20_000, 20_000, (15 * rate, 2), np.int16)
    for name, audio in {"before": samples, "after": np.vstack([samples[: 20 * rate], noise])}.items():
        soundfile.write(tmp_path / f"{name}.wav", audio, rate)
        spans = [
            (s / 1e6, e / 1e6, who)
            for who, own in zip("AB", conversation.segments, strict=True)
            for s, e in own
        ]
        if name == "after":
            spans = [(s, min(e, 20), who) for s, e, who in spans if s < 20] + [(20, 30, "A"), (20, 33, "B")]
        lines = "".join(
            f"SPEAKER {name} 1 {s:.6f} {e - s:.6f} <NA> <NA> {who} <NA> <NA>\n" for s, e, who in spans
        )
        if annotated:
            (tmp_path / f"{name}.rttm").write_text(lines)
    corpus = jtt.load_corpus(tmp_path, channels="keep", **{"speakers": ("A", "B")} if annotated else {})
    after, before = mixture.predict_all(corpus)
    np.testing.assert_array_equal(after[:, :201], before[:, :201])
    assert np.abs(after[:, 201] - before[:, 201]).max() > 1e-3


def test_the_live_shift_probability_is_the_one_that_is_evaluated(mixture, call):
    conversation, _, samples, rate = call
    silences, stream = (
        find_silences(conversation, mixture.framing, 250_000),
        jtt.Stream(mixture, rate, detect=False),
    )
    (expected,) = shift_probabilities(mixture, [conversation], [silences], 200_000, 1)
    assert len(expected) > 2
    for stop, speaker, probability in zip(
        (silences.start + 200_000) // 100_000, silences.speaker, expected, strict=True
    ):
        start = stream.frames
        stream.push(
            samples[start * rate // 10 : stop * rate // 10], activity=conversation.activity[:, start:stop]
        )
        assert stream.shift_probability(speaker) == pytest.approx(probability[0], abs=1e-5)


def test_batched_calls_are_independent_and_can_restart():
    model, flags = jtt.load_model("switchboard"), np.random.default_rng(0).random((30, 3, 2)) < 0.5
    streams = jtt.Streams(model, 3)
    for index, frame in enumerate(flags):
        streams.reset([1] if index == 12 else [])
        found = streams.step(activity=frame)
    for call, first in enumerate([0, 12, 0]):
        alone = jtt.Stream(model)
        np.testing.assert_allclose(found[call], alone.push(activity=flags[first:, call].T)[:, -1], atol=1e-5)
        assert streams.shift_probability([0, 1, 1])[call] == pytest.approx(
            alone.shift_probability(min(call, 1)), abs=1e-5
        )


def test_batched_audio(mixture, call):
    *_, samples, rate = call
    audio = np.stack([samples[: 5 * rate], samples[5 * rate : 10 * rate]])
    streams = jtt.Streams(mixture, 2, rate)
    for frame in np.split(audio, 50, axis=1):
        streams.step(frame)
    expected = [jtt.Stream(mixture, rate).push(own)[:, -1] for own in audio]
    np.testing.assert_allclose(streams.probabilities, expected, atol=1e-5)
    with pytest.raises(jtt.JttError, match=r"shape \(2, 800, 2\)"):
        streams.step(audio[:, :799])


def test_the_state_does_not_grow_and_nothing_compiles(mixture, call, caplog):
    *_, samples, rate = call
    stream = jtt.Stream(mixture, rate)

    def size():
        return sum(np.size(part) for part in jax.tree.leaves([stream._heard, stream._stepper._state]))

    first = size()
    with jax.log_compiles():
        for at in cuts(len(samples), 4):
            stream.push(samples[at])
        stream.shift_probability(0)
    assert size() == first
    assert "ompil" not in caplog.text


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        ({"audio": np.zeros((900, 1), np.int16)}, "channel for each party"),
        ({"audio": np.zeros((2, 900))}, "channel for each party"),
        ({"audio": np.full((900, 2), np.nan), "activity": [1, 0]}, "sample nan"),
        ({"audio": np.full((900, 2), 3000.0)}, "from -1 to 1"),
        ({"audio": np.zeros((900, 2), np.int32)}, "int16"),
        ({"audio": b"\0\0\0\0"}, "real numbers"),
        ({"audio": np.zeros((900, 2)), "activity": [0.7, 0.1]}, "only 0 and 1"),
        ({"activity": [1, 0, 1]}, "two parties"),
        ({"activity": np.ones((2, 400))}, "needs audio"),
        ({"features": {"pitch": [0, 0]}}, "does not take feature 'pitch'"),
        ({}, "needs audio, activity or features"),
    ],
)
def test_a_refused_chunk_leaves_the_stream_as_it_was(mixture, call, chunk, message):
    conversation, _, samples, rate = call
    stream = jtt.Stream(mixture, rate, detect=False)
    stream.push(samples[:12_345], activity=conversation.activity[:, :20])
    with pytest.raises(jtt.JttError, match=message):
        stream.push(**chunk)
    found = stream.push(samples[12_345 : 5 * rate], activity=conversation.activity[:, 20:50])
    np.testing.assert_allclose(found[:, -1], mixture.predict(conversation)[:, 50], atol=1e-5)


def test_what_cannot_run_live(mixture):
    with pytest.raises(jtt.JttError, match="needs audio"):
        jtt.Stream(mixture)
    with pytest.raises(jtt.JttError, match="sample_rate, which is never assumed"):
        jtt.Stream("switchboard").push(np.zeros((800, 2)))
    with pytest.raises(jtt.JttError, match="--statistics=conversation"):
        jtt.Stream(replace(mixture, statistics="conversation"), 8000)
    with pytest.raises(jtt.JttError, match="--alignment=centred"):
        jtt.Streams(replace(mixture, framing=jtt.Framing(alignment="centred")), 2, 8000)
