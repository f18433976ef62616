import csv
from dataclasses import replace

import numpy as np
import pytest

import jtt
from jtt.analysis.correlation import correlate
from jtt.analysis.naturalness import areas
from tests.reservoir import oracle

ERRORS = "frame_error", "density_error"


def conversations(lengths=(900, 700, 1100, 800, 650, 1000)):
    """Speaker T is party a and b by turns. Three are for training, one for dev, and the rest for testing."""
    return [
        jtt.Conversation(
            f"c{n}",
            oracle.dialogue(frames, n),
            speakers=("T", f"=p{n}")[:: 1 - 2 * (n % 2)],
            split="train" if n < 3 else "dev" if n == 3 else "test",
            group="MF"[n % 2],
        )
        for n, frames in enumerate(lengths)
    ]


def oracle_answer(network, train, partner):
    """The paper's network, fitted by the pseudo-inverse on (own, partner) activities."""

    def states(activity):
        return oracle.states(network.reservoir, 2.0 * activity - 1, 30, before=-1)

    teacher = np.arctanh(0.9) * (2.0 * np.concatenate([own for own, _ in train]) - 1)
    return states(partner) @ np.linalg.pinv(np.vstack([states(other) for _, other in train])) @ teacher > 0


def errors_of(result, **wanted):
    (row,) = [row for row in result.rows() if wanted.items() <= row.items()]
    return [row[name] for name in ERRORS]


def spoken(seconds, first, second=()):
    segments = tuple(np.round(np.reshape(party, (-1, 2)) * 1e6).astype(int) for party in (first, second))
    return jtt.Conversation("c", np.zeros((2, 10 * seconds)), segments=segments)


def test_density_by_hand():
    own, silent = jtt.utterance_density(spoken(35, [(1, 2), (2.1, 4), (6, 13), (13.2, 14)]))
    np.testing.assert_allclose(own.utterances, [(1, 4), (6, 13), (13.2, 14)])
    np.testing.assert_allclose(own.values, values := [3 / 3, 7 / 2.2, 0.8 / 21.2])
    np.testing.assert_allclose(own.averages, [np.mean(values[:2]), np.mean(values[1:]), 0])
    assert silent.values.size == 0 and silent.averages.tolist() == [0, 0, 0]
    assert len(jtt.utterance_density(spoken(35, [(1, 2), (2.1, 4)]), bridge_ms=0)[0].values) == 2


def test_an_utterance_with_no_pause_beside_it():
    own, _ = jtt.utterance_density(spoken(20, [(0, 20.05)]))
    np.testing.assert_allclose([*own.values, *own.averages], 200.5)


def test_correlation_and_its_null():
    generator = np.random.default_rng(0)
    own = [generator.random(length) for length in generator.integers(10, 40, 30)]
    pairs = [(each, generator.random(len(each)) - each) for each in own]
    found = correlate([*pairs, (np.ones(9), np.arange(9.0)), (np.zeros(0), np.zeros(0))])
    np.testing.assert_allclose(found.each[:30], [np.corrcoef(*pair)[0, 1] for pair in pairs])
    assert found.each[30:] == [None, None]
    assert found.p == 1 / 200 and abs(found.switched.value) < 0.03
    assert correlate([(each, generator.random(len(each))) for each in own]).p > 0.05
    assert correlate(pairs[:2]).p > 0.3


def test_area_counts_every_pair_and_half_of_each_tie():
    real, altered = np.random.default_rng(0).integers(8, size=(2, 25))
    draw = np.random.default_rng(1).integers(25, size=25)
    expected = np.mean((np.sign(altered[draw, None] - real[draw]) + 1) / 2)
    assert areas(real, altered, np.bincount(draw, minlength=25)[None])[0] == pytest.approx(expected)


def test_a_split_matches_the_oracle():
    corpus = conversations()
    result = jtt.synchrony(corpus[::-1])
    train = [c.activity[::order] for c in corpus[:3] for order in (1, -1)]
    partner, own = corpus[5].activity
    answers = {
        "esn": oracle_answer(result.network, train, partner),
        "opposite": ~partner,
        "switched": corpus[4].activity[1],
    }
    for condition, answer in answers.items():
        found = errors_of(result, conversation="c5", speaker="T", condition=condition)
        np.testing.assert_allclose(found, oracle.errors(answer, own), atol=1e-5)
    assert len(result.rows()) == 16 and result.means["random"]["frame_error"].value == pytest.approx(
        0.5, abs=0.03
    )
    np.testing.assert_array_equal(result.network.decide(2.0 * partner - 1), answers["esn"])

    sides = [errors_of(result, conversation="c5", party=party, condition="esn")[0] for party in "ab"]
    assert result.naturalness.errors[5] == pytest.approx(np.mean(sides), abs=1e-5)
    assert sorted(result.naturalness.percentiles[4:]) == [25, 75]
    unnatural = replace(corpus[5], activity=np.array([own, own]))
    assert result.percentiles([corpus[5], unnatural]).tolist() == [result.naturalness.percentiles[5], 0]
    assert result.naturalness.detections[0].esn.value == 1


