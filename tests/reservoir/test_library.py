import doctest

import jax
import numpy as np
import pytest

import jtt
from jtt.models.collectors import advance
from jtt.models.driver import Driver
from jtt.models.reservoir import draw_reservoir
from jtt.models.sequences import Arrays
from jtt.training import grid, sequences
from tests.reservoir import oracle

PAPER = {"activation": "tanh", "intercept": False}
PAIRS = [2.0 * oracle.dialogue(frames, seed) - 1 for seed, frames in enumerate([3000, 1200, 2100, 17, 900])]
X, Y = [pair[1] for pair in PAIRS], [pair[0] for pair in PAIRS]
SMALL = {"units": 20, "connectivity": 0.3, "window": 1}


@pytest.fixture(scope="module")
def network():
    return jtt.fit_reservoir(X, Y, **PAPER)


@pytest.mark.parametrize("module", [sequences, grid])
def test_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"spectral_radius": 0},
        SMALL | {"spectral_radius": 0.9, "leak_rate": 0.3},
        SMALL | {"spectral_radius": 0.99, "leak_rate": 0.01, "input_scale": 0.1},
        # It never forgets, rounding included, so no warm-up can stand in for the whole past.
        SMALL | {"spectral_radius": 1.3, "leak_rate": 0.9, "input_scale": 0.001, "seed": 1},
    ],
)
def test_states_match_the_oracle(settings):
    settings = jtt.ReservoirSettings(**settings)
    reservoir = draw_reservoir(settings, settings.window)
    assert np.abs(np.linalg.eigvals(reservoir.matrix)).max() == pytest.approx(settings.spectral_radius, 1e-4)
    found = list(jtt.collect_states(X, [settings]))
    assert [each.sequence for each in found] == list(range(len(X)))
    for inputs, each in zip(X, found, strict=True):
        expected = oracle.states(reservoir, inputs, settings.window)
        np.testing.assert_allclose(each.states, expected, atol=2e-5 if settings.spectral_radius < 1 else 2e-4)


def test_padding_to_a_common_shape_changes_no_state():
    reservoirs = jtt.reservoir_grid(seed=range(12))
    for settings, _, states in jtt.collect_states(X[4], reservoirs):
        np.testing.assert_allclose(states, oracle.states(draw_reservoir(settings, 30), X[4], 30), atol=1e-5)


def test_states_match_reservoirpy(network):
    nodes = pytest.importorskip("reservoirpy.nodes")
    peer = nodes.Reservoir(W=network.reservoir.matrix, Win=network.reservoir.input_weights)
    np.testing.assert_allclose(network.states(X[1]), peer.run(oracle.windows(X[1], 30)), atol=1e-5)


@pytest.mark.parametrize(
    "settings, steps",
    [
        *(({"input_scale": scale}, None) for scale in (1, 0.3, 0.1, 0.01)),
        ({}, 12),
        ({"spectral_radius": 0, "window": 2}, None),
    ],
)
def test_outputs_match_the_pseudo_inverse(settings, steps):
    x, y = ([each[:steps] for each in part] for part in (X, Y))
    network = jtt.fit_reservoir(x, y, **PAPER, **settings)
    states = np.vstack([oracle.states(network.reservoir, each, network.settings.window) for each in x])
    assert (np.linalg.matrix_rank(states) < 100) == ("input_scale" not in settings)
    expected = np.tanh(states @ np.linalg.pinv(states, 1e-12) @ np.arctanh(0.9 * np.concatenate(y)))
    np.testing.assert_allclose(np.concatenate(network.predict(x)), expected, atol=1e-3)


@pytest.mark.parametrize("options", [PAPER, {}])
def test_leave_one_out_equals_refitting(options):
    reservoirs = jtt.reservoir_grid(ridge=[0, 50], seed=[0, 1], washout=20)
    fits = jtt.fit_reservoirs(X, Y, reservoirs, folds=len(X), **options)
    for fitted in fits[1:3]:
        squares = []
        for out, held_out in enumerate(fitted.by_fold):
            rest = X[:out] + X[out + 1 :], Y[:out] + Y[out + 1 :]
            expected = jtt.fit_reservoir(*rest, **options, **vars(held_out.settings)).predict(X[out])
            np.testing.assert_allclose(held_out.predict(X[out]), expected, atol=2e-4)
            squares.append((expected - Y[out])[20:] ** 2)
        assert fitted.error == pytest.approx(np.concatenate(squares).mean(), 1e-4)


