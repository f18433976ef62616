"""A sweep's scored models, ranked by dev."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from tabulate import tabulate

from jtt.analysis.scores import Score
from jtt.corpus.conversation import Corpus
from jtt.errors import JttError, check_choice
from jtt.models.model import Model, recognised
from jtt.training.grid import Spec
from jtt.training.settings import Training
from jtt.training.workspace import Trained

DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Result:
    """One model and its scores. Under cross-validation there is a model per fold, and the scores are pooled.

    Attributes:
        train: The whole set as one entry.
        dev, test: An entry per conversation.
        details: How training went: `status`, and for networks `optimizer` and `iterations`.
    """

    spec: Spec
    models: tuple[Model, ...]
    train: Score
    dev: Score
    test: Score
    details: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def model(self) -> Model:
        """The model, or that of the first fold."""
        return self.models[0]

    @staticmethod
    def of(trained: Trained, exemplars: np.ndarray, dev_conversations: int) -> "Result":
        """The inverse of `as_trained`, given the exemplars behind each entry of `trained.bits`."""
        edges = [1, 1 + dev_conversations]
        train, dev, test = map(Score, np.split(trained.bits, edges), np.split(exemplars, edges))
        return Result(trained.spec, (trained.model,), train, dev, test, trained.details)

    def as_trained(self) -> Trained:
        """As a run folder keeps it."""
        bits = Score.joined([self.train, self.dev, self.test]).bits
        return Trained(self.spec, self.model, bits, dict(self.details))

    @cached_property
    def dev_bits(self) -> float:
        return self.dev.mean or 0.0

    @cached_property
    def columns(self) -> dict[str, Any]:
        scores = {"train_bits": self.train.mean} | self.dev.interval().within(0).columns("dev_bits")
        scores |= self.test.interval().within(0).columns("test_bits")
        return (
            self.spec.columns()
            | _rounded(scores)
            | dict(self.details)
            | {"acausal": " ".join(self.model.acausal)}
        )


@dataclass(frozen=True, eq=False)
class Results:
    """Results from the lowest dev cross entropy up, for each target in turn. Test scores choose nothing.

    Attributes:
        by_fold: Under cross-validation, each fold's own results.
    """

    results: Sequence[Result]
    corpus: Corpus
    training: Training
    by_fold: Sequence["Results"] = ()

    def __post_init__(self) -> None:
        ranked = sorted(
            self.results, key=lambda r: (r.spec.target != "next", r.spec.target, r.dev_bits, r.name)
        )
        vars(self)["results"] = tuple(ranked)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def folds(self) -> int | None:
        return len(self.by_fold) or None

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(result.spec.target for result in self))

    def held_out(self, **settings: Any) -> Score:
        """The test score of the `best` such model. Under cross-validation each fold chooses its own.

        One fold's dev conversations are another's test, so a choice by pooled dev would have seen them.
        """
        return Score.joined(results.best(**settings).test for results in self.by_fold or [self])

    def where(self, **settings: Any) -> list[Result]:
        """The ranked results whose `Spec` has these values."""
        for name in settings:
            check_choice("setting", name, vars(Spec()))
        return [r for r in self if all(getattr(r.spec, name) == value for name, value in settings.items())]

    def best(self, **settings: Any) -> Result:
        """The best on dev of those whose `Spec` has these values, such as `features="q"`."""
        if not (found := self.where(**settings)):
            raise JttError(f"No model has {settings}.")
        return found[0]

    @property
    def notes(self) -> list[str]:
        """What a reader of these scores must know."""
        notes = data_notes(self.corpus)
        if self.folds:
            scores = ", ".join(f"{self.held_out(target=t).mean or 0:.4f} ({t})" for t in self.targets)
            notes.append(
                f"Scores are pooled over {self.folds} folds. Where each fold chooses a model by its own dev "
                f"set, test is {scores}."
            )
        options = dict.fromkeys(option for result in self for option in result.model.acausal)
        notes += [
            f"{option} let models see past the start of the frame that they predict." for option in options
        ]
        held_out = [c for c in self.corpus if c.split != "train"]
        if (
            self.results
            and not self.folds
            and (copies := recognised(held_out, self.results[0].model.trained_on))
        ):
            notes.append(
                f"{len(copies):,} dev or test conversations, such as {copies[0]!r}, have exactly the speech "
                "of a training one, so their scores are not held out."
            )
        return list(dict.fromkeys([*notes, *self.corpus.notes]))

    def rows(self) -> list[dict[str, Any]]:
        """The rows of `results.csv`.

        A gain is over the best `q` model of the same kind, conditioning, context and target, if there is one.
        """
        baselines: dict[tuple[Any, ...], Result] = {}
        for result in self.where(features="q"):
            baselines.setdefault(_family(result.spec), result)
        data = {"data": data_kind(self.corpus)}
        rows = []
        for result in self:
            gains: dict[str, Any] = {}
            if result.spec.features != "q" and (baseline := baselines.get(_family(result.spec))):
                gains = {"baseline": baseline.name} | result.dev.gain_over(baseline.dev).columns("dev_gain")
                gains |= result.test.gain_over(baseline.test).columns("test_gain")
            rows.append(result.columns | data | _rounded(gains))
        return rows

    def table(self, top: int = 20) -> str:
        """The best `top` models of each target as text, followed by the notes."""
        lines = []
        for target in self.targets:
            for rank, result in enumerate(self.where(target=target)[:top], 1):
                row = result.columns
                low, high = row["dev_bits_low"], row["dev_bits_high"]
                interval = None if low is None else f"{low:.4f}-{high:.4f}"
                scores = row["train_bits"], row["dev_bits"], interval, row["test_bits"]
                lines.append([rank, result.name, *scores, row["status"]])
        text = tabulate(
            lines, ["", "model", "train", "dev", "95% interval", "test", "status"], floatfmt=".4f"
        )
        summary = f"Bits per frame, ranked by dev; {len(lines):,} of {len(self):,} models."
        return "\n".join([text, "", summary, *self.notes])

    def __str__(self) -> str:
        return self.table()


def data_kind(corpus: Corpus) -> str:
    return "simulated" if corpus.simulated else "detected" if corpus.detected else "annotated"


def data_notes(corpus: Corpus) -> list[str]:
    simulated = "The conversations are simulated, so these scores say nothing about real ones."
    detected = "Speech activity was detected from the audio, not annotated."
    return [simulated] * corpus.simulated + [detected] * corpus.detected


def _family(spec: Spec) -> tuple[Any, ...]:
    return spec.model, spec.conditioning, spec.context, spec.target


def _rounded(columns: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: round(value, DECIMALS) if isinstance(value, float) else value for name, value in columns.items()
    }
