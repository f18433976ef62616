"""A point of a study's figure: the model that fills one role, in each split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jtt.analysis.results import Result
from jtt.analysis.scores import Interval, Score
from jtt.corpus.conversation import Corpus

HELD_OUT = ("dev", "test")


@dataclass(frozen=True, eq=False)
class Point:
    """Under cross-validation each fold fills the role by its own dev set, so the models may differ.

    Attributes:
        scores: Under `dev` and `test`, an entry for each conversation.
    """

    results: Sequence[Result]
    scores: dict[str, Score]

    @staticmethod
    def pooled(results: Sequence[Result], splits: Sequence[Corpus]) -> "Point":
        def score(name: str) -> Score:
            # A conversation is in several folds' dev sets, and must still be resampled as one.
            places: dict[str, int] = {}
            own = [
                places.setdefault(c.name, len(places)) for split in splits for c in split if c.split == name
            ]
            return Score(
                *(np.bincount(own, part) for part in Score.joined(getattr(r, name) for r in results))
            )

        return Point(results, {name: score(name) for name in HELD_OUT})

    def bits(self, name: str = "test") -> Interval:
        return self.scores[name].interval()

    def gain_over(self, baseline: "Point", name: str = "test") -> Interval:
        return self.scores[name].gain_over(baseline.scores[name])

    def settings(self, name: str) -> list[Any]:
        """The distinct values of one of `Spec`'s settings."""
        return sorted({getattr(result.spec, name) for result in self.results} - {None})

    def setting(self, name: str) -> str:
        return " or ".join(map(str, self.settings(name)))
