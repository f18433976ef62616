"""The figures of a sweep's report. Each takes results that are ranked by dev."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jtt.analysis.results import Result
from jtt.report.figures import GREY, Chart, label, series
from jtt.report.intervals import interval_rows

MOST_RANKED, MOST_LINES, MOST_PANELS, MOST_TICKS = 16, 6, 3, 10
Key = TypeVar("Key", bound=Hashable)


def ranking_chart(ranked: Sequence[Result], baseline: Result | None) -> Chart:
    shown = list(best_of_each(ranked, _family).values())[:MOST_RANKED]
    shown = shown if len(shown) > 2 else list(ranked[:MOST_RANKED])
    baseline = baseline or ranked[0]
    sets = [name for name in ("dev", "test") if getattr(baseline, name).mean is not None]

    def draw(figure: Figure) -> None:
        left, right = figure.subplots(1, 2, sharey=True)
        names = [result.name for result in shown]
        interval_rows(left, names, {name: [getattr(r, name).interval() for r in shown] for name in sets})
        gains = {name: [getattr(r, name).gain_over(getattr(baseline, name)) for r in shown] for name in sets}
        interval_rows(right, names, gains)
        right.axvline(0, color=GREY, linewidth=0.8)
        left.set_xlabel("bits per frame (lower is better)")
        right.set_xlabel("gain in bits (higher is better)")
        figure.legend(handles=left.lines, loc="outside upper right", ncols=2)

    caption = (
        f"The leading models for target {baseline.spec.target}, ranked by dev, with 95% intervals over "
        f"conversations. The gain is over {baseline.name} on the same conversations, so its intervals are "
        "the ones by which to compare models."
    )
    return Chart("ranking", "The best models", caption, draw, (8.5, 1.1 + 0.27 * max(len(shown), 3)))


def settings_chart(ranked: Sequence[Result]) -> Chart | None:
    """The dev score against each number that the sweep varied, if it varied any."""
    families: dict[str, list[Result]] = {
        name: [] for name in list(best_of_each(ranked, _family))[:MOST_LINES]
    }
    for result in ranked:
        families.get(_family(result), []).append(result)
    numbers = dict.fromkeys(name for own in families.values() for name in _numbers(own[0]))
    panels = {name: {family: _curve(own, name) for family, own in families.items()} for name in numbers}
    varied = [name for name, curves in panels.items() if any(len(c) > 1 for c in curves.values())]
    if not varied:
        return None

    def draw(figure: Figure) -> None:
        each = figure.subplots(1, len(varied[:MOST_PANELS]), sharey=True, squeeze=False)[0]
        for axes, name in zip(each, varied, strict=False):
            _draw_curves(axes, panels[name], name.replace("_", " "))
        each[0].set_ylabel("dev bits per frame")
        figure.legend(handles=each[0].lines, loc="outside right upper")

    caption = (
        f"The best dev score at each value, for the leading kinds of model on target {ranked[0].spec.target}."
    )
    return Chart("settings", "What the settings change", caption, draw, (8.5, 3))


def targets_chart(by_target: Mapping[str, Sequence[Result]]) -> Chart:
    bests = [ranked[0] for ranked in by_target.values()]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        scores = {name: [getattr(best, name).interval() for best in bests] for name in ("dev", "test")}
        interval_rows(axes, list(by_target), scores)
        axes.set(xlabel="bits per frame", ylabel="target")
        figure.legend(loc="outside upper right", ncols=2)

    caption = "The best model on dev for each target, with 95% intervals over conversations."
    return Chart("targets", "The targets", caption, draw, (7, min(1.2 + 0.3 * len(bests), 12)))


def best_of_each(ranked: Iterable[Result], key: Callable[[Result], Key]) -> dict[Key, Result]:
    found: dict[Key, Result] = {}
    for result in ranked:
        found.setdefault(key(result), result)
    return found


def _family(result: Result) -> str:
    return f"{result.spec.model} {result.spec.features} {result.spec.conditioning}"


def _numbers(result: Result) -> dict[str, Any]:
    return {k: value for k, value in result.spec.columns().items() if isinstance(value, Real) and k != "seed"}


def _curve(ranked: Sequence[Result], setting: str) -> dict[float, float]:
    bests = best_of_each(ranked, lambda result: getattr(result.spec, setting, None))
    return {value: bests[value].dev_bits for value in sorted(value for value in bests if value is not None)}


def _draw_curves(axes: Axes, curves: Mapping[str, Mapping[float, float]], setting: str) -> None:
    """Values are evenly spaced, which suits 1, 2, 4, 8 and 0, 0.001, 0.1 alike."""
    values = sorted({value for curve in curves.values() for value in curve})
    for index, (family, curve) in enumerate(curves.items()):
        places = [values.index(value) for value in curve]
        axes.plot(places, list(curve.values()), label=label(family, 30), **series(index))
    every = -(-len(values) // MOST_TICKS)
    axes.set_xticks(range(0, len(values), every), [f"{value:g}" for value in values[::every]])
    axes.set_xlabel(setting)
    axes.grid(axis="y")
