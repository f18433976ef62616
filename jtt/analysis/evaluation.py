"""A saved model on conversations that it has not seen: cross entropy and turn events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tabulate import tabulate

from jtt.analysis.end_of_turn import Agent, EndOfTurn, score_end_of_turn, waits
from jtt.analysis.results import data_kind, data_notes
from jtt.analysis.scores import Interval, Score, likelihoods, score_of
from jtt.analysis.shift_hold import ShiftHold, decisions, score_shift_hold
from jtt.analysis.verdicts import in_words
from jtt.corpus.conversation import Conversation, Corpus
from jtt.errors import JttError
from jtt.features.targets import Target
from jtt.models.model import Model, as_model, recognised

T = TypeVar("T")
FORMAT_VERSION = 1
HEADLINE_BUDGETS = (0.05, 0.1)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's scores.

    Attributes:
        corpus: The conversations that were scored, in the order of `score`.
        notes: What a reader of the scores must know.
        forecasts: The (2, frames) probabilities of each conversation, by name.
    """

    model: Model
    corpus: Corpus
    score: Score
    shift_hold: ShiftHold
    end_of_turn: EndOfTurn
    notes: list[str]
    forecasts: dict[str, np.ndarray] = field(repr=False)

    @property
    def bits(self) -> Interval:
        """The cross entropy per frame."""
        return self.score.interval().within(0)

    def measures(self) -> dict[str, Interval]:
        """The headline figures by name."""
        measures = {
            f"Cross entropy, bits per frame (target {self.model.target})": self.bits,
            "Shift or hold: balanced accuracy": self.shift_hold.balanced_accuracy,
            "Shift or hold: area under the curve": self.shift_hold.area_under_curve,
        }
        for agent in self.end_of_turn.model:
            if agent.budget in HEADLINE_BUDGETS:
                label = f"End of turn, set for {agent.budget:.0%}"
                measures[f"{label}: false cut-offs"] = agent.false_cut_offs
                measures[f"{label}: seconds of waiting"] = agent.waiting_seconds
                measures[f"{label}: a timeout with as many cut-offs"] = Interval(
                    agent.like_timeout_seconds, None, None
                )
        return measures

    def summary(self) -> dict[str, Any]:
        """Everything, as `evaluation.json` holds it."""
        head = {"format": "jtt evaluation", "version": FORMAT_VERSION, "model": self.model.name}
        head |= {
            "target": self.model.target,
            "data": data_kind(self.corpus),
            "conversations": len(self.corpus),
        }
        scores = {"bits": self.bits, "shift_hold": self.shift_hold, "end_of_turn": self.end_of_turn}
        return head | {name: _plain(score) for name, score in scores.items()} | {"notes": self.notes}

    def conversation_rows(self) -> list[dict[str, Any]]:
        return [
            {"conversation": conversation.name, "exemplars": count, "bits": bits / count if count else None}
            for conversation, bits, count in zip(
                self.corpus, *(part.tolist() for part in self.score), strict=True
            )
        ]

    def __str__(self) -> str:
        rows = [(name, in_words(interval)) for name, interval in self.measures().items()]
        events = f"{self.shift_hold.shifts:,} shifts and {self.shift_hold.holds:,} holds of 250 ms or more"
        counts = f"{self.model.name} on {len(self.corpus):,} conversations, with {events}."
        return "\n".join(
            [tabulate(rows, ["", "value (95% interval)"], disable_numparse=True), "", counts, *self.notes]
        )


def evaluate(
    model: Model | str | Path,
    corpus: Corpus | Sequence[Conversation],
    *,
    heard: Corpus | Sequence[Conversation] | None = None,
) -> Evaluation:
    """Score a model on a corpus's test set, or on all of it if it names none.

    Thresholds and timeouts are chosen on the dev set. Without one, each half of the scored conversations
    chooses them for the other.

    Args:
        heard: The same conversations as the model gets them, such as with a detector's activity. Labels and
            events still come from `corpus`.
    """
    model = as_model(model)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(model.checked(corpus), model.framing)
    scored, dev = _sets(model, corpus)
    everything = [*scored, *dev]
    inputs = (
        model.checked(Corpus(everything, corpus.framing))
        if heard is None
        else _matched(model, everything, heard)
    )
    forecasts, target = model.predict_all(inputs[: len(scored)]), Target.parse(model.target, model.framing)
    score = score_of(likelihoods(forecasts, scored.conversations, target), scored.conversations, target)
    if score.mean is None:
        raise JttError(f"No conversation is long enough for target {model.target!r}.")

    shift_hold = score_shift_hold(tuning_rounds(decisions(model, everything, inputs), len(scored)))
    end_of_turn = score_end_of_turn(tuning_rounds(waits(model, everything, inputs), len(scored)))
    chooser = "the dev set" if dev else "each half of the conversations for the other"
    chosen = f"Thresholds and timeouts were chosen by {chooser}."
    notes = [chosen if end_of_turn.model else "There are too few shifts and holds to choose a timeout by."]
    by_name = {c.name: forecast for c, forecast in zip(scored, forecasts, strict=True)}
    return Evaluation(
        model, scored, score, shift_hold, end_of_turn, notes + _cautions(model, scored), by_name
    )


def tuning_rounds(each: Sequence[T], scored: int) -> list[tuple[Sequence[T], Sequence[T]]]:
    """Pairs of what chooses settings and what is scored. The first `scored` are followed by any dev."""
    if len(each) > scored:
        return [(each[scored:], each[:scored])]
    return [(each[1::2], each[::2]), (each[::2], each[1::2])]


def _sets(model: Model, corpus: Corpus) -> tuple[Corpus, list[Conversation]]:
    """What to score, and any dev conversations beside it."""
    test = corpus.subset("test")
    scored = test if len(test) else corpus
    if not len(scored):
        raise JttError("The corpus has no conversations.")
    if names := recognised(scored, model.trained_on):
        raise JttError(
            f"{model.name} was trained on {len(names):,} of these conversations, such as {names[0]!r}, so "
            "they would flatter it. Give it others, or a manifest whose `split` column marks those as test."
        )
    dev = corpus.subset("dev")
    seen = set(recognised(dev, model.trained_on))
    return scored, [c for c in dev if len(test) and c.name not in seen]


def _cautions(model: Model, scored: Corpus) -> list[str]:
    notes = model.cautions
    if tuned := len(recognised(scored, model.tuned_on)):
        notes.append(f"{tuned:,} of these conversations were in the dev set that tuned or chose the model.")
    return [*notes, *data_notes(scored), *scored.notes]


def _matched(
    model: Model, conversations: list[Conversation], heard: Corpus | Sequence[Conversation]
) -> list[Conversation]:
    by_name = {
        (conversation.name, conversation.frames): conversation for conversation in model.checked(heard)
    }
    if missing := [c.name for c in conversations if (c.name, c.frames) not in by_name]:
        raise JttError(f"`heard` has no conversation {missing[0]!r} of the same length.")
    return [by_name[conversation.name, conversation.frames] for conversation in conversations]


def _plain(value: Any) -> Any:
    if isinstance(value, Interval | Agent | ShiftHold | EndOfTurn):
        return {name: _plain(part) for name, part in value._asdict().items()}
    return [*map(_plain, value)] if isinstance(value, list) else value
