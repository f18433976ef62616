"""The results of several folds as one table."""

from collections.abc import Hashable, Sequence

import numpy as np

from jtt.analysis.results import Result, Results
from jtt.analysis.scores import Score


def pooled(folds: Sequence[Results]) -> Results:
    """The models that every fold has, with dev summed by conversation and test held out once for each."""
    by_key = [{_key(result): result for result in reversed(fold.results)} for fold in folds]
    dev_names = [conversation.name for fold in folds for conversation in fold.corpus.subset("dev")]
    dev_places = np.unique(dev_names, return_inverse=True)[1]

    def pool(own: list[Result]) -> Result:
        train, dev, test = map(Score.joined, zip(*((r.train, r.dev, r.test) for r in own), strict=True))
        dev = Score(*(np.bincount(dev_places, part) for part in dev))
        details = {**own[0].details, "status": " ".join(sorted({result.details["status"] for result in own}))}
        return Result(own[0].spec, tuple(result.model for result in own), train, dev, test, details)

    results = [pool([fold[key] for fold in by_key]) for key in set.intersection(*map(set, by_key))]
    wordiest = max((fold.corpus for fold in folds), key=lambda corpus: len(corpus.notes))
    return Results(results, wordiest, folds[0].training, folds)


def _key(result: Result) -> Hashable:
    # Each fold mixes its own best models, so mixtures are matched by their size.
    return (result.spec.target, len(result.model.components)) if result.spec.blend else result.name
