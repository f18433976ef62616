"""What a model sees when it predicts a frame, and the order in which it sees it."""

from dataclasses import dataclass

import numpy as np

from jtt.features.extraction import ACTIVITY, Extractor


@dataclass(frozen=True)
class Inputs:
    """The last `context` frames of some features: the target party's (`ui`), or both parties' (`ci`).

    An input vector holds any summaries of the past first, then the frames from the newest to the oldest.
    Within each, the target party comes before its partner. A shorter context is therefore a prefix of a
    longer one, and an N-gram backs off by dropping the last entry.
    """

    features: str = ACTIVITY
    conditioning: str = "ci"
    context: int = 10

    @property
    def parties(self) -> int:
        return 2 if self.conditioning == "ci" else 1

    @property
    def hears_partner(self) -> bool:
        """Only summaries depend on the conditioning, so other features have one extractor for both."""
        return self.parties == 2 or not Extractor(self.features).summaries

    def extractor(self, statistics: str, step_seconds: float) -> Extractor:
        return Extractor(self.features, statistics, step_seconds, self.hears_partner)

    @property
    def width(self) -> int:
        extractor = Extractor(self.features)
        return self.parties * (extractor.summary_size + self.context * len(extractor.framed))


def input_order(parties: int, context: int, framed: int, summary: int) -> np.ndarray:
    """Where each entry of an input vector lies in the order that is cheap to gather.

    That order is (parties, summary) followed by (parties, context, framed), oldest frame first.
    """
    frames = np.arange(parties * context * framed).reshape(parties, context, framed)
    return np.concatenate(
        [np.arange(parties * summary), parties * summary + frames[:, ::-1].swapaxes(0, 1).ravel()]
    )
