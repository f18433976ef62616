"""Long memory against a PyTorch LSTM on Switchboard: cross entropy and time."""

from collections.abc import Sequence

import numpy as np

import jtt
from benchmarks.corpora import switchboard
from benchmarks.peers import recurrent
from benchmarks.result import Result, timed
from jtt.analysis.scores import likelihoods, score_of
from jtt.features.targets import TURN, Target

BAR_BITS, AIM_BITS = 0.2718, 0.2700
STEPS, CHECKS = 14_000, 40
# Each side's settings were chosen on dev.
GRID = jtt.Grid(features="q+memory+turn-rates", context=8, hidden=64)
TURN_WEIGHT = 0.2
METHOD = (
    "jtt: one network on q+memory+turn-rates, context 8, 64 hidden units, default settings, with features, "
    f"compilation and scoring. The LSTM has {recurrent.UNITS} units and takes {STEPS:,} annealed AdamW "
    "steps, with `turn` as a second target; its time is training alone."
)


def run() -> list[Result]:
    corpus, sweep = switchboard(), jtt.sweep
    train, dev, test = (corpus.subset(name).conversations for name in ("train", "dev", "test"))
    results, seconds = timed(lambda: sweep(corpus, GRID))
    ours = results.best()

    lstm = recurrent.Lstm({Target(): 1.0, Target.parse(TURN, corpus.framing): TURN_WEIGHT})
    curve: dict[float, float] = {}
    for check, trained in enumerate(recurrent.train(lstm, train, STEPS, CHECKS)):
        # A check takes seconds, so they begin only once it is near the bar.
        if check % 8 == 7 or min(curve.values(), default=1) < BAR_BITS + 0.0008:
            curve[trained] = _bits(lstm, dev)
    reached, best = (
        min((time for time in curve if curve[time] <= BAR_BITS), default=max(curve)),
        min(curve.values()),
    )

    times = {"jtt seconds": seconds, "LSTM seconds": reached, "LSTM reached the bar": best <= BAR_BITS}
    scores = {"LSTM dev": best, "jtt test": ours.test.mean, "LSTM test": _bits(lstm, test)}
    return [
        Result(
            "Long memory, dev", ours.dev_bits, "bits", min(best, BAR_BITS), AIM_BITS, True, scores, METHOD
        ),
        Result(f"Time to {BAR_BITS} bits, against the LSTM", reached / seconds, "x", 4, details=times),
    ]


def _bits(lstm: recurrent.Lstm, conversations: Sequence[jtt.Conversation]) -> float:
    found = likelihoods([each[0] for each in lstm.forecasts(conversations)], conversations, Target())
    return score_of(found, conversations, Target()).mean or np.nan
