"""Slow float64 echo state networks. Nothing here imports jtt."""

import numpy as np


def windows(inputs, window, before=0.0):
    """(steps, window * columns), the newest step first."""
    inputs = np.asarray(inputs, float).reshape(len(inputs), -1)
    padded = np.vstack([np.full((window - 1, inputs.shape[1]), before), inputs])
    return np.array([padded[step : step + window][::-1].ravel() for step in range(len(inputs))])


def states(reservoir, inputs, window, before=0.0):
    matrix, leak = reservoir.matrix.astype(float), float(reservoir.leak_rate)
    state, found = np.zeros(len(matrix)), []
    for drive in windows(inputs, window, before) @ reservoir.input_weights.T + reservoir.bias:
        state = (1 - leak) * state + leak * np.tanh(drive + matrix @ state)
        found.append(state)
    return np.array(found)


def ridge_outputs(collected, teacher, ridge):
    """The fitted values of a ridge regression whose intercept is not penalised."""
    centred, mean = collected - collected.mean(axis=0), teacher.mean(axis=0)
    gram = centred.T @ centred + ridge * np.eye(centred.shape[1])
    return mean + centred @ np.linalg.solve(gram, centred.T @ (teacher - mean))


def errors(answer, real):
    length = min(len(answer), len(real))
    shares = [
        abs(answer[at : at + 100].mean() - real[at : at + 100].mean()) for at in range(0, length - 99, 100)
    ]
    return np.mean(answer[:length] != real[:length]), np.mean(shares)


def dialogue(frames, seed):
    """(2, frames) activity: turns of a few seconds, with pauses and backchannels."""
    generator = np.random.default_rng(seed)
    holder = np.cumsum(generator.random(frames) < 0.01) % 2 == 0
    slips = [np.repeat(generator.random(frames) < 0.15, 4)[party : party + frames] for party in (0, 1)]
    return np.array([holder ^ slips[0], ~holder ^ slips[1]])
