"""What `synchrony` found, as objects, rows and text."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from tabulate import tabulate

from jtt.analysis.correlation import Correlation
from jtt.analysis.naturalness import Naturalness, frame_errors, percentiles
from jtt.analysis.protocols import CROSS, DEV, ESN, Case, Protocol
from jtt.analysis.responses import ERRORS, mean_by_conversation
from jtt.analysis.results import DECIMALS, data_notes
from jtt.analysis.scores import Interval
from jtt.analysis.verdicts import in_words
from jtt.corpus.conversation import Conversation
from jtt.errors import JttError
from jtt.features.density import WINDOW_SECONDS, Density
from jtt.models.echo import EchoStateNetwork

CONDITIONS = (ESN, CROSS, "opposite", "switched", "random")
ACAUSAL = (
    "The network is acausal: it hears the partner in the very frame that it predicts, so it describes a "
    "conversation and does not forecast it."
)


@dataclass(frozen=True, eq=False)
class Errors:
    """The (cases, 2) frame and density errors. The second is NaN for a side with no whole window."""

    protocol: Protocol
    cases: Sequence[Case]
    values: np.ndarray

    @staticmethod
    def of(protocol: Protocol, scored: Iterable[tuple[Case, Any]]) -> "Errors":
        cases, values = zip(*scored, strict=True)
        return Errors(protocol, cases, np.array(values))

    def __iter__(self) -> Any:
        return zip(self.cases, self.values, strict=True)

    def mean(self, condition: str, error: str = ERRORS[0]) -> Interval:
        """Over a condition's sides."""
        return self._mean([(case.side, value) for case, value in self._of(condition, error)])

    def lead(self, rival: str, error: str = ERRORS[0]) -> Interval:
        """How far the network's error lies below another condition's, on the same sides."""
        own = {case.side: value for case, value in self._of(ESN, error)}
        return self._mean(
            [(c.side, value - own[c.side]) for c, value in self._of(rival, error) if c.side in own]
        )

    def _of(self, condition: str, error: str) -> list[tuple[Case, float]]:
        column = self.values[:, ERRORS.index(error)].tolist()
        return [pair for pair in zip(self.cases, column, strict=True) if pair[0].condition == condition]

    def _mean(self, by_side: list[tuple[int, float]]) -> Interval:
        sides, values = np.reshape(by_side, (-1, 2)).T
        return mean_by_conversation(values, sides // self.protocol.per_conversation)


class Candidate(NamedTuple):
    """A network fitted on all that may be trained on, and the held-out errors of its settings."""

    network: EchoStateNetwork
    errors: Errors


@dataclass(frozen=True, eq=False)
class Synchrony:
    """Density, correlation, prediction errors and naturalness.

    Attributes:
        densities: Both parties', by conversation in order of name.
        candidates: The reported one first, and the rest by dev. None if there was too little to train on.
    """

    protocol: Protocol
    bridge_ms: float
    densities: dict[str, tuple[Density, Density]]
    correlation: Correlation
    baselines: Errors
    candidates: list[Candidate]
    naturalness: Naturalness | None

    @property
    def network(self) -> EchoStateNetwork:
        if not self.candidates:
            raise JttError("No network was trained, because the corpus has too few conversations.")
        return self.candidates[0].network

    @cached_property
    def errors(self) -> Errors:
        """The reported network's and the baselines'."""
        scored = [pair for _, errors in self.candidates[:1] for pair in errors if pair[0].condition != DEV]
        scored = sorted(
            [*scored, *self.baselines], key=lambda p: (CONDITIONS.index(p[0].condition), p[0].side)
        )
        return Errors.of(self.protocol, scored)

    @cached_property
    def means(self) -> dict[str, dict[str, Interval]]:
        """By condition, and then by error."""
        conditions = dict.fromkeys(case.condition for case in self.errors.cases)
        return {name: {error: self.errors.mean(name, error) for error in ERRORS} for name in conditions}

    @property
    def notes(self) -> list[str]:
        """What a reader of these results must know."""
        corpus = self.protocol.corpus
        notes = [*data_notes(corpus), *[ACAUSAL] * bool(self.candidates)]
        if len(self.candidates) > 1:
            has_dev = any(case.condition == DEV for case in self.protocol.cases)
            reason = "has the lowest frame error on dev" if has_dev else "is the first: there is no dev set"
            notes.append(f"Of {len(self.candidates):,} reservoirs, {self.network.settings.name} {reason}.")
        if short := sum(not len(pair[0].averages) for pair in self.densities.values()):
            notes.append(f"Conversations under {WINDOW_SECONDS} s ({short:,}) have no density error.")
        if undefined := self.correlation.each.count(None):
            notes.append(
                f"Conversations under 30 s, or in which a party's density is constant ({undefined:,}), have "
                "no correlation."
            )
        return [*notes, *corpus.notes]

    def percentiles(self, conversations: Iterable[Conversation]) -> np.ndarray:
        """The naturalness of new conversations in the same framing, among the held-out real ones.

        With a target speaker, party a stands in for that speaker.
        """
        network, sides, pairs = (
            self.network,
            self.protocol.per_conversation,
            [c.activity for c in conversations],
        )
        if not pairs or not all(pair.size for pair in pairs):
            raise JttError("There must be at least one conversation, and each needs at least one frame.")
        assert self.naturalness
        return percentiles(
            frame_errors(network, pairs, sides), self.naturalness.errors[self.protocol.held_out]
        )

    def rows(self) -> list[dict[str, Any]]:
        """The rows of `results.csv`: one for each scored side and condition."""
        groups = {side: group for group, members in self.protocol.scored.items() for side in members}
        rows = []
        for (side, condition, trained_on), values in self.errors:
            conversation, party = self.protocol.sides[side]
            row = {
                "conversation": conversation.name,
                "speaker": conversation.parties[party],
                "condition": condition,
            }
            row |= dict(zip(ERRORS, map(_cell, values), strict=True))
            rows.append(row | {"party": "ab"[party], "group": groups[side], "trained_on": trained_on})
        return rows

    def reservoir_rows(self) -> list[dict[str, Any]]:
        rows = []
        for network, errors in self.candidates:
            row = {"name": network.settings.name} | asdict(network.settings)
            for condition in dict.fromkeys(case.condition for case in errors.cases):
                row |= {
                    f"{condition}_{error}": _cell(errors.mean(condition, error).value) for error in ERRORS
                }
            rows.append(row)
        return rows

    def conversation_rows(self) -> list[dict[str, Any]]:
        firsts = self.protocol.sides[:: self.protocol.per_conversation]
        rows = [
            {"conversation": c.name, "held_out": False, "correlation": _cell(correlation)}
            for (c, _), correlation in zip(firsts, self.correlation.each, strict=True)
        ]
        for index in self.protocol.held_out:
            rows[index]["held_out"] = True
        if self.naturalness:
            for row, error, percentile in zip(rows, *self.naturalness[:2], strict=True):
                row |= {"frame_error": _cell(error), "naturalness": _cell(percentile)}
        return rows

    def detection_rows(self) -> list[dict[str, Any]]:
        rows = []
        for name, esn, opposite, lead in self.naturalness.detections if self.naturalness else ():
            areas = esn.columns("esn_auc") | opposite.columns("opposite_auc") | lead.columns("lead")
            rows.append({"alteration": name} | {column: _cell(value) for column, value in areas.items()})
        return rows

    def density_rows(self) -> list[dict[str, Any]]:
        return [
            {"conversation": name, "time": window * WINDOW_SECONDS, "density_a": a, "density_b": b}
            for name, pair in self.densities.items()
            for window, (a, b) in enumerate(np.round([each.averages for each in pair], DECIMALS).T.tolist())
        ]

    def __str__(self) -> str:
        def table(headers: list[str], rows: Iterable[Sequence[Any]]) -> str:
            lines = [[name, *(in_words(cell, 3) for cell in cells)] for name, *cells in rows]
            return tabulate(lines, headers, disable_numparse=True)

        tables = [table(["condition", *ERRORS], ([name, *own.values()] for name, own in self.means.items()))]
        if (correlation := self.correlation).real.value is not None:
            pairs = [["real", correlation.real], ["switched", correlation.switched]]
            tables.append(table(["pairs", "correlation of density"], pairs))
        if self.naturalness:
            headers = ["real pairs against", "area under ROC: esn", "opposite"]
            tables.append(table(headers, (detection[:3] for detection in self.naturalness.detections)))
        summary = "Means, with 95% intervals from resampling conversations."
        return "\n\n".join([*tables, "\n".join([summary, *self.notes])])


def _cell(value: float | None) -> float | None:
    return None if value is None or np.isnan(value) else round(float(value), DECIMALS)