def test_many_inputs_and_outputs_with_ridge_washout_and_intercept():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(3, 400, 4))
    y = np.stack([x[..., 0] * x[..., 1] + 1000, np.roll(x[..., 2], 1, axis=1)], axis=-1)
    network = jtt.fit_reservoir(x, y, **SMALL | {"window": 3}, ridge=2.0, washout=10, leak_rate=0.7)
    states = np.vstack([oracle.states(network.reservoir, each, 3)[10:] for each in x])
    expected = oracle.ridge_outputs(states, y[:, 10:].reshape(-1, 2), 2.0)
    np.testing.assert_allclose(network.predict(x)[:, 10:].reshape(-1, 2), expected, atol=1e-3)


def test_a_tiny_held_out_error_is_not_lost_in_rounding(network):
    exact = [states @ np.linspace(-1, 1, 100) for states in network.states(X)]
    (fitted,) = jtt.fit_reservoirs(X, exact, [network.settings], folds=2)
    errors = [(fitted.by_fold[i % 2].predict(x) - exact[i]) ** 2 for i, x in enumerate(X)]
    assert fitted.error == pytest.approx(np.concatenate(errors).mean(), 0.05)


def test_answers_have_the_form_of_the_question(network):
    assert network.predict(X[3].tolist()).shape == (17,)
    assert network.predict(np.zeros((2, 5, 1))).shape == (2, 5)
    assert [each.shape for each in network.states(X[3:])] == [(17, 100), (900, 100)]
    np.testing.assert_array_equal(network.decide(X)[1], network.predict(X)[1] > 0)


def test_new_lengths_compile_nothing(network):
    network.predict(X)
    kernels = advance._cache_size()
    network.predict([X[0][:777], np.tile(X[0], 20)])
    assert advance._cache_size() == kernels


def test_saving_and_loading(network, tmp_path):
    network.save(path := tmp_path / "network.npz")
    loaded = jtt.load_reservoir(path)
    assert loaded.settings == network.settings
    np.testing.assert_array_equal(loaded.predict(X[1]), network.predict(X[1]))
    with np.load(path) as saved:
        np.savez(tmp_path / "wrong.npz", **dict(saved) | {"sources": saved["sources"] + 100})
    (tmp_path / "short.npz").write_bytes(path.read_bytes()[:5000])
    for name in ("wrong.npz", "short.npz"):
        with pytest.raises(jtt.JttError, match="damaged"):
            jtt.load_reservoir(tmp_path / name)


def test_weights_without_a_loop_are_drawn_again():
    for settings in jtt.reservoir_grid(units=10, connectivity=0.02, seed=range(20)):
        radius = np.abs(np.linalg.eigvals(draw_reservoir(settings, 1).matrix)).max()
        assert radius == pytest.approx(0.05, 1e-4)


def test_constant_inputs_give_the_mean():
    network = jtt.fit_reservoir(np.zeros(50), np.arange(50))
    np.testing.assert_allclose(network.predict(np.zeros(3)), 24.5)


@pytest.mark.parametrize(
    "inputs, targets, settings, message",
    [
        (X, Y, {"connectivity": 1e-7}, "too sparse to have a spectral radius"),
        (X, Y, {"washout": 3000}, "leaves nothing to fit"),
        (X, Y, {"unit": 3}, "Did you mean 'units'"),
        (X, Y, {"leak_rate": float("nan")}, "leak_rate must be"),
        (X, Y, {"units": 10**6}, "units must be"),
        (X, Y[1:], {}, "5 sequences"),
        (X[0], Y[1], {}, "3,000 steps of inputs"),
        ([1, np.nan], [1, 2], {}, "nan at step 1"),
        ([[1, 2], [3]], [1, 2], {}, "unequal length"),
        ([], [], {}, "no sequence"),
        (["a"], [1], {}, "real numbers"),
        ([1, 2], [1, 2], {"activation": "tanh"}, "between -1 and 1"),
    ],
)
def test_mistakes_are_named(inputs, targets, settings, message):
    with pytest.raises(jtt.JttError, match=message):
        jtt.fit_reservoir(inputs, targets, **settings)


def test_vmapping_over_reservoirs_as_on_a_gpu_changes_nothing():
    reservoirs = [draw_reservoir(each, 1) for each in jtt.reservoir_grid(**SMALL, leak_rate=[1, 0.5])]
    stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *reservoirs)
    driver = Driver(stacked, Arrays([x[:, None] for x in X]), window=1, warm_up=2, device=jax.devices()[0])
    driver.at_once = True
    ((_, states),), (moments,) = driver.outputs([1], None), driver.moments([1], 0, "float64")
    for reservoir, own, gram in zip(reservoirs, states, moments.gram, strict=True):
        np.testing.assert_allclose(own.T, expected := oracle.states(reservoir, X[1], 1), atol=1e-5)
        np.testing.assert_allclose(gram[:-1, :-1], expected.T @ expected, atol=1e-2)
    assert driver.warm_up > 2
