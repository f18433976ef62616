"""A study's models, looked up by the part that they play in the paper."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jtt.analysis.design import LOUDNESS_NETWORKS, Design, Variant
from jtt.analysis.experiments import Experiments, best_on_dev
from jtt.analysis.points import Point
from jtt.analysis.results import Result, Results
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
        context: The shortest at which the loudness network does as well on dev, in every fold.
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
        context = context or self.design.context
        return self._point(
            lambda e: e.completed.best(conditioning=conditioning, context=context, hidden=hidden)
        )

    def row(self, conditioning: str, numbers: int | Iterable[int]) -> Point:
        """A row of Figures 2 and 3, or the best of several."""
        listed = [numbers] if isinstance(numbers, int) else list(numbers)
        return self._point(lambda e: best_on_dev(e.rows[conditioning][number] for number in listed))

    def best(self, conditioning: str) -> Pair:
        """The best loudness network of Figure 2, and its first row."""
        return Pair(self.row(conditioning, LOUDNESS_NETWORKS), self.row(conditioning, 1))

    def shortened(self, conditioning: str, context: int) -> Pair:
        """Figure 5's networks at one context."""
        return self._pair(lambda e: e.shortened, conditioning=conditioning, context=context)

    def variant(self, conditioning: str, variant: Variant) -> Pair:
        return self._pair(lambda e: e.variants[variant], conditioning=conditioning)

    def saving(self, conditioning: str) -> Saving | None:
        """None if loudness does not reach the baseline at any context."""
        longest = self.design.context
        pairs = {context: self.shortened(conditioning, context) for context in self.design.contexts}
        baseline = pairs[longest].speech

        def reaches(point: Point, slack: float = 0.0) -> bool:
            folds = zip(point.results, baseline.results, strict=True)
            return all(own.dev_bits <= other.dev_bits + slack for own, other in folds)

        context = next((context for context, pair in pairs.items() if reaches(pair.loud)), None)
        if context is None:
            return None
        loud = pairs[context].loud
        values = context * max(len(features.split("+")) for features in loud.settings("features"))
        speech_context = next(c for c, pair in pairs.items() if reaches(pair.speech, MATCHING_BITS))
        return Saving(context, longest / values, longest / context, loud.gain_over(baseline), speech_context)

    def _point(self, choose: Callable[[Experiments], Result]) -> Point:
        return Point.pooled([choose(split) for split in self.splits], [split.corpus for split in self.splits])

    def _pair(self, results: Callable[[Experiments], Results], **settings: object) -> Pair:
        def only(split: Experiments, loud: bool) -> Result:
            return next(r for r in results(split).where(**settings) if (r.spec.features != "q") == loud)

        return Pair(*(self._point(lambda e, loud=loud: only(e, loud)) for loud in (True, False)))  # type: ignore[misc]
