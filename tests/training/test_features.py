from dataclasses import replace

import numpy as np
import pytest

import jtt
from jtt.features.contexts import Inputs
from jtt.features.counts import find_histories
from jtt.features.loudness import LOUDNESS
from jtt.features.targets import Target
from jtt.training.sampling import Strata
from jtt.training.workspace import Workspace
from tests.training import oracle

NAMES = ["q", *LOUDNESS]


def conversations(lengths=(70, 1, 600, 45)):
    rng, found = np.random.default_rng(0), []
    for index, frames in enumerate(lengths):
        activity = np.cumsum(rng.random((2, frames)) < 0.2, axis=1) % 2 if frames > 1 else np.ones((2, 1))
        features = {"energy": rng.normal(-6 + 3 * activity), "pitch": rng.normal(size=(2, frames))}
        found.append(jtt.Conversation(str(index), activity, features, split="train" if index < 3 else "dev"))
    return found


def inputs_of(each, inputs, statistics="running"):
    problem = Workspace(jtt.Corpus(each), jtt.Training(statistics=statistics), inputs.context).problem(
        inputs, "next"
    )
    return problem.inputs(np.arange(problem.parts.bounds[-1]))


def activity_contexts(each, context, parties):
    return np.vstack(
        [oracle.contexts(np.pad(c.activity, [(0, 0), (1, 0)])[None], context, parties) for c in each]
    )


@pytest.mark.parametrize("statistics", ["running", "conversation"])
def test_all_22_features_and_their_contexts(statistics):
    each = conversations((70, 30, 50, 45))
    energy, active = (
        np.hstack(part) for part in zip(*((c.features["energy"], c.activity) for c in each[:3]), strict=True)
    )
    prior = [energy.mean(), energy.var(), energy[active].mean(), energy[active].var()]
    prior = prior if statistics == "running" else None

    def expected(c):
        sides = list(zip(c.features["energy"].astype(float), c.activity, strict=True))
        return oracle.contexts(
            np.array([[oracle.loudness(n, *side, prior) for side in sides] for n in NAMES]), 3, 2
        )

    assert len(NAMES) == 22
    found = inputs_of(each, Inputs("+".join(NAMES), "ci", 3), statistics)
    np.testing.assert_allclose(found, np.vstack([*map(expected, each)]), atol=1e-4)


def test_the_users_own_feature_with_one_party():
    each = conversations()
    padded = [np.pad([c.features["pitch"], c.activity], [(0, 0), (0, 0), (1, 0)]) for c in each]
    expected = np.vstack([oracle.contexts(features, 4, 1) for features in padded])
    np.testing.assert_array_equal(inputs_of(each, Inputs("pitch+q", "ui", 4)), expected)


