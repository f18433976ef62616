"""The data that a sweep's groups share, built when one first needs it and dropped when none does."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from jtt.corpus.conversation import SETS, Corpus
from jtt.errors import JttError
from jtt.features.contexts import Inputs
from jtt.features.counts import find_histories
from jtt.features.extraction import BUILT_IN, ENERGY, Extractor, Values
from jtt.features.loudness import Prior
from jtt.features.tables import Layout, feature_table
from jtt.features.targets import Target
from jtt.models.forecaster import Component, Predictor
from jtt.models.model import Model, fingerprint
from jtt.runtime import aligned_zeros, rounded_up
from jtt.training.exemplars import Exemplars
from jtt.training.grid import Spec
from jtt.training.problems import Parts, Problem, Tallies
from jtt.training.sampling import Draws, Strata
from jtt.training.settings import Training

T = TypeVar("T")
# Summaries change slowly, so in a corpus far smaller than this they mostly tell conversations apart.
SUMMARY_EXEMPLARS = 2_000_000


class Trained(NamedTuple):
    """A model and how it did.

    Attributes:
        bits: Its summed cross entropy on the training set, then on each dev and each test conversation.
        details: Further columns for the table of results, `status` among them.
    """

    spec: Spec
    model: Model
    bits: np.ndarray
    details: dict[str, Any]


def inputs_of(spec: Spec) -> Inputs:
    return Inputs(spec.features, spec.conditioning, spec.context)


@dataclass
class _Held:
    value: Any


class Workspace:
    """A split corpus, and arrays made from it. Safe to share between threads, and to pickle.

    Attributes:
        conversations: Train, then dev, then test: the order of all exemplars and scores.
        context: The longest that any model needs.
    """

    def __init__(self, corpus: Corpus, training: Training, context: int) -> None:
        self.corpus, self.training, self.context = corpus, training, context
        self.sets = {name: [c for c in corpus if c.split == name] for name in SETS}
        self.conversations = [conversation for name in SETS for conversation in self.sets[name]]
        self.layout = Layout.of(self.conversations, context)
        self._alive: WeakValueDictionary[Hashable, _Held] = WeakValueDictionary()
        self._locks: defaultdict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._lock, self._latest = threading.Lock(), threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, (self.corpus, self.training, self.context)

    def target(self, text: str) -> Target:
        return Target.parse(text, self.corpus.framing)

    def parts(self, target: str) -> Parts:
        bounds = self.layout.exemplar_bounds(self.target(target))
        return Parts(np.append(0, bounds[len(self.sets["train"]) :]), len(self.sets["dev"]))

    def check_sets(self, target: str) -> None:
        """Raise unless there is something to train on and something to choose by."""
        parts = self.parts(target)
        for name, exemplars in (("train", parts.train), ("dev", parts.dev)):
            if exemplars.start == exemplars.stop:
                short = f"none of its conversations is long enough for target {target!r}"
                cause = short if self.sets[name] else f"no conversation has split={name}"
                raise JttError(f"The {name} set is empty: {cause}.")

    def extractor(self, features: str) -> Extractor:
        return Extractor(features, self.training.statistics, self.corpus.framing.step_seconds)

    @cached_property
    def prior(self) -> Prior:
        train = self.sets["train"]
        return Prior.of(train) if all(ENERGY in c.features for c in train) else Prior()

    @cached_property
    def fingerprints(self) -> dict[str, np.ndarray]:
        return {name: np.array([*map(fingerprint, self.sets[name])], np.uint64) for name in ("train", "dev")}

    def trained(self, spec: Spec, predictor: Predictor, bits: np.ndarray, **details: Any) -> Trained:
        """A group's result for one model."""
        corpus = self.corpus
        notes = ["The model learned from simulated conversations."] * corpus.simulated
        notes += ["The model learned from detected speech activity, not from annotations."] * corpus.detected
        model = Model(
            name=spec.name,
            components=(Component(predictor, inputs_of(spec)),),
            framing=corpus.framing,
            target=spec.target,
            statistics=self.training.statistics,
            prior=self.prior if self.extractor(spec.features).uses_loudness else Prior(),
            trained_on=self.fingerprints["train"],
            tuned_on=self.fingerprints["dev"],
            notes=tuple(notes),
        )
        return Trained(spec, model, bits, details)

    def tallies(self, inputs: Inputs, target: str) -> Tallies:
        def count() -> Tallies:
            return Tallies(
                find_histories(self.conversations, inputs, self.target(target)), self.parts(target)
            )

        return self.shared(f"{inputs.conditioning} tallies", (inputs, target), count)

    def problem(self, inputs: Inputs, target: str) -> Problem:
        """Every exemplar, as sliding contexts over a table of features."""
        extractor = inputs.extractor(self.training.statistics, self.corpus.framing.step_seconds)
        parsed = self.target(target)
        # Summaries are large and depend on activity alone, so feature sets share them.
        framed = self._table("framed", self.extractor("+".join(extractor.framed))).framed
        summarised = "+".join(extractor.summaries)
        summary = self._table("summary", replace(extractor, features=summarised)).summary
        rows = self.shared("rows", (target, inputs.parties), lambda: self.layout.rows(parsed, inputs.parties))
        labels = self.shared("labels", target, lambda: self._labels(parsed))
        data, parts = Exemplars(framed, summary, rows, labels, None, inputs.context), self.parts(target)
        gain = math.sqrt(parts.train.stop / (parts.train.stop + SUMMARY_EXEMPLARS))
        return Problem(data, parts, summary_gain=gain)

    def strata(self, features: str, target: str) -> Strata:
        """How to draw minibatches. The user's own features may not tell who speaks, so they draw evenly."""
        if set(features.split("+")).isdisjoint(BUILT_IN):
            return Strata.uniform(self.parts(target).train.stop)
        return self.shared("strata", target, lambda: Strata.of(self.sets["train"], self.target(target)))

    def draws(self, features: str, target: str, size: int) -> Draws:
        strata = self.strata(features, target)
        return self.shared("draws", (target, len(strata.sizes), size), lambda: strata.draw(size))

    def shared(self, kind: str, key: Hashable, build: Callable[[], T]) -> T:
        """What `build` returns, made once while any thread holds it. Each holds its latest of a kind."""
        with self._lock:
            lock = self._locks[kind, key]
        with lock:
            held = vars(self._latest)[kind] = self._alive.get((kind, key))
            if held is None:
                held = vars(self._latest)[kind] = self._alive[kind, key] = _Held(build())
        return held.value

    def release(self) -> None:
        """Let go of all that threads still hold."""
        self._latest = threading.local()

    def _table(self, kind: str, extractor: Extractor) -> Values:
        def build() -> Values:
            if not extractor.features:
                return Values(*np.zeros((2, rounded_up(int(self.layout.bounds[-1])), 0), np.float32))
            prior = self.prior if extractor.uses_loudness else Prior()
            return feature_table(self.conversations, extractor, prior, self.layout)

        return self.shared(kind, extractor, build)

    def _labels(self, target: Target) -> np.ndarray:
        size = int(self.layout.exemplar_bounds(target)[-1])
        labels = aligned_zeros((rounded_up(size),), np.uint8)
        np.concatenate([target.labels(c.activity).ravel() for c in self.conversations], out=labels[:size])
        return labels
