"""The built-in simulated corpus, measured as any recording would be."""

from dataclasses import replace

from jtt.corpus.conversation import Corpus
from jtt.corpus.framing import Framing
from jtt.corpus.simulator import RATE, as_corpus, simulate
from jtt.features.energy import EnergyMeter


def simulate_corpus(
    conversations: int = 40,
    seconds: float = 120,
    seed: int = 0,
    informative_loudness: bool = True,
    *,
    framing: Framing | None = None,
) -> Corpus:
    """Simulate conversations, render them to audio in memory, and measure their energy.

    Args:
        conversations: How many. Three or more come with a split.
        seconds: The length of each.
        informative_loudness: If False, loudness says nothing about the future that speech activity does
            not: it does not trail off, and speech starts and stops only where frames do.
    """
    framing = framing or Framing()
    meter = EnergyMeter(RATE, framing)
    measured = [
        replace(conversation, features={"energy": meter.step(meter.init(), samples)[1]})
        for conversation, samples in simulate(conversations, seconds, seed, informative_loudness, framing)
    ]
    return as_corpus(measured, framing, seed)
