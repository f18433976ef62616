"""The report of a sweep."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jtt.analysis.results import Result, Results
from jtt.analysis.scores import Interval
from jtt.analysis.verdicts import HELD, NOT_HELD, exceeds, in_words
from jtt.errors import JttError
from jtt.report.corpus_tables import corpus_tables
from jtt.report.page import Page, Table, write_page
from jtt.report.sweep_charts import ranking_chart, settings_chart, targets_chart

TOP = 20


def write_report(results: Results, out: str | Path, *, command: str | None = None) -> Path:
    """Write `out/report.html` and `out/figures/` for a sweep's results, and return the path of the first.

    Args:
        command: The command line to show in it.
    """
    if not len(results):
        raise JttError("There are no results to report.")
    by_target = {
        target: results.where(target=target) for target in dict.fromkeys(r.spec.target for r in results)
    }
    first = next(iter(by_target.values()))
    charts = [ranking_chart(first, _best(first, features="q")), settings_chart(first)]
    charts += [targets_chart(by_target)] if len(by_target) > 1 else []
    page = Page(
        kind="sweep",
        title=f"{len(results):,} turn-taking model{'s' * (len(results) > 1)}, ranked",
        findings=[*map(_winner, by_target.values()), *_contrasts(first), *training_findings(results)],
        notes=results.notes,
        charts=[chart for chart in charts if chart],
        tables=[*map(_leaders, by_target.values()), every_model(results)],
        corpus=corpus_tables(results.corpus, split=not results.folds),
        command=command,
        settings=asdict(results.corpus.framing) | asdict(results.training),
    )
    return write_page(page, out)


def every_model(results: Sequence[Result] | Results) -> Table:
    return Table("Every model", [_row(result) for result in results], "Bits per frame.", folded=True)


def training_findings(results: Sequence[Result] | Results) -> Iterator[str]:
    statuses = Counter(status for result in results for status in result.details["status"].split())
    if count := statuses["failed"]:
        yield f"Training failed for {count:,} of the models, which are scored as they stood."
    if count := statuses["max_iterations"]:
        yield f"{count:,} of the networks were still improving when they reached --max_iterations."


def comparison(subject: str, other: str, gain: Interval, where: str) -> str:
    """A sentence on a gain, which claims a difference only if the interval leaves out zero."""
    verb = {HELD: "beats", NOT_HELD: "does no better than"}.get(exceeds(gain), "cannot be told from")
    return f"{subject} {verb} {other} on {where}: the gain is {in_words(gain)} bits."


def _winner(ranked: Sequence[Result]) -> str:
    best = ranked[0]
    target = "" if best.spec.target == "next" else f" for target {best.spec.target}"
    test = "" if best.test.mean is None else f" and {in_words(best.test.interval())} on test"
    return (
        f"The best model on dev{target} is {best.name}, with {in_words(best.dev.interval())} bits per frame "
        f"on dev{test}."
    )


def _contrasts(ranked: Sequence[Result]) -> Iterator[str]:
    """The best model against the best that lacks something which it has."""
    best = ranked[0]
    where = "dev" if best.test.mean is None else "test"
    rivals = {
        "the best on speech activity alone": _best(ranked, features="q"),
        "the best that ignores the partner": _best(ranked, conditioning="ui"),
        "the best N-gram": _best(ranked, model="ngram"),
    }
    for description, rival in rivals.items():
        if rival and rival is not best:
            gain = getattr(best, where).gain_over(getattr(rival, where))
            yield comparison(best.name, f"{description}, {rival.name},", gain, where)


def _best(ranked: Sequence[Result], **settings: str) -> Result | None:
    matching = (r for r in ranked if all(getattr(r.spec, name) == settings[name] for name in settings))
    return next(matching, None)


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