@pytest.mark.parametrize(("conditioning", "context"), [("ui", 1), ("ci", 4), ("ci", 30)])
def test_counted_histories_are_the_contexts(conditioning, context):
    each, inputs = conversations(), Inputs("q", conditioning, context)
    histories = find_histories(each, inputs, Target())
    np.testing.assert_array_equal(
        histories.bits[histories.cells // 2], activity_contexts(each, context, inputs.parties)
    )
    np.testing.assert_array_equal(histories.cells % 2, np.concatenate([c.activity.ravel() for c in each]))
    assert len(np.unique(histories.bits, axis=0)) == len(histories.bits)


@pytest.mark.parametrize("parties", [1, 2])
def test_an_ngram_interpolates_with_the_best_weights_for_dev(parties):
    each = conversations((700, 1, 600, 500))
    result = jtt.sweep(each, jtt.Grid("ngram", conditioning=["ui", "ci"][parties - 1], context=4)).best()
    train = activity_contexts(each[:3], 4, parties), np.concatenate([c.activity.ravel() for c in each[:3]])
    weights = result.model.components[0].predictor.weights

    def dev(weights):
        return oracle.ngram(*train, weights, activity_contexts(each[3:], 4, parties))

    np.testing.assert_allclose(result.model.predict(each[3]).ravel(), dev(weights), atol=1e-6)
    assert result.dev_bits == pytest.approx(oracle.bits(dev(weights), each[3].activity.ravel()), abs=1e-6)
    for change in 0.05 * np.vstack([np.eye(len(weights)), -np.eye(len(weights))]):
        assert (
            oracle.bits(dev(np.clip(weights + change, 0, 0.9999)), each[3].activity.ravel())
            > result.dev_bits - 1e-6
        )


def test_memory_averages_and_times_the_past():
    (c, *_) = each = conversations()
    found = inputs_of(each, Inputs("memory", "ui", 1))[: c.frames]
    speech = c.activity[0]
    for t in range(1, c.frames):
        decay = np.exp(-0.1 / 0.6)
        assert found[t, 0] == pytest.approx((1 - decay) * speech[:t] @ decay ** np.arange(t)[::-1], abs=1e-3)
        run = 0.1 * (t - np.flatnonzero(np.append(True, speech[1:t] != speech[: t - 1]))[-1])
        assert found[t, 15 if speech[t - 1] else 17] == pytest.approx(run / (run + 0.7), abs=1e-3)


def test_turn_rates_against_a_worked_call():
    a = "############.....###.......................##.."
    b = "....##...................#############........."
    activity = np.array([[mark == "#" for mark in row] for row in (a, b)])
    each = [jtt.Conversation("c", activity, split="train"), conversations()[-1]]
    found = inputs_of(each, Inputs("turn-rates", "ci", 1))[len(a) - 1]

    def average(seconds, frames, height=1):
        decay = np.exp(-0.1 / seconds)
        return height * (1 - decay) * sum(decay ** (len(a) - 2 - t) for t in frames)

    def expected(floor, pauses, resumes, replies):
        taken = [average(seconds, floor[:1], 10) for seconds in (20, 100)]
        return [
            average(60, floor),
            *taken,
            average(100, pauses),
            *(average(100, t, 10) for t in (resumes, replies)),
        ]

    own, other = (
        expected(range(10, 35), [15, 16, 23, 24], [17], [43]),
        expected(range(35, 46), [41, 42], [], [25]),
    )
    np.testing.assert_allclose(found, own + other, rtol=1e-3)


@pytest.mark.parametrize(("name", "size"), [("memory", 35), ("turn-rates", 6)])
def test_a_summary_under_ui_does_not_hear_the_partner(name, size):
    each = conversations()
    other = [replace(each[0], activity=each[0].activity ^ [[False], [True]], segments=None), *each[1:]]
    for conditioning, same in [("ui", True), ("ci", False)]:
        one, two = (inputs_of(c, Inputs(name, conditioning, 1))[:70, :size] for c in (each, other))
        assert np.array_equal(one, two) == same


@pytest.mark.parametrize(
    ("text", "first", "stop"), [("next", 0, 1), ("0.5", 5, 6), ("0-0.2", 0, 2), ("0.6-1.2", 6, 12)]
)
def test_targets(text, first, stop):
    activity = conversations()[0].activity
    expected = [
        [party[t + first : t + stop].mean() > 0.5 for t in range(70 - stop + 1)] for party in activity
    ]
    np.testing.assert_array_equal(Target.parse(text, jtt.Framing()).labels(activity), expected)


@pytest.mark.parametrize(("size", "tolerance"), [(1000, 0.03), (20_000, 1e-6)])
def test_weighted_draws_stand_for_the_training_set(size, tolerance):
    each = conversations()
    labels = np.concatenate([c.activity.ravel() for c in each])
    changes = np.concatenate([np.diff(c.activity, prepend=False).ravel() for c in each])
    exemplars, weights = Strata.of(each, Target()).draw(size)
    assert changes[exemplars].mean() > 2 * changes.mean()
    for values in (labels, changes, np.linspace(0, 1, len(labels))):
        assert np.mean(weights * values[exemplars]) == pytest.approx(values.mean(), abs=tolerance)


def test_every_minibatch_holds_each_kind_in_its_share():
    strata = Strata.of(conversations(), Target())
    kinds = strata.kinds[strata.draw(51_200).exemplars].reshape(-1, 512)
    counts = (kinds[..., None] == np.arange(len(strata.sizes))).sum(axis=1)
    assert np.abs(counts - counts.mean(axis=0)).max() < 3


def test_the_turn_target():
    activity = np.cumsum(np.random.default_rng(0).random((2, 900)) < 0.08, axis=1) % 2 > 0

    def takes_turn(party, t):
        speech = np.flatnonzero(activity[:, t:].any(axis=0)) + t
        later = speech[speech >= speech[0] + 9] if len(speech) else []
        return len(later) > 0 and not activity[1 - party, t : later[0] + 1].any()

    expected = np.array([[takes_turn(party, t) for t in range(891)] for party in (0, 1)])
    assert 0.05 < expected.mean() < 0.5
    np.testing.assert_array_equal(Target.parse("turn", jtt.Framing()).labels(activity), expected)
