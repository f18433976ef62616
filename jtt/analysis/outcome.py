"""A study's models, looked up by the part that they play in the paper."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jtt.analysis.design import LOUDNESS_NETWORKS, Design, Variant
from jtt.analysis.experiments import Experiments, best_row
from jtt.analysis.points import Point
from jtt.analysis.results import Result
from jtt.analysis.scores import Interval, Score
from jtt.corpus.conversation import Corpus
from jtt.training.settings import Training

MATCHING_BITS = 0.001
"""A model matches another if it is no more than this much worse."""


class Pair(NamedTuple):
    """A loudness network, and its counterpart on speech activity alone."""

    loud: Point
    speech: Point

    def saved(self, name: str = "test") -> Score:
        """The bits that loudness saves in each conversation."""
        loud, speech = self.loud.scores[name], self.speech.scores[name]
        return Score(speech.bits - loud.bits, loud.exemplars)

    def gain(self, name: str = "test") -> Interval:
        return self.saved(name).interval()


class Saving(NamedTuple):
    """What loudness saves over the longest context of speech activity (the paper's section 6.3).

    Attributes:
        context: The shortest at which the loudness network does as well on dev.
        memory, latency: How many times fewer values it holds, and how many times sooner it has them.
        gain: What it gains at that context on test, which had no say in it.
        speech_context: The shortest at which speech activity alone matches its own longest context on dev.
    """

    context: int
    memory: float
    latency: float
    gain: Interval
    speech_context: int


@dataclass(frozen=True, eq=False)
class Outcome:
    """Every choice here is made on dev.

    Attributes:
        splits: One, or one for each fold.
        without_audio: Why the experiments on loudness were left out, if they were.
    """

    splits: Sequence[Experiments]
    design: Design
    without_audio: str | None

    @property
    def corpus(self) -> Corpus:
        return self.splits[0].corpus

    @property
    def training(self) -> Training:
        return self.splits[0].networks.training

    def completed(self, conditioning: str, hidden: int | None, context: int | None = None) -> Point:
        """A network of Figure 1, or with no hidden units its N-gram. The context defaults to the longest."""
        settings = {"conditioning": conditioning, "context": context or self.design.context, "hidden": hidden}
        return self._point(split.completed.best(**settings) for split in self.splits)

    def row(self, conditioning: str, numbers: int | Iterable[int]) -> Point:
        """A row of Figures 2 and 3, or the best of several."""
        listed = [numbers] if isinstance(numbers, int) else list(numbers)
        return self._point(best_row(split.rows[conditioning], listed) for split in self.splits)

    def best(self, conditioning: str) -> Pair:
        """The best loudness network of Figure 2, and its first row."""
        return Pair(self.row(conditioning, LOUDNESS_NETWORKS), self.row(conditioning, 1))

    def shortened(self, conditioning: str, context: int) -> Pair:
        """Figure 5's networks at one context."""
        return self._pair(
            [s.shortened.where(conditioning=conditioning, context=context) for s in self.splits]
        )

    def variant(self, conditioning: str, variant: Variant) -> Pair:
        return self._pair([split.variants[variant].where(conditioning=conditioning) for split in self.splits])

    def saving(self, conditioning: str) -> Saving | None:
        """None if loudness does not reach the baseline at any context. Of several folds, the least saving."""
        longest = self.design.context
        baseline = self.shortened(conditioning, longest).speech

        def shortest(loud: bool, slack: float = 0.0) -> list[Result]:
            found = []
            for split, goal in zip(self.splits, baseline.results, strict=True):
                own = _side(split.shortened.where(conditioning=conditioning), loud)
                reaching = [result for result in own if result.dev_bits <= goal.dev_bits + slack]
                found += sorted(reaching, key=lambda result: result.spec.context)[:1]
            return found

        if len(loud := shortest(loud=True)) < len(self.splits):
            return None
        context, values = max(r.spec.context for r in loud), max(_values_per_party(r) for r in loud)
        speech_context = max(r.spec.context for r in shortest(loud=False, slack=MATCHING_BITS))
        gain = self._point(loud).gain_over(baseline)
        return Saving(context, longest / values, longest / context, gain, speech_context)

    def _point(self, results: Iterable[Result]) -> Point:
        return Point.pooled(list(results), [split.corpus for split in self.splits])

    def _pair(self, by_split: Sequence[Sequence[Result]]) -> Pair:
        return Pair(*(self._point(_side(two, loud)[0] for two in by_split) for loud in (True, False)))


def _side(results: Iterable[Result], loud: bool) -> list[Result]:
    return [result for result in results if (result.spec.features != "q") == loud]


def _values_per_party(result: Result) -> int:
    return result.spec.context * len(result.spec.features.split("+"))
