"""The corpora that benchmarks train on."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

import jtt
from benchmarks.result import real_data


def switchboard() -> jtt.Corpus:
    return jtt.load_corpus(real_data("switchboard/split.csv"))


def first_of_each(corpus: jtt.Corpus, **counts: int) -> jtt.Corpus:
    """The first so many conversations of each named set."""
    kept = [c for name, count in counts.items() for c in corpus.subset(name).conversations[:count]]
    return replace(corpus, conversations=kept)


def with_simulated_energy(corpus: jtt.Corpus) -> jtt.Corpus:
    """Real timing with simulated energies: a gain per channel, smooth noise, and speech that trails off."""
    rng = np.random.default_rng(0)

    def energy(activity: np.ndarray) -> np.ndarray:
        ahead = lfilter([0.4], [1, -0.6], activity[:, ::-1].astype(float))[:, ::-1]
        noise = lfilter([0.45], [1, -0.6], rng.normal(size=activity.shape))
        return rng.normal(-6, 0.5, (2, 1)) + activity * (1.8 + 1.2 * ahead) + noise

    heard = [replace(c, features={"energy": energy(c.activity)}) for c in corpus]
    return replace(corpus, conversations=heard, simulated=True)
