"""The report of a sweep."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from jtt.analysis.results import Result, Results
from jtt.analysis.scores import Interval
from jtt.analysis.verdicts import HELD, NOT_HELD, exceeds, in_words
from jtt.errors import JttError
from jtt.report.corpus_tables import corpus_tables
from jtt.report.page import Page, Table
from jtt.report.sweep_charts import ranking_chart, settings_chart, targets_chart

TOP = 20
RIVALS = {
    "the best on speech activity alone": {"features": "q"},
    "the best that ignores the partner": {"conditioning": "ui"},
    "the best N-gram": {"model": "ngram"},
}


def sweep_page(results: Results, command: str | None) -> Page:
    if not len(results):
        raise JttError("There are no results to report.")
    by_target = {target: results.where(target=target) for target in results.targets}
    first = next(iter(by_target.values()))
    charts = [ranking_chart(first, _best(first, features="q")), settings_chart(first)]
    charts += [targets_chart(by_target)] if len(by_target) > 1 else []
    findings = [_winner(results, target) for target in results.targets]
    return Page(
        kind="sweep",
        title=f"{len(results):,} turn-taking model{'s' * (len(results) > 1)}, ranked",
        findings=[*findings, *_contrasts(results), *training_findings(results)],
        notes=results.notes,
        charts=[chart for chart in charts if chart],
        tables=[*map(_leaders, by_target.values()), _every_model(results)],
        corpus=corpus_tables(results.corpus, split=not results.folds),
        command=command,
        settings=asdict(results.corpus.framing) | asdict(results.training),
    )


def _every_model(results: Sequence[Result] | Results) -> Table:
    return Table("Every model", [_row(result) for result in results], "Bits per frame.", folded=True)


def training_findings(results: Sequence[Result] | Results) -> Iterator[str]:
    statuses = Counter(status for result in results for status in result.details["status"].split())
    if count := statuses["failed"]:
        yield f"Training failed for {count:,} of the models, which are scored as they stood."
    if count := statuses["max_iterations"]:
        yield f"{count:,} of the networks were still improving when they reached --max_iterations."


def _winner(results: Results, target: str) -> str:
    best, test = results.best(target=target), results.held_out(target=target).interval().within(0)
    dev = in_words(best.dev.interval().within(0))
    which = "" if target == "next" else f" for target {target}"
    sentence = f"The best model on dev{which} is {best.name}, with {dev} bits per frame."
    if results.folds:
        return f"{sentence} Where each fold chooses by its own dev set, test is {in_words(test)}."
    return sentence if test.value is None else f"{sentence} On test it scores {in_words(test)}."


def _contrasts(results: Results) -> Iterator[str]:
    """The best model for the first target against the best that lacks something which it has."""
    target = results.targets[0]
    ranked, best = results.where(target=target), results.held_out(target=target)
    subject = "each fold's best" if results.folds else ranked[0].name
    for description, settings in RIVALS.items():
        if best.mean is not None and _best(ranked, **settings) not in (None, ranked[0]):
            gain = best.gain_over(results.held_out(target=target, **settings))
            verb = {HELD: "beats", NOT_HELD: "does no better than"}.get(exceeds(gain), "cannot be told from")
            yield f"On test, {subject} {verb} {description}: the gain is {in_words(gain)} bits."


def _best(ranked: Sequence[Result], **settings: str) -> Result | None:
    return next((r for r in ranked if settings.items() <= r.spec.columns().items()), None)


def _leaders(ranked: Sequence[Result]) -> Table:
    rows = [_row(result) for result in ranked[:TOP]]
    caption = "Bits per frame, with 95% intervals from resampling conversations."
    if baseline := _best(ranked, features="q"):
        caption += f" The gain is over {baseline.name}, the best on speech activity alone."
        for row, result in zip(rows, ranked, strict=False):
            row["test gain"] = None if result is baseline else result.test.gain_over(baseline.test)
    return Table(f"The best on dev for target {ranked[0].spec.target}", rows, caption)


def _row(result: Result) -> dict[str, Any]:
    columns = result.columns
    scores = {
        name: Interval(*(columns[f"{name}_bits{end}"] for end in ("", "_low", "_high")))
        for name in ("dev", "test")
    }
    return {"model": result.name, "train": result.train.mean} | scores | {"status": columns["status"]}
