"""Which models Laskowski's experiments train. Light enough for the command line's help."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jtt.corpus.framing import ALIGNMENTS
from jtt.errors import JttError
from jtt.training.grid import CONDITIONINGS, MOST_CONTEXT, MOST_HIDDEN, Grid, whole_numbers
from jtt.training.settings import STATISTICS

COMPLETED_HIDDEN = (1, 2, 4, 8)
HINTON_HIDDEN = 4


class Row(NamedTuple):
    """A row of Figures 2 and 3: a network on these features, or its mixture with the network on `q`."""

    features: str
    fused: bool = False

    @property
    def label(self) -> str:
        return f"mix(q, {self.features})" if self.fused else self.features


_FLOORED, _GATED = ([f"z-{kind}{alpha}" for alpha in range(7)] for kind in ("floor", "gated"))
_NORMALISED = ["e", "e-mean", "e-min", "e-max", "z", "e-speech-mean", "z-speech"]
_COMBINED = ["e", "e-mean", "e-speech-mean", "z-speech"]
_ROWS = [
    *map(Row, ["q", *_NORMALISED, *_FLOORED, *_GATED]),
    *(Row(features, fused=True) for features in [*_COMBINED, *_FLOORED]),
    *(Row(f"q+{features}") for features in [*_COMBINED, "z-floor5", "z-gated5"]),
]
ROWS = dict(enumerate(_ROWS, 1))
ROW_OF_NETWORK = {row.features: number for number, row in ROWS.items() if not row.fused}
SPEECH, ALONE, GATED, FUSED, JOINED = range(1, 2), range(2, 16), range(16, 23), range(23, 34), range(34, 40)
LOUDNESS_NETWORKS = (*ALONE, *GATED, *JOINED)


class Variant(NamedTuple):
    """How much of the future loudness may see."""

    alignment: str
    statistics: str


VARIANTS = tuple(Variant(alignment, statistics) for alignment in ALIGNMENTS for statistics in STATISTICS)


@dataclass(frozen=True)
class Design:
    """The sizes of a study. The defaults are the paper's.

    Attributes:
        context: The longest, in frames. Figures 1 and 5 go up to it, and the others use it.
        hidden: The sizes among which dev chooses in Figures 2 and 3. Figure 5 uses the largest.
        rows: Those of Figures 2 and 3 to run. Row 1 is added, and so is any that a mixture needs.
    """

    context: int = 10
    hidden: Sequence[int] = (1, 2, 4, 8, 16, 32, 64)
    rows: Sequence[int] = tuple(ROWS)

    def __post_init__(self) -> None:
        whole_numbers("context", self.context, MOST_CONTEXT)
        vars(self)["hidden"] = tuple(sorted(whole_numbers("hidden", self.hidden, MOST_HIDDEN)))
        rows = whole_numbers("rows", self.rows, len(ROWS))
        if rows == [1]:
            raise JttError("rows must name one on loudness. --ignore_audio studies speech activity alone.")
        vars(self)["rows"] = tuple(sorted({1, *rows, *(ROW_OF_NETWORK[ROWS[n].features] for n in rows)}))

    @property
    def contexts(self) -> range:
        return range(1, self.context + 1)

    def completed(self) -> Grid:
        """The models of Figure 1."""
        return Grid(("ngram", "mlp"), "q", CONDITIONINGS, self.contexts, hidden=COMPLETED_HIDDEN)

    def networks(self, audio: bool) -> Grid:
        """The networks of Figures 2 and 3."""
        features = [ROWS[number].features for number in self.rows] if audio else "q"
        return Grid("mlp", features, CONDITIONINGS, self.context, hidden=self.hidden)
