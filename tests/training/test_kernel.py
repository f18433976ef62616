"""The packed, blocked kernel against one network at a time."""

import jax
import numpy as np
import pytest

import jtt
from jtt.features.contexts import Inputs
from jtt.training import kernel
from jtt.training.packing import Member, Shape, pack_networks
from jtt.training.problems import CountedProblem
from jtt.training.workspace import Workspace
from tests.training import oracle

MEMBERS = [Member(1, 6), Member(5, 6, seed=1), Member(3, 2)]
# One place stays empty, and 128 divides no set.
SHAPE, BLOCK = Shape(networks=4, units=8, tiles=5, tile=4), 128


@pytest.fixture(params=["listed", "counted"])
def setting(request, small_corpus):
    workspace = Workspace(small_corpus, jtt.Training(), 3)
    inputs = Inputs("q" if request.param == "counted" else "z-speech", "ci", 3)
    problem = listed = workspace.problem(inputs, "next")
    if request.param == "counted":
        problem = CountedProblem.of(workspace.tallies(inputs, "next"), 6, 6, [1])
    train = np.arange(listed.parts.train.stop)
    return problem, listed.inputs(train), listed.data.labels[train].astype(float)


def test_values_gradients_and_curvatures(setting):
    problem, inputs, labels = setting
    packed = pack_networks(MEMBERS, SHAPE, problem, "float32", BLOCK)
    rng = np.random.default_rng(0)
    direction = rng.normal(size=packed.start.shape).astype(np.float32) / 4
    arguments = packed.pack, problem.data, problem.train(1), packed.start
    values, grad = jax.jit(kernel.value_and_grad)(*arguments)
    bends = jax.jit(kernel.curvature)(*arguments, direction)

    def losses(distance):
        moved = packed.start.astype(float) + distance * direction.astype(float)
        each = zip(packed.networks(moved), MEMBERS, strict=True)
        return np.array(
            [oracle.nats(network, inputs[:, : member.inputs], labels) for network, member in each]
        )

    slopes = (grad * direction).sum(axis=(1, 2))
    before, here, after = losses(-1e-4), losses(0), losses(1e-4)
    np.testing.assert_allclose(values[:3], here, rtol=1e-5)
    np.testing.assert_allclose(slopes[:3], (after - before) / 2e-4, atol=1e-5)
    np.testing.assert_allclose(bends[:3], (after - 2 * here + before) / 1e-8, atol=1e-4)
    assert not grad[packed.pack.scales == 0].any()


def test_a_slot_for_each_tile_gives_the_same_gradients(setting):
    problem, found = setting[0], []
    for by_tile in (False, True):
        packed = pack_networks(MEMBERS, SHAPE, problem, "float32", BLOCK, by_tile)
        values, grad = jax.jit(kernel.value_and_grad)(
            packed.pack, problem.data, problem.train(1), packed.start
        )
        found.append([[values[own.stop - 1] for own in packed.slots], packed.networks(packed.start - grad)])
    for one, other in zip(*map(jax.tree.leaves, found), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-6)


def test_a_diverged_network_leaves_the_others_alone(setting):
    problem = setting[0]
    packed = pack_networks(MEMBERS, SHAPE, problem, "float32", BLOCK)
    sound = jax.jit(kernel.value_and_grad)(packed.pack, problem.data, problem.train(1), packed.start)
    sound = jax.tree.map(np.array, sound)
    packed.start[1] = np.inf
    mixed = jax.jit(kernel.value_and_grad)(packed.pack, problem.data, problem.train(1), packed.start)
    assert np.isnan(mixed[0][1])
    for one, other in zip(jax.tree.leaves(sound), jax.tree.leaves(mixed), strict=True):
        np.testing.assert_array_equal(one[::2], other[::2])