def test_a_target_matches_the_oracle():
    corpus = conversations()
    result = jtt.synchrony(corpus, target="T")
    sides = [c.activity[:: 1 - 2 * (n % 2)] for n, c in enumerate(corpus)]
    own, partner = sides[3]
    answers = {
        ("esn", "F"): oracle_answer(result.network, [sides[1], sides[5]], partner),
        ("cross", "M"): oracle_answer(result.network, sides[::2], partner),
        ("switched", None): sides[5][0],
    }
    for (condition, trained_on), answer in answers.items():
        found = errors_of(result, conversation="c3", speaker="T", condition=condition, trained_on=trained_on)
        np.testing.assert_allclose(found, oracle.errors(answer, own), atol=1e-5)
    unseen = oracle_answer(result.network, sides[:3] + sides[4:], partner)
    assert result.naturalness.errors[3] == pytest.approx(oracle.errors(unseen, own)[0])


def test_dev_chooses_the_reservoir():
    corpus = conversations()
    # Only the test set would prefer a network that never speaks.
    corpus[4:] = [replace(c, activity=np.zeros_like(c.activity)) for c in corpus[4:]]
    result = jtt.synchrony(corpus, jtt.reservoir_grid(threshold=[1, 0]))
    assert result.network.settings.threshold == 0
    assert result.reservoir_rows()[1]["esn_frame_error"] < result.reservoir_rows()[0]["esn_frame_error"]


@pytest.mark.parametrize("target", [None, "T"])
def test_short_conversations_have_defined_results(target, tmp_path):
    corpus = conversations([900, 700, 20, 650, 1, 99, 450])
    result = jtt.synchrony(corpus, jtt.reservoir_grid(washout=50), tmp_path, target=target)
    frame_error, density_error = errors_of(result, conversation="c5", speaker="T", condition="esn")
    assert 0 <= frame_error <= 1 and density_error is None
    for text in [str(result), *(file.read_text() for file in tmp_path.glob("*.csv"))]:
        assert "nan" not in text.lower()


def test_one_conversation_is_described_without_a_network(tmp_path):
    result = jtt.synchrony([replace(conversations([45])[0], split=None)])
    assert list(result.means) == ["opposite", "random"] and "No network was trained" in str(result)
    assert "No network was trained" in jtt.write_synchrony_report(result, tmp_path).read_text()


def test_the_command_line(jtt_cli, tmp_path):
    jtt.save_corpus(jtt.Corpus(conversations()), tmp_path / "corpus")
    command = "synchrony", f"--corpus={tmp_path / 'corpus'}", f"--out={(out := tmp_path / 'out')}"
    for flag, message in {
        "--target=nobody": "Unknown speaker 'nobody'",
        "--target==p1": "only one conversation",
        "--connectivity=0": "too sparse",
        "--washout=5000": "leaves nothing to fit",
        "--bridge_ms=-1": "bridge_ms must be",
        "--show=c9": "names no conversation",
    }.items():
        outcome = jtt_cli(*command, flag)
        assert outcome.code and message in outcome.err and not out.exists()

    assert "acausal" in jtt_cli(*command).out
    with (out / "results.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["condition"] for row in rows} == {"esn", "opposite", "random", "switched"}
    assert {row["speaker"] for row in rows} == {"T", "'=p4", "'=p5"}
    assert (out / "report.html").read_text().count("<figure") == len(list(out.glob("figures/*.png"))) == 6
    assert "holds other results" in jtt_cli(*command, "--target=T").err

    (saved,) = out.glob("models/*.npz")
    assert jtt.load_reservoir(saved).acausal
    with pytest.raises(jtt.JttError, match=r"acausal.*cannot forecast or be streamed"):
        jtt.load_model(saved)


def test_switchboard_matches_a_separate_implementation(test_data):
    means = jtt.synchrony(jtt.load_corpus(test_data / "switchboard" / "split.csv")).means
    reference = {
        "esn": (0.213, 0.176),
        "opposite": (0.236, 0.197),
        "random": (0.500, 0.292),
        "switched": (0.486, 0.362),
    }
    for condition, expected in reference.items():
        np.testing.assert_allclose([means[condition][name].value for name in ERRORS], expected, atol=0.005)
