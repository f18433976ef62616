"""Long memory against a PyTorch LSTM on Switchboard: cross entropy, time, and turn events."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

import jtt
from benchmarks.corpora import switchboard
from benchmarks.peers import recurrent
from benchmarks.result import Result, timed
from jtt.analysis import shift_hold
from jtt.analysis.evaluation import HEADLINE_BUDGETS
from jtt.analysis.events import find_silences
from jtt.analysis.scores import likelihoods, score_of
from jtt.features.targets import NEXT, TURN, Target
from jtt.models.turns import shift_probability
from jtt.runtime import cores

BAR_BITS, AIM_BITS = 0.2718, 0.2700
STEPS, CHECKS = 14_000, 40
# Each side's settings were chosen on dev. The LSTMs learn both targets, and weigh `turn` by these.
NEXT_GRID = jtt.Grid(features="q+memory+turn-rates", context=8, hidden=64)
TURN_GRID = replace(NEXT_GRID, target=TURN, weight_decay=(0, 3e-5, 1e-4))
TURN_WEIGHTS = {NEXT: 0.2, TURN: 1.0}
METHOD = (
    "jtt: one network on q+memory+turn-rates, context 8, 64 hidden units, default settings, with features, "
    "compilation and scoring; for turn events, a mixture of three weight decays. Each LSTM has "
    f"{recurrent.UNITS} units and takes {STEPS:,} annealed AdamW steps; its time is training alone. "
    "Thresholds and timeouts are chosen on dev."
)


def run() -> list[Result]:
    corpus, sweep = switchboard(), jtt.sweep
    train, dev, test = (corpus.subset(name).conversations for name in ("train", "dev", "test"))
    results, seconds = timed(lambda: sweep(corpus, NEXT_GRID))
    ours, turns = results.best(), jtt.evaluate(sweep(corpus, TURN_GRID, mix=3).best().model, corpus)

    torch.set_num_threads(cores())
    torch.set_flush_denormal(True)
    turn = Target.parse(TURN, corpus.framing)
    lstm = recurrent.Lstm({Target(): 1.0, turn: TURN_WEIGHTS[NEXT]})
    curve: dict[float, float] = {}
    for check, trained in enumerate(recurrent.train(lstm, train, STEPS, CHECKS)):
        # A check takes seconds, so they begin only once it is near the bar.
        if check % 8 == 7 or min(curve.values(), default=1) < BAR_BITS + 0.0008:
            curve[trained] = _bits(lstm, dev)
    reached, best = (
        min((time for time in curve if curve[time] <= BAR_BITS), default=max(curve)),
        min(curve.values()),
    )
    judge = recurrent.Lstm({Target(): 1.0, turn: TURN_WEIGHTS[TURN]})
    list(recurrent.train(judge, train, STEPS, 1))
    theirs = shift_hold.score_shift_hold([(_decisions(judge, dev, corpus), _decisions(judge, test, corpus))])

    times = {"jtt seconds": seconds, "LSTM seconds": reached, "LSTM reached the bar": best <= BAR_BITS}
    scores = {"LSTM dev": best, "jtt test": ours.test.mean, "LSTM test": _bits(lstm, test)}
    accuracy, bar = (each.balanced_accuracy.value or 0 for each in (turns.shift_hold, theirs))
    events = {"jtt": turns.shift_hold._asdict(), "LSTM": theirs._asdict()}
    return [
        Result(
            "Long memory, dev", ours.dev_bits, "bits", min(best, BAR_BITS), AIM_BITS, True, scores, METHOD
        ),
        Result(f"Time to {BAR_BITS} bits, against the LSTM", reached / seconds, "x", 4, details=times),
        Result("Shift or hold, against the LSTM's", accuracy, "balanced accuracy", bar, details=events),
        *_waiting(f"target {TURN}", turns),
        *_waiting("the shipped model", jtt.evaluate("switchboard", corpus)),
    ]


def _bits(lstm: recurrent.Lstm, conversations: Sequence[jtt.Conversation]) -> float:
    found = likelihoods([each[0] for each in lstm.forecasts(conversations)], conversations, Target())
    return score_of(found, conversations, Target()).mean or np.nan


def _decisions(
    lstm: recurrent.Lstm, conversations: Sequence[jtt.Conversation], corpus: jtt.Corpus
) -> list[shift_hold.Decisions]:
    found = []
    for conversation, (_, turn) in zip(conversations, lstm.forecasts(conversations), strict=True):
        silences = find_silences(conversation, corpus.framing, shift_hold.SHORTEST_US)
        latest = turn[:, (silences.start + shift_hold.DECISION_US) // corpus.framing.step_us, None]
        found.append(shift_hold.Decisions(shift_probability(latest, silences.speaker), silences.shift))
    return found


def _waiting(name: str, evaluation: jtt.Evaluation) -> list[Result]:
    return [
        Result(
            f"Waiting at {own.budget:.0%} cut-offs, {name}, against a timeout with as many",
            own.waiting_seconds.value or np.nan,
            "s",
            own.like_timeout_seconds,
            lower_is_better=True,
            details={"model": own._asdict(), "timeout set on dev": plain._asdict()},
        )
        for own, plain in zip(evaluation.end_of_turn.model, evaluation.end_of_turn.timeout, strict=True)
        if own.budget in HEADLINE_BUDGETS
    ]
