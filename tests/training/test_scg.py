import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from jtt import scg
from tests.training import oracle


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


def rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def iterates(objective, start, steps):
    def step(state, _):
        state = scg.step(state, jax.value_and_grad(objective), scg.curvature_of(objective), len(start))
        return state, state

    return jax.lax.scan(step, scg.init(jnp.array(start)), length=steps + 1)[1]


@pytest.mark.parametrize("start", [[-1.2, 1.0, 0.5], [0.0, 1.0, 2.0], [0.1, 0.9, -0.3]])
def test_first_iterates_are_those_of_the_paper(start):
    expected = oracle.scg(rosenbrock, np.array(start), 12)
    np.testing.assert_allclose(iterates(rosenbrock, start, 12).params[1:], expected, atol=1e-5)


def test_a_quadratic_takes_as_many_steps_as_it_has_dimensions():
    factor = np.random.default_rng(0).normal(size=(5, 5))
    matrix, target = factor @ factor.T + np.eye(5), np.arange(5.0)
    found = iterates(lambda x: x @ matrix @ x / 2 - target @ x, [0.0] * 5, 5).params[-1]
    np.testing.assert_allclose(found, np.linalg.solve(matrix, target), atol=1e-4)


def test_the_value_never_rises():
    assert (np.diff(iterates(rosenbrock, [-1.2, 1.0, 0.5], 100).value) <= 0).all()


def test_rosenbrock_under_jit_and_vmap_where_one_start_is_hopeless():
    starts = jnp.array([[-1.2, 1.0], [np.nan, 0.0], [3.0, -2.0]])
    result = jax.jit(jax.vmap(lambda start: scg.minimize(rosenbrock, start)))(starts)
    assert result.status.tolist() == [scg.Status.CONVERGED, scg.Status.FAILED, scg.Status.CONVERGED]
    np.testing.assert_allclose(result.params[::2], 1, atol=1e-6)


def test_xor_on_a_pytree():
    inputs, labels = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.array([0, 1, 1, 0])

    def log_odds(w):
        return jnp.tanh(inputs @ w["in"] + w["bias"]) @ w["out"]

    rng = np.random.default_rng(0)
    start = {"in": rng.normal(size=(2, 4)), "bias": rng.normal(size=4), "out": rng.normal(size=4)}
    result = scg.minimize(
        lambda w: optax.sigmoid_binary_cross_entropy(log_odds(w), labels).mean(), start, 200
    )
    assert result.value < 1e-3
    assert (log_odds(result.params) > 0).tolist() == labels.tolist()


def test_a_trial_outside_the_domain_is_only_a_rejected_step():
    result = scg.minimize(lambda x: (x - jnp.log(x)).sum(), jnp.array([10.0]))
    assert result.status == scg.Status.CONVERGED
    np.testing.assert_allclose(result.params, 1, atol=1e-6)


def test_no_step_is_longer_than_the_limit():
    def objective(x):
        return ((x - 50) ** 2).sum()

    state = scg.init(jnp.zeros(2))
    for _ in range(4):
        state = scg.step(state, jax.value_and_grad(objective), scg.curvature_of(objective), 2, longest_step=1)
    assert np.linalg.norm(state.params) == pytest.approx(3)


def test_the_optax_form_takes_the_same_steps():
    optimizer, start = scg.scg(), [-1.2, 1.0, 0.5]

    def step(carry, _):
        params, state = carry
        value, grad = optax.value_and_grad_from_state(rosenbrock)(params, state=state)
        updates, state = optimizer.update(grad, state, params, value=value, grad=grad, value_fn=rosenbrock)
        return (optax.apply_updates(params, updates), state), optax.apply_updates(params, updates)

    found = jax.lax.scan(step, (jnp.array(start), optimizer.init(jnp.array(start))), length=15)[1]
    np.testing.assert_allclose(found, iterates(rosenbrock, start, 15).params[1:], atol=1e-8)
