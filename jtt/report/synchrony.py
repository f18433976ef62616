"""The report of `synchrony`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jtt.analysis.protocols import CROSS, ESN
from jtt.analysis.responses import ERRORS
from jtt.analysis.synchrony_results import Synchrony
from jtt.analysis.verdicts import HELD, NOT_HELD, Claim, exceeds, in_words
from jtt.corpus.conversation import Conversation
from jtt.errors import JttError
from jtt.report.corpus_tables import corpus_tables
from jtt.report.density_charts import bars_chart, density_chart, detail_chart
from jtt.report.page import Page, Table, write_page
from jtt.report.synchrony_charts import correlation_chart, errors_chart, naturalness_chart

# What each condition is, and the range of its rows in the paper's Table 1.
CONDITIONS = {
    ESN: ("The network, on conversations that it was not trained on", "0.11 to 0.17"),
    CROSS: ("The network, trained on another group of partners", "0.11 to 0.17"),
    "opposite": ("Speak exactly when the partner does not", None),
    "switched": ("The same side's real activity in the next conversation", "0.22 to 0.28"),
    "random": ("A fair coin for each frame", "0.26 to 0.31"),
}
SHOWN_CONVERSATIONS = 10


def write_synchrony_report(
    result: Synchrony, out: str | Path, *, show: str | None = None, command: str | None = None
) -> Path:
    """Write `out/report.html` and `out/figures/`, and return the path of the first.

    Args:
        show: The conversation to draw, in place of the longest one that is scored.
        command: The command line to show in it.
    """
    corpus, target = result.protocol.corpus, result.protocol.target
    conversation = _shown(result, show)
    drawn = conversation, corpus.framing, result.densities[conversation.name]
    charts = [bars_chart(*drawn[:2]), density_chart(*drawn), detail_chart(*drawn)]
    charts += [correlation_chart(result.correlation)] if result.correlation.p else []
    charts += [errors_chart(result), *([naturalness_chart(result.naturalness)] if result.naturalness else [])]
    settings = {"frame_ms": corpus.framing.frame_ms, "bridge_ms": result.bridge_ms}
    page = Page(
        kind="synchrony",
        title="Synchrony" + ("" if target is None else f" in the conversations of {target}"),
        findings=list(_findings(result)),
        claims=list(_claims(result)),
        notes=result.notes,
        charts=charts,
        tables=[table for table in _tables(result) if table.rows],
        corpus=corpus_tables(corpus),
        command=command,
        settings=settings | (asdict(result.network.settings) if result.candidates else {}),
    )
    return write_page(page, out)


def _shown(result: Synchrony, name: str | None) -> Conversation:
    protocol = result.protocol
    if name is None:
        scored = (protocol.sides[side].conversation for sides in protocol.scored.values() for side in sides)
        return max(scored, key=lambda conversation: conversation.frames)
    if name not in result.densities:
        raise JttError(f"Conversation {name!r} cannot be shown, because it is not one of those studied.")
    return next(conversation for conversation in protocol.corpus if conversation.name == name)


def _findings(result: Synchrony) -> Iterator[str]:
    if (correlation := result.correlation).real.value is not None:
        real, switched = in_words(correlation.real, 3), in_words(correlation.switched, 3)
        null = (
            f", against {switched} with partners switched (p = {correlation.p:.3f})" if correlation.p else ""
        )
        yield f"The parties' densities correlate at {real}{null}."
    wrong = {name: in_words(own[ERRORS[0]], 3) for name, own in result.means.items()}
    yield f"The rule 'speak when the partner does not' has a frame error of {wrong['opposite']}."
    if ESN in result.means:
        lead = result.errors.lead("opposite")
        verb = {HELD: "beats", NOT_HELD: "does no better than"}.get(exceeds(lead), "cannot be told from")
        yield f"The network, with {wrong[ESN]}, {verb} that rule: its lead is {in_words(lead, 3)}."
    for name, esn, opposite, _ in result.naturalness.detections[:2] if result.naturalness else ():
        yield (
            f"Its error tells real pairs from those with a side {name} with an area under the ROC curve of "
            f"{in_words(esn, 3)}, and the rule's error with {in_words(opposite, 3)}."
        )


def _claims(result: Synchrony) -> Iterator[Claim]:
    correlation, error = result.correlation, ERRORS[1]
    if correlation.p:
        ours = f"r = {correlation.real.value:z.3f}; switched, {correlation.switched.value:z.3f}"
        statement = "Real partners' densities are more complementary than switched partners'."
        yield Claim(statement, exceeds(correlation.gap), "shown in a figure", ours)
    for rival, name in (("random", "random responses"), ("switched", "responses from another conversation")):
        if (lead := result.errors.lead(rival, error)).value is not None:
            paper = f"{CONDITIONS[ESN][1]}, against {CONDITIONS[rival][1]}"
            ours = f"{result.means[ESN][error].value:.3f}, against {result.means[rival][error].value:.3f}"
            yield Claim(f"The network has a lower density error than {name}.", exceeds(lead), paper, ours)


def _tables(result: Synchrony) -> Iterator[Table]:
    means = [
        {"condition": name, "answer": CONDITIONS[name][0]} | _spaced(own) | {"the paper": CONDITIONS[name][1]}
        for name, own in result.means.items()
    ]
    caption = (
        "Frame error is the share of wrong frames. Density error is the mean absolute error of the share of "
        "speech in 10 s windows. The paper has another corpus, and does not define its error."
    )
    yield Table("Error by condition", means, caption)
    if result.protocol.target is not None:
        yield _table_one(result)
    detections = result.naturalness.detections if result.naturalness else []
    caption = "Areas under the ROC curve. The lead is the network's over the rule, on the same conversations."
    yield Table("Real pairs against altered ones", [each._asdict() for each in detections], caption)
    if len(result.candidates) > 1:
        rows = [
            {k: v for k, v in row.items() if k == "name" or "error" in k} for row in result.reservoir_rows()
        ]
        yield Table("Every reservoir", list(map(_spaced, rows)), folded=len(rows) > 20)
    caption = "Naturalness is the percentage of held-out real conversations that have a larger frame error."
    yield Table("Every conversation", list(map(_spaced, result.conversation_rows())), caption, folded=True)


def _table_one(result: Synchrony) -> Table:
    lines = defaultdict(list)
    for row in result.rows():
        lines[row["condition"], row["trained_on"], row["group"]].append(row[ERRORS[1]])
    rows = []
    for (condition, trained_on, group), errors in lines.items():
        defined = [error for error in errors if error is not None]
        row = {"condition": condition, "trained on": trained_on, "tested on": group}
        row["mean"] = sum(defined) / len(defined) if defined else None
        shown = enumerate(errors[:SHOWN_CONVERSATIONS], 1)
        rows.append(row | {str(number): None if error is None else f"{error:.2f}" for number, error in shown})
    caption = (
        f"Density error in each group's first {SHOWN_CONVERSATIONS} conversations by name, and the mean over "
        "all. Within its own group, the network leaves the tested conversation out."
    )
    return Table("The paper's Table 1, on this corpus", rows, caption)


def _spaced(row: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("_", " "): value for name, value in row.items()}
