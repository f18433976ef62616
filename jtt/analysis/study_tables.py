"""The rows of a study's CSV files."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from jtt.analysis.design import COMPLETED_HIDDEN, ROW_OF_NETWORK, ROWS, VARIANTS
from jtt.analysis.experiments import COMPLETED, FUSION, NETWORKS, Experiments, folder_of
from jtt.analysis.outcome import Outcome
from jtt.analysis.points import HELD_OUT, Point
from jtt.analysis.results import DECIMALS, Result, Results, data_kind
from jtt.analysis.scores import Interval
from jtt.training.grid import CONDITIONINGS


class Entry(NamedTuple):
    """A model, the part that it plays, and the sweep and folder that it came from."""

    experiment: str
    result: Result
    baseline: Result
    source: Results
    folder: str
    row: int | None = None


def model_rows(outcome: Outcome) -> list[dict[str, Any]]:
    """`results.csv`: every model, once for each experiment that it is in, without the empty columns."""
    rows = [
        _model_row(entry, split, fold if len(outcome.splits) > 1 else None)
        for fold, split in enumerate(outcome.splits, 1)
        for entry in _entries(split, outcome.design.context)
    ]
    filled = {name for row in rows for name, value in row.items() if value is not None}
    return [{name: value for name, value in row.items() if name in filled} for row in rows]


def _model_row(entry: Entry, split: Experiments, fold: int | None) -> dict[str, Any]:
    experiment, result, baseline, source, folder, row = entry
    chosen = row and split.rows[result.spec.conditioning][row] is result
    gains = {name: getattr(result, name).gain_over(getattr(baseline, name)) for name in HELD_OUT}
    return {
        "experiment": experiment,
        "fold": fold,
        "row": row,
        "chosen": chosen,
        **result.columns,
        "baseline": baseline.name,
        **_columns(gains, "gain"),
        "alignment": source.corpus.framing.alignment,
        "statistics": source.training.statistics,
        "schedule": source.training.schedule,
        "data": data_kind(source.corpus),
        "file": f"folds/{fold}/" * bool(fold) + f"{folder}/models/{result.name}.npz",
    }


def _entries(split: Experiments, longest: int) -> Iterator[Entry]:
    for result in split.completed:
        spec = result.spec
        ngram = split.completed.best(model="ngram", conditioning=spec.conditioning, context=spec.context)
        yield Entry("figure1", result, ngram, split.completed, COMPLETED)
    for result in split.networks:
        speech = split.rows[result.spec.conditioning][1]
        yield Entry("figure2", result, speech, split.networks, NETWORKS, ROW_OF_NETWORK[result.spec.features])
    for rows in split.rows.values():
        for number in (number for number in rows if ROWS[number].fused):
            yield Entry("figure2", rows[number], rows[1], split.networks, FUSION, number)
    for result in split.hinton:
        yield Entry("figure4", result, split.hinton[0], split.networks, NETWORKS)
    for result in split.shortened:
        speech = split.shortened.best(features="q", conditioning=result.spec.conditioning, context=longest)
        yield Entry("figure5", result, speech, split.networks, NETWORKS)
    for variant, results in split.variants.items():
        for result in results:
            speech = results.best(features="q", conditioning=result.spec.conditioning)
            yield Entry("breakdown", result, speech, results, folder_of(variant, split.networks))


def point_rows(outcome: Outcome) -> Iterator[dict[str, Any]]:
    """`figures.csv`: the points of the figures, which under cross-validation pool the folds."""
    for conditioning in CONDITIONINGS:
        for figure, label, point, baseline in _points(outcome, conditioning):
            settings = {name: point.setting(name) for name in ("features", "context", "hidden")}
            acausal = dict.fromkeys(option for result in point.results for option in result.model.acausal)
            row: dict[str, Any] = {"figure": figure, "conditioning": conditioning, "series": label} | settings
            row |= _columns({name: point.bits(name) for name in HELD_OUT}, "bits")
            row |= _columns({name: point.gain_over(baseline, name) for name in HELD_OUT}, "gain")
            yield row | {"acausal": " ".join(acausal), "data": data_kind(outcome.corpus)}


def _points(outcome: Outcome, conditioning: str) -> Iterator[tuple[str, str, Point, Point]]:
    for hidden in (None, *COMPLETED_HIDDEN):
        for context in outcome.design.contexts:
            point, ngram = (outcome.completed(conditioning, size, context) for size in (hidden, None))
            yield "figure1", f"J={hidden}" if hidden else "N-gram", point, ngram
    for number in outcome.splits[0].rows[conditioning]:
        yield "figure2", ROWS[number].label, outcome.row(conditioning, number), outcome.row(conditioning, 1)
    if outcome.without_audio:
        return
    baseline = outcome.shortened(conditioning, outcome.design.context).speech
    for context in outcome.design.contexts:
        for label, point in zip(("loudness", "q"), outcome.shortened(conditioning, context), strict=True):
            yield "figure5", label, point, baseline
    for variant in VARIANTS:
        yield "breakdown", " ".join(variant), *outcome.variant(conditioning, variant)


def _columns(by_set: dict[str, Interval], what: str) -> dict[str, float | None]:
    columns = (interval.columns(f"{name}_{what}") for name, interval in by_set.items())
    return {name: value and round(value, DECIMALS) for own in columns for name, value in own.items()}
