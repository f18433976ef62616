import math
from fractions import Fraction

import jax
import numpy as np
import pytest

from jtt import Framing, JttError
from jtt.features.device_energy import framed_energy
from jtt.features.energy import SILENT_ENERGY, EnergyMeter


def oracle(samples, rate, frame_ms=100, window_ms=200):
    step, width = Fraction(str(frame_ms)) * rate / 1000, round(window_ms * rate / 1000)
    hann = 1 - np.cos(2 * np.pi * np.arange(width) / width)
    padded = np.concatenate([np.zeros((width, samples.shape[1])), samples.astype(float)])
    ends = [math.ceil(frame * step) for frame in range(1, int(len(samples) / step) + 1)]
    return np.log10(1e-10 + np.array([hann @ padded[end : end + width] ** 2 for end in ends]).T / hann.sum())


def noise(rate, seconds, channels=2):
    rng = np.random.default_rng(0)
    levels = 10 ** rng.uniform(-4, -1, (int(rate * seconds) // 50 + 1, channels)).repeat(50, axis=0)
    return (rng.standard_normal(levels.shape) * levels).astype(np.float32)[: int(rate * seconds)]


def measure(samples, rate, framing=None):
    meter = EnergyMeter(rate, framing or Framing())
    return meter.step(meter.init(samples.shape[1]), samples)[1]


@pytest.mark.parametrize(
    ("rate", "frame_ms", "window_ms"),
    [
        (8000, 100, 200),
        (11025, 100, 200),
        (44100, 33.3, 250),
        (48000, 100, 25),
        (16000, 20, 200),
        (8000, 1000, 9000),
    ],
)
def test_energy_agrees_with_the_oracle(rate, frame_ms, window_ms):
    samples = noise(rate, 9.77)
    measured = measure(samples, rate, Framing(frame_ms, window_ms))
    np.testing.assert_allclose(measured, oracle(samples, rate, frame_ms, window_ms), atol=1e-5)


def test_integer_samples_are_scaled_to_one():
    samples = (noise(8000, 40, channels=1) * 2**15).astype(np.int16)
    np.testing.assert_allclose(measure(samples, 8000), oracle(samples / 2**15, 8000), atol=1e-5)


@pytest.mark.parametrize("rate", [8000, 11025])
def test_chunks_of_any_size_equal_the_oracle_and_keep_a_constant_state(rate):
    samples, meter = noise(rate, 30), EnergyMeter(rate)
    cuts = np.sort(
        [0, 1, 2, 2, 1102, 1103, 17 * rate + 1, *np.random.default_rng(1).integers(0, 4 * rate, 40)]
    )
    state, pieces = meter.init(), []
    for chunk in np.split(samples, cuts):
        state, piece = meter.step(state, chunk)
        pieces.append(piece)
        assert state.tail.shape == (rate // 5, 2)
    np.testing.assert_allclose(np.concatenate(pieces, axis=1), oracle(samples, rate), atol=1e-5)


def test_a_frame_does_not_depend_on_later_samples():
    samples = noise(11025, 3)
    changed = np.where(np.arange(len(samples))[:, None] >= 1.1 * 11025, 1, samples)
    before, after = measure(samples, 11025), measure(changed, 11025)
    np.testing.assert_array_equal(before[:, :11], after[:, :11])
    assert (before[:, 11] != after[:, 11]).all()


def test_windows_do_not_drift_over_an_hour():
    click = np.zeros((11025 * 3600, 1), np.int16)
    click[-11025] = 2**14
    assert measure(click, 11025).argmax() == 35990


def test_digital_silence_has_the_stated_energy():
    np.testing.assert_allclose(measure(np.zeros((8000, 2), np.float32), 8000), SILENT_ENERGY, atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 11025])
def test_energy_on_jax_maps_over_recordings_and_agrees_with_the_oracle(rate):
    recordings = noise(rate, 10).reshape(2, -1, 2)
    measured = jax.vmap(lambda samples: framed_energy(samples, rate))(recordings)
    np.testing.assert_allclose(measured, [oracle(samples, rate) for samples in recordings], atol=1e-5)


def test_an_impossible_rate_is_refused():
    with pytest.raises(JttError, match="sample rate"):
        EnergyMeter(16)
