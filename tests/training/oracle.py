"""Slow float64 forms of the definitions. Nothing here comes from jtt."""

from collections import defaultdict

import numpy as np


def loudness(name, energy, active, prior=None):
    """One channel's feature, after one frame of digital silence. With a prior, the statistics are running."""

    def moments(values, mean, variance):
        pseudo = np.repeat([mean - variance**0.5, mean + variance**0.5], 10) if prior else []
        values = np.concatenate([pseudo, values])
        return values.mean(), max(values.std(), 0.01)

    found = []
    for t, (e, q) in enumerate(zip([-10, *energy], [0, *active], strict=True)):
        seen, speaking = (energy[:t], active[:t]) if prior else (energy, active)
        m, s = moments(seen, *(prior or [0, 0])[:2])
        ms, ss = moments(seen[speaking], *(prior or [0, 0])[-2:])
        extremes = [*seen, *(prior or [])[:1]]
        values = {"e": e, "e-mean": e - m, "e-min": max(0, e - min(extremes)), "e-max": e - max(extremes)}
        values |= {"q": q, "z": (e - m) / s, "e-speech-mean": e - ms, "z-speech": (e - ms) / ss}
        for alpha in range(7):
            values[f"z-floor{alpha}"] = max(0, alpha + (e - ms) / ss)
            values[f"z-gated{alpha}"] = q * values[f"z-floor{alpha}"]
        found.append(values[name])
    return np.array(found, float)


def contexts(features, context, parties):
    """Input vectors by party and frame, from (features, 2, 1 + frames) values that begin with silence."""
    return np.array(
        [
            [
                feature[party, max(0, t - age)]
                for age in range(context)
                for party in [target, 1 - target][:parties]
                for feature in features
            ]
            for target in (0, 1)
            for t in range(features.shape[2] - 1)
        ]
    )


def ngram(train_inputs, train_labels, weights, inputs):
    """Jelinek-Mercer probabilities of speech."""
    seen = defaultdict(list)
    for row, label in zip(train_inputs, train_labels, strict=True):
        for order in range(len(row) + 1):
            seen[tuple(row[:order])].append(label)
    frequency = {history: np.mean(labels) for history, labels in seen.items()}

    def probability(row):
        p = 0.5
        for order, weight in enumerate(weights):
            p = weight * frequency.get(tuple(row[:order]), p) + (1 - weight) * p
        return p

    return np.array([probability(row) for row in inputs])


def bits(probabilities, labels):
    return -np.log2(np.where(labels, probabilities, 1 - probabilities)).mean()


def network(weights, inputs):
    hidden_weights, hidden_bias, output_weights, output_bias = weights
    return 1 / (
        1 + np.exp(-(np.tanh(inputs @ hidden_weights.T + hidden_bias) @ output_weights + output_bias))
    )


def nats(weights, inputs, labels):
    p = network(weights, inputs)
    return -(labels * np.log(p) + (1 - labels) * np.log(1 - p)).mean()


def gradient(function, point):
    """By complex steps, which are exact to rounding."""
    return np.array([function(point + 1e-30j * unit).imag / 1e-30 for unit in np.eye(len(point))])


def scg(function, w, iterations):
    """The iterates of Møller's algorithm, in his own symbols."""
    lam, r = 1e-6, -gradient(function, w)
    p, iterates = r, []
    for k in range(1, iterations + 1):
        sigma = 1e-5 / np.linalg.norm(p)
        bend = p @ (gradient(function, w + sigma * p) - gradient(function, w - sigma * p)) / (2 * sigma)
        delta = bend + lam * (p @ p)
        if delta <= 0:
            lam = 2 * (lam - delta / (p @ p))
            delta = bend + lam * (p @ p)
        mu, size = p @ r, p @ p
        comparison = 2 * delta * (function(w) - function(w + mu / delta * p)) / mu**2
        if comparison >= 0:
            w = w + mu / delta * p
            before, r = r, -gradient(function, w)
            p = r if k % len(w) == 0 else r + (r @ r - r @ before) / mu * p
        if comparison >= 0.75:
            lam /= 4
        if comparison < 0.25:
            lam += delta * (1 - comparison) / size
        iterates.append(w)
    return np.array(iterates)
