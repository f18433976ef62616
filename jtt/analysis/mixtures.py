"""Mixtures: a weighted mean of several models' probabilities, with the weights fitted on dev."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from jtt.analysis.results import Result
from jtt.analysis.scores import likelihoods, score_of
from jtt.corpus.conversation import SETS, Corpus
from jtt.errors import JttError
from jtt.features.targets import Target
from jtt.models.model import Model
from jtt.training.grid import Spec

MIXTURE = "mixture"


def mix(parts: Sequence[Result], corpus: Corpus) -> Result:
    """The mixture of some results of a sweep that best predicts the dev set. Laskowski calls it model fusion.

    Args:
        corpus: The split corpus that they were trained on, which is their `Results.corpus`.
    """
    _check(parts)
    models, target = [part.model for part in parts], Target.parse(parts[0].spec.target, corpus.framing)
    sets = {name: [c for c in corpus if c.split == name] for name in SETS}

    def found(model: Model, name: str) -> np.ndarray:
        return likelihoods(model.predict_all(sets[name]), sets[name], target)

    dev = np.array([found(model, "dev") for model in models])
    weights = fit_weights(dev)
    used = [(weight, model) for weight, model in zip(weights.tolist(), models, strict=True) if weight]
    mixed = {name: np.asarray(sum(w * found(model, name) for w, model in used)) for name in ("train", "test")}
    mixed["dev"] = weights @ dev
    train, *held_out = (score_of(mixed[name], sets[name], target) for name in SETS)

    spec = replace(_spec([part.spec for part in parts]), blend=blend_of(parts))
    components = [
        component._replace(weight=weight * component.weight)
        for weight, model in zip(weights.tolist(), models, strict=True)
        for component in model.components
    ]
    loud = next((model for model in models if model.forecaster.reader.uses_loudness), models[0])
    model = replace(loud, name=spec.name, components=tuple(components))
    listing = " ".join(f"{weight:.3f}*{part.name}" for weight, part in zip(weights, parts, strict=True))
    return Result(
        spec, (model,), train.pooled(), held_out[0], held_out[1], {"status": "fitted", "parts": listing}
    )


def blend_of(parts: Sequence[Result]) -> str:
    """What sets a mixture's name apart from that of any other parts: their number, and a digest."""
    names = " ".join(sorted(part.name for part in parts))
    return f"of{len(parts)}-{hashlib.sha256(names.encode()).hexdigest()[:6]}"


def fit_weights(likelihood: np.ndarray) -> np.ndarray:
    """The weights, which sum to 1, that maximise the mean log of a mix of (models, exemplars) likelihoods."""
    from scipy.optimize import nnls

    weights = np.full(len(likelihood), 1 / len(likelihood))
    likelihood = likelihood.astype(np.float64)

    def loss(weights: np.ndarray) -> float:
        # At its minimum over weights >= 0 they sum to 1, so that needs no constraint.
        with np.errstate(divide="ignore"):
            return weights.sum() - np.log(weights @ likelihood).mean()

    # Newton's method: the best models of a sweep are so alike that expectation maximisation would crawl.
    value = loss(weights)
    for _ in range(50):
        ratios = likelihood / (weights @ likelihood)
        factor = np.linalg.cholesky(ratios @ ratios.T / ratios.shape[1] + 1e-10 * np.eye(len(weights)))
        move = nnls(factor.T, np.linalg.solve(factor, 2 * ratios.mean(axis=1) - 1))[0] - weights
        while (trial := loss(weights + move)) > value + 1e-14:
            move /= 2
        weights, value, fall = weights + move, trial, value - trial
        if fall < 1e-10:
            break
    return weights / weights.sum()


def _check(parts: Sequence[Result]) -> None:
    if not parts or any(len(part.models) > 1 for part in parts):
        raise JttError("A mixture needs at least one result, and from one split, not pooled over folds.")
    first = parts[0].model
    for model in (part.model for part in parts):
        settings = ("target", "framing", "statistics", "trained_on")
        if differing := [s for s in settings if not np.array_equal(getattr(model, s), getattr(first, s))]:
            raise JttError(f"{first.name} and {model.name} cannot be mixed: they differ in {differing[0]}.")


def _spec(specs: list[Spec]) -> Spec:
    def each(setting: str) -> list[Any]:
        return list(dict.fromkeys(getattr(spec, setting) for spec in specs))

    features = "+".join(dict.fromkeys("+".join(each("features")).split("+")))
    return Spec(MIXTURE, features, min(each("conditioning")), max(each("context")), specs[0].target)
