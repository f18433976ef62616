import numpy as np
import pytest

import jtt
from jtt.analysis import end_of_turn, shift_hold
from jtt.analysis.events import find_silences, shift_probabilities
from jtt.analysis.mixtures import fit_weights
from jtt.models.turns import REPLY_SECONDS, held_back, shift_probability


def spoken(a, b):
    """A conversation from rows in which each # is 100 ms of speech."""
    return jtt.Conversation("c", [[mark == "#" for mark in row] for row in (a, b)])


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("##########...##########", ".......................", [(1.0, 0.3, 0, False)]),
        (".......................", "##########...##########", [(1.0, 0.3, 1, False)]),
        ("##########.............", ".............##########", [(1.0, 0.3, 0, True)]),
        ("####.#####.............", ".............###..#####", [(1.0, 0.3, 0, True)]),
        ("##########..###########", ".......................", []),
        ("##########...##########", ".....#.................", []),
        ("##########.......######", ".............###.......", []),
        ("...............###...##########", "####...........................", []),
        (".......................", ".......................", []),
    ],
    ids=[
        "hold",
        "b holds",
        "shift",
        "own pauses",
        "short",
        "overlap",
        "backchannel",
        "brief turn",
        "silence",
    ],
)
def test_which_silences_are_events(a, b, expected):
    start, length, speaker, shift = find_silences(spoken(a, b), jtt.Framing(), 250_000)
    assert list(zip(start / 1e6, length / 1e6, speaker, shift, strict=True)) == expected


def test_the_real_reply_gives_nothing_away():
    model, turn = jtt.load_model("switchboard"), "#" * 20
    hold, shift = spoken(f"{turn}..{turn}", "." * 42), spoken(turn + "." * 30, "." * 30 + turn)
    found = [find_silences(each, model.framing, 100_000) for each in (hold, shift)]
    first, second = shift_probabilities(model, [hold, shift], found, 100_000, 25)
    np.testing.assert_allclose(first, second, atol=1e-6)
    silent = model.predict(spoken(turn + "." * 70, "." * 90))
    assert first[0, 7] == pytest.approx(shift_probability(silent[:, 28:48], 0), abs=1e-5)


def test_the_shift_probability_is_that_of_speaking_first():
    forecasts = np.array([[0.5, 0.0, 0.1], [0.0, 0.5, 0.3]])
    assert shift_probability(forecasts, 0) == pytest.approx(0.5 * 0.5 + 0.25 * 0.75)
    assert shift_probability(forecasts, 1) == pytest.approx(1 - shift_probability(forecasts, 0))


def test_an_agent_discounts_its_own_silence():
    rng = np.random.default_rng(0)
    shift, length = rng.random(200_000) < 0.2, rng.exponential([[REPLY_SECONDS], [0.8]], (2, 200_000))
    replying, resuming = shift & (length[0] > 1), ~shift & (length[1] > 1)
    between_people = replying.sum() / (replying | resuming).sum()
    assert held_back(between_people, 1) == pytest.approx(shift.sum() / (shift | resuming).sum(), abs=0.01)


def test_the_evaluated_agent_is_one_that_a_stream_can_run():
    model, turn = jtt.load_model("switchboard"), "#" * 20
    call = spoken(turn + "." * 30, "." * 30 + turn)
    (found,) = end_of_turn.waits(model, [call], [call])
    stream, rising = jtt.Stream(model), []
    stream.push(activity=call.activity[:, :20])
    for frame in range(1, 32):
        stream.push(activity=(0, 0))
        rising.append(stream.shift_probability(0, waited_seconds=frame / 10))
    for threshold, passed in zip(end_of_turn.THRESHOLDS[:45], found.passed[0], strict=False):
        assert passed == 100_000 * (1 + np.argmax(rising > threshold))
    with pytest.raises(jtt.JttError, match="waited_seconds"):
        stream.shift_probability(0, waited_seconds=-1)


def test_shift_hold_against_every_pair_and_threshold():
    rng = np.random.default_rng(0)
    shifts = [rng.random(size) < 0.3 for size in (40, 0, 25, 60, 50, 30)]
    each = [shift_hold.Decisions((rng.random(len(s)) + 0.4 * s).round(1), s) for s in shifts]
    found = shift_hold.score_shift_hold([(each[4:], each[:4])])

    def accuracy(part, threshold):
        p, shift = map(np.concatenate, zip(*part, strict=True))
        return ((p[shift] > threshold).mean() + (p[~shift] <= threshold).mean()) / 2

    p, shift = map(np.concatenate, zip(*each[:4], strict=True))
    area = found.area_under_curve
    assert area.value == pytest.approx((1 + np.sign(p[shift, None] - p[~shift]).mean()) / 2)
    assert area.low < area.value < area.high
    assert accuracy(each[4:], found.threshold) == pytest.approx(
        max(accuracy(each[4:], t / 10) for t in range(15))
    )
    assert found.balanced_accuracy.value == pytest.approx(accuracy(each[:4], found.threshold))


def test_end_of_turn_with_a_model_that_knows_half_of_the_shifts():
    length, shift = np.append(np.arange(1, 101), [5] * 10) * 10_000 + 100_000, np.arange(110) >= 100
    passed = np.full((110, len(end_of_turn.THRESHOLDS)), end_of_turn.NEVER)
    passed[105:, :20], passed[:, :10] = 200_000, 100_000
    waits = [end_of_turn.Waits(passed, length, shift)]
    found = end_of_turn.score_end_of_turn([(waits, waits)])
    model, timeout = (agents[end_of_turn.BUDGETS.index(0.1)] for agents in (found.model, found.timeout))
    assert (timeout.threshold, timeout.timeout_seconds, timeout.false_cut_offs.value) == (None, 1.0, 0.1)
    assert model.like_timeout_seconds == 1.0
    assert (model.false_cut_offs.value, model.waiting_seconds.value) == (0.1, pytest.approx(0.6))


def test_a_corpus_without_events_has_a_cross_entropy_only(tmp_path):
    evaluation = jtt.evaluate("switchboard", [spoken("##########", "..........")])
    assert evaluation.bits.value > 0
    assert evaluation.shift_hold.balanced_accuracy.value is None
    assert "too few shifts" in jtt.write_evaluation(evaluation, tmp_path / "out").read_text()


def test_mixture_weights_against_a_search():
    likelihood = np.random.default_rng(0).uniform(0.05, 1, (2, 500))
    grid = np.linspace(0, 1, 2001)
    best = grid[
        np.log(np.outer(grid, likelihood[0]) + np.outer(1 - grid, likelihood[1])).sum(axis=1).argmax()
    ]
    weights = fit_weights(np.vstack([likelihood, likelihood[0] / 2, likelihood[1]]))
    np.testing.assert_allclose([weights[0], weights[2], weights.sum()], [best, 0, 1], atol=1e-3)
