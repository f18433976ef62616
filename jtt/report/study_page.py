"""The report of a study."""

from dataclasses import asdict
from typing import Any

from jtt.analysis.design import COMPLETED_HIDDEN, ROWS, VARIANTS
from jtt.analysis.outcome import Pair
from jtt.analysis.points import HELD_OUT, Point
from jtt.analysis.study import Study
from jtt.report.corpus_tables import corpus_tables
from jtt.report.hinton import hinton_chart
from jtt.report.page import Page, Table
from jtt.report.study_charts import breakdown_chart, completed_chart, rows_chart, shortened_chart
from jtt.report.sweep_page import training_findings
from jtt.training.grid import CONDITIONINGS

READING = (
    "Brackets hold 95% intervals from resampling conversations. A claim's figure is the gain on test, in "
    "bits per frame, of the model that it favours. It is held if the whole interval agrees with it, and not "
    "held if none of the interval does."
)


def study_page(study: Study, command: str | None) -> Page:
    drawn = [result.model for result in study.splits[0].hinton]
    title = "Figure 4. What the networks attend to" + " (first fold)" * (len(study.splits) > 1)
    charts = [completed_chart(study), hinton_chart(drawn, "figure4", title)]
    tables = [_completed(study), *(_rows(study, conditioning) for conditioning in CONDITIONINGS)]
    if not study.without_audio:
        charts[1:1] = [rows_chart(study, name) for name in HELD_OUT]
        charts += [shortened_chart(study), breakdown_chart(study)]
        tables += [_shortened(study), _breakdown(study)]
    trained = [result for split in study.splits for result in (*split.completed, *split.networks)]
    return Page(
        kind="study",
        title="Laskowski's turn-taking experiments on this corpus",
        findings=study.findings,
        claims=study.claims,
        notes=[*study.notes, *training_findings(trained), READING],
        charts=charts,
        tables=tables,
        corpus=corpus_tables(study.corpus, split=len(study.splits) == 1),
        command=command,
        settings=asdict(study.corpus.framing) | asdict(study.training),
    )


def _completed(study: Study) -> Table:
    rows = []
    for conditioning in CONDITIONINGS:
        ngram = study.completed(conditioning, None)
        models = {"N-gram": ngram} | {f"J = {j}": study.completed(conditioning, j) for j in COMPLETED_HIDDEN}
        rows += [{"hears": conditioning, "model": name} | _scores(models[name], ngram) for name in models]
    caption = "Bits per frame, and the gain over the N-gram. figures.csv has every context."
    return Table(f"Figure 1 at context {study.design.context}", rows, caption)


def _rows(study: Study, conditioning: str) -> Table:
    rows, speech = [], study.row(conditioning, 1)
    for number in study.splits[0].rows[conditioning]:
        point = study.row(conditioning, number)
        row = {"row": number, "features": ROWS[number].label, "J": point.setting("hidden")}
        if ROWS[number].fused:
            row["J"] = "w = " + ", ".join(f"{r.model.components[1].weight:.2f}" for r in point.results)
        rows.append(row | _scores(point, speech))
    caption = "Bits per frame, and the gain over row 1. In a mixture, w is the weight of the loudness model."
    return Table(f"Figures 2 and 3, {conditioning}", rows, caption * (len(rows) > 1))


def _shortened(study: Study) -> Table:
    rows = []
    for conditioning in CONDITIONINGS:
        baseline = study.shortened(conditioning, study.design.context).speech
        for context in study.design.contexts:
            loud = study.shortened(conditioning, context).loud
            rows.append({"hears": conditioning, "context": context} | _scores(loud, baseline))
    caption = f"Bits per frame with loudness, and the gain over q at context {study.design.context}."
    return Table("Figure 5", rows, caption)


def _breakdown(study: Study) -> Table:
    def row(pair: Pair) -> dict[str, Any]:
        scores = {"q": pair.speech.bits(), "with loudness": pair.loud.bits(), "gain": pair.gain()}
        return {"features": pair.loud.setting("features")} | scores

    rows = [{"hears": c} | v._asdict() | row(study.variant(c, v)) for c in CONDITIONINGS for v in VARIANTS]
    return Table("What the gain is made of", rows, "Bits per frame on test.")


def _scores(point: Point, baseline: Point) -> dict[str, Any]:
    scores = {name: point.bits(name) for name in HELD_OUT}
    if point.results != baseline.results:
        scores |= {f"{name} gain": point.gain_over(baseline, name) for name in HELD_OUT}
    return scores
