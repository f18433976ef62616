"""An evaluation's folder: its figures as JSON and CSV, and its report."""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from jtt.analysis.end_of_turn import Agent, EndOfTurn
from jtt.analysis.evaluation import HEADLINE_BUDGETS, Evaluation
from jtt.analysis.verdicts import in_words
from jtt.corpus.output import new_folder
from jtt.files import write_csv, write_text
from jtt.report.corpus_tables import corpus_tables
from jtt.report.figures import Chart, series
from jtt.report.forecasts import forecast_chart
from jtt.report.page import Page, Table, write_page


def write_evaluation(evaluation: Evaluation, out: str | Path, *, command: str | None = None) -> Path:
    """Write `evaluation.json`, `results.csv` and `report.html` into a new folder. Return the last's path."""
    with new_folder(Path(out)) as folder:
        write_text(folder / "evaluation.json", json.dumps(evaluation.summary(), indent=2) + "\n")
        write_csv(folder / "results.csv", evaluation.conversation_rows())
        return Path(out) / write_page(_page(evaluation, command), folder).name


def _page(evaluation: Evaluation, command: str | None) -> Page:
    model, turns = evaluation.model, evaluation.end_of_turn
    shown = next(conversation for conversation in evaluation.corpus if conversation.frames)
    measures = [{"measure": name, "value": value} for name, value in evaluation.measures().items()]
    charts, tables = (
        [forecast_chart(model, shown, evaluation.forecasts[shown.name])],
        [Table("Scores", measures)],
    )
    if turns.model:
        charts.insert(0, _trade_off(turns))
        rows = [_agent_row(agent) for pair in zip(turns.model, turns.timeout, strict=True) for agent in pair]
        tables.append(
            Table("End of turn", rows, "A row without a threshold is a plain timeout.", folded=True)
        )
    return Page(
        kind="evaluate",
        title=f"{model.name} on {len(evaluation.corpus):,} conversations",
        findings=_findings(evaluation),
        notes=evaluation.notes,
        charts=charts,
        tables=tables,
        corpus=corpus_tables(evaluation.corpus, split=False),
        command=command,
    )


def _findings(evaluation: Evaluation) -> list[str]:
    decided, turns = evaluation.shift_hold, evaluation.end_of_turn
    findings = [f"Cross entropy is {in_words(evaluation.bits)} bits per frame."]
    if decided.shifts and decided.holds:
        findings.append(
            f"200 ms into a silence it tells {decided.shifts:,} shifts from {decided.holds:,} holds with a "
            f"balanced accuracy of {in_words(decided.balanced_accuracy, 3)}."
        )
    for agent in turns.model:
        if agent.budget in HEADLINE_BUDGETS and turns.shifts and turns.holds:
            findings.append(
                f"Set for {agent.budget:.0%} false cut-offs, an agent makes "
                f"{agent.false_cut_offs.value:.1%} and waits {agent.waiting_seconds.value:.2f} s. A plain "
                f"timeout that makes as many waits {agent.like_timeout_seconds:.2f} s."
            )
    return findings


def _agent_row(agent: Agent) -> dict[str, Any]:
    return {name.replace("_", " "): value for name, value in agent._asdict().items()}


def _trade_off(turns: EndOfTurn) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for index, (name, agents) in enumerate(
            {"with the model": turns.model, "timeout": turns.timeout}.items()
        ):
            points = [(agent.false_cut_offs.value, agent.waiting_seconds.value) for agent in agents]
            axes.plot(*zip(*points, strict=True), label=name, **series(index))
        axes.set(xlabel="false cut-offs, as a share of holds", ylabel="mean wait at shifts, seconds")
        axes.set(xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid()
        axes.legend()

    caption = (
        f"{turns.shifts:,} shifts and {turns.holds:,} holds of 100 ms or more. Each point's threshold and "
        "timeout were chosen on other conversations. Lower and further left is better."
    )
    return Chart("end-of-turn", "Waiting against cutting off", caption, draw, (6, 3.6))
