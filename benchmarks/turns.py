"""Turn events on Switchboard: shift or hold against PyTorch LSTMs, and waiting against a timeout."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

import jtt
from benchmarks import lstm as long_memory
from benchmarks.corpora import switchboard
from benchmarks.peers import recurrent
from benchmarks.result import Result, real_data
from jtt.analysis import shift_hold
from jtt.analysis.evaluation import HEADLINE_BUDGETS
from jtt.analysis.events import find_silences
from jtt.features.targets import TURN, Target
from jtt.models.turns import shift_probability

GRID = replace(long_memory.GRID, target=TURN, weight_decay=(0, 3e-5, 1e-4))
SEEDS = 3
TEST, LEFT_OUT, BOTH = "the test set", "the calls that the split leaves out", "both"
METHOD = (
    "jtt: a mixture of three weight decays. The LSTMs weigh the targets `next` and `turn` equally, and their "
    f"accuracy, which varies from run to run, is the mean of {SEEDS} seeds. Dev chose all settings and "
    "thresholds. The calls that the split leaves out chose nothing, but some of their speakers are in train."
)
Judge = Callable[[Sequence[jtt.Conversation]], list[shift_hold.Decisions]]


def run() -> list[Result]:
    corpus = switchboard()
    train, dev, test = (corpus.subset(name).conversations for name in ("train", "dev", "test"))
    used = {conversation.name for conversation in corpus}
    left_out = [c for c in jtt.load_corpus(real_data("switchboard/all.csv")) if c.name not in used]
    model = jtt.sweep(corpus, GRID, mix=3).best().model

    def scored(judge: Judge) -> dict[str, shift_hold.ShiftHold]:
        tuning, first, second = map(judge, (dev, test, left_out))
        sets = {TEST: first, LEFT_OUT: second, BOTH: first + second}
        return {name: shift_hold.score_shift_hold([(tuning, each)]) for name, each in sets.items()}

    ours, theirs = scored(lambda each: shift_hold.decisions(model, each, each)), []
    for seed in range(SEEDS):
        lstm = recurrent.Lstm({Target(): 1.0, Target.parse(TURN, corpus.framing): 1.0}, seed)
        list(recurrent.train(lstm, train, long_memory.STEPS, 1))
        theirs.append(scored(partial(_decisions, lstm, corpus=corpus)))

    def compared(name: str) -> Result:
        bar = float(np.mean([own[name].balanced_accuracy.value or 0 for own in theirs]))
        each = {f"LSTM {seed}": own[name]._asdict() for seed, own in enumerate(theirs)}
        return Result(
            f"Shift or hold, against the LSTMs', on {name}",
            ours[name].balanced_accuracy.value or 0,
            "balanced accuracy",
            bar if name == BOTH else None,
            details={"jtt": ours[name]._asdict(), "LSTM mean": bar} | each,
            method=METHOD * (name == BOTH),
        )

    return [
        *map(compared, ours),
        *_waiting(f"target {TURN}", jtt.evaluate(model, corpus)),
        *_waiting("the shipped model", jtt.evaluate("switchboard", corpus)),
    ]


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
