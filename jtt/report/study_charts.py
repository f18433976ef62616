"""The paper's Figures 1, 2, 3 and 5, and what the gain is made of."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from jtt.analysis.design import ALONE, COMPLETED_HIDDEN, FUSED, JOINED, ROWS, VARIANTS
from jtt.analysis.points import HELD_OUT, Point
from jtt.analysis.study import Study
from jtt.report.figures import DARK, GREY, LIGHT, Chart, series
from jtt.report.intervals import interval_line, interval_rows
from jtt.training.grid import CONDITIONINGS

HEADINGS = {"ui": "ui: own party's past", "ci": "ci: both parties' past"}
BARS = "Whiskers are 95% intervals over conversations, paired for a gain."
BASELINE = {"color": "#b9bec4", "linewidth": 3.5, "zorder": 1}
Curves = Mapping[str, Sequence[Point]]


def completed_chart(study: Study) -> Chart:
    def curves(conditioning: str) -> Curves:
        sizes = {"N-gram": None} | {f"J = {hidden}": hidden for hidden in reversed(COMPLETED_HIDDEN)}
        contexts = study.design.contexts
        return {name: [study.completed(conditioning, sizes[name], c) for c in contexts] for name in sizes}

    caption = (
        "N-grams, and networks with J hidden units, on speech activity alone. The networks are trained to "
        "completion with no penalty, so on a small corpus the larger ones overfit. The N-grams fit their "
        f"smoothing on dev. {BARS}"
    )
    draw = partial(_by_context, study, curves)
    return Chart("figure1", "Figure 1. N-grams against networks", caption, draw, (8, 5.6))


def shortened_chart(study: Study) -> Chart:
    def curves(conditioning: str) -> Curves:
        loud, speech = zip(*(study.shortened(conditioning, c) for c in study.design.contexts), strict=True)
        return {f"q at context {len(speech)}": speech[-1:] * len(speech), "with loudness": loud, "q": speech}

    ui, ci = (study.best(conditioning).loud.setting("features") for conditioning in CONDITIONINGS)
    caption = (
        f"Networks with J = {study.design.hidden[-1]} on the best features on dev: {ui} for ui, and {ci} for "
        f"ci. The curve for q shows how much context speech activity needs by itself. {BARS}"
    )
    draw = partial(_by_context, study, curves)
    return Chart("figure5", "Figure 5. How much context loudness saves", caption, draw, (8, 5.6))


def rows_chart(study: Study, name: str) -> Chart:
    """Figure 2 for `dev`, and Figure 3 for `test`."""
    caption = (
        f"Each row is the network that dev chose among J = {', '.join(map(str, study.design.hidden))}, at "
        f"context {study.design.context}. Rows 2 to 15 see loudness alone, 16 to 22 see it during speech, 23 "
        f"to 33 mix two models with a weight fitted on dev, and 34 to 39 join two features. {BARS}"
    )
    caption += " These scores made the choices, so they flatter the winners." * (name == "dev")
    number = 2 + HELD_OUT.index(name)
    title = f"Figure {number}. Ways to use loudness, on {name}"
    size = 8.5, 1.2 + 0.2 * len(study.design.rows)
    return Chart(f"figure{number}", title, caption, partial(_by_row, study, name), size)


def breakdown_chart(study: Study) -> Chart:
    caption = (
        "The best loudness network on dev against its counterpart on q, both trained under each setting. "
        "Hatched bars use the future: under the centred alignment the last energy window reaches into the "
        f"predicted frame, and conversation statistics normalise with audio that is yet to come. {BARS}"
    )
    return Chart("breakdown", "What the gain is made of", caption, partial(_by_variant, study), (8.5, 2.8))


def _by_context(study: Study, curves: Callable[[str], Curves], figure: Figure) -> None:
    """Dev scores above, and gains over the first curve below."""
    contexts, panels = np.array(study.design.contexts), figure.subplots(2, 2, sharex=True)
    for conditioning, (top, bottom) in zip(CONDITIONINGS, panels.T, strict=True):
        (first, baselines), *others = curves(conditioning).items()
        top.plot(contexts, [point.scores["dev"].mean for point in baselines], label=first, **BASELINE)
        bottom.axhline(0, **BASELINE)
        for index, (name, points) in enumerate(others):
            style = series(index) | {"zorder": 3 - index / 10}
            top.plot(contexts, [point.scores["dev"].mean for point in points], label=name, **style)
            gains = [point.gain_over(other, "dev") for point, other in zip(points, baselines, strict=True)]
            interval_line(bottom, contexts + 0.1 * (index - (len(others) - 1) / 2), gains, **style)
        top.set_title(HEADINGS[conditioning])
        bottom.set_xlabel(f"context, frames of {study.corpus.framing.frame_ms:g} ms")
        bottom.locator_params(axis="x", integer=True, min_n_ticks=1)
        for axes in (top, bottom):
            axes.grid(axis="y")
    panels[0, 0].set_ylabel("dev bits per frame")
    panels[1, 0].set_ylabel(f"gain over {first}, bits")
    figure.legend(handles=panels[0, 0].lines, loc="outside upper center", ncols=5)


def _by_row(study: Study, name: str, figure: Figure) -> None:
    numbers = np.array(study.design.rows)
    labels = [f"{number}  {ROWS[number].label}" for number in numbers]
    points = {c: [study.row(c, number) for number in study.design.rows] for c in CONDITIONINGS}
    scores = {c: [point.bits(name) for point in own] for c, own in points.items()}
    gains = {c: [point.gain_over(own[0], name) for point in own] for c, own in points.items()}
    panels = {f"{name} bits per frame": scores, "gain over q, bits": gains, "the same, close up": gains}
    each = figure.subplots(1, 3, sharey=True)
    for axes, (quantity, intervals) in zip(each, panels.items(), strict=True):
        interval_rows(axes, labels, intervals)
        axes.set_xlabel(quantity)
        axes.locator_params(axis="x", nbins=4)
        for rows in (ALONE, FUSED):
            edges = numbers.searchsorted([rows.start, rows.stop]) - 0.5
            axes.axhspan(*edges, color="#f1f3f5", zorder=0, linewidth=0)
    for axes in each[1:]:
        axes.axvline(0, color=GREY, linewidth=0.8)
    close = np.array(list(gains.values()), float)[:, np.isin(numbers, [1, *FUSED, *JOINED])]
    low, high = np.nanmin(close), np.nanmax(close)
    margin = max(0.05 * (high - low), 1e-4)
    each[2].set_xlim(low - margin, high + margin)
    figure.legend(handles=each[0].lines, loc="outside upper right", ncols=2)


def _by_variant(study: Study, figure: Figure) -> None:
    labels = [f"{variant.alignment} alignment,\n{variant.statistics} statistics" for variant in VARIANTS]
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, conditioning in zip(panels, CONDITIONINGS, strict=True):
        value, low, high = np.array([study.variant(conditioning, v).gain() for v in VARIANTS], float).T
        axes.barh(labels[0], value[0], 0.62, color="#7fa3c8")
        axes.barh(labels[1:], value[1:], 0.62, color="#fbe9c9", edgecolor=LIGHT, hatch="///")
        axes.hlines(labels, low, high, color=DARK, linewidth=1.4)
        for row, end in enumerate(np.fmax(np.fmax(value, high), 0)):
            axes.annotate(f"{value[row]:z.4f}", (end, row), (4, 0), textcoords="offset points", va="center")
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set(title=HEADINGS[conditioning], xlabel="test gain from loudness, bits per frame")
        axes.tick_params(axis="y", length=0)
        axes.locator_params(axis="x", nbins=5)
        axes.grid(axis="x")
    low, high = panels[0].get_xlim()
    panels[0].set(xlim=(low, high + 0.2 * (high - low)), ylim=(len(labels) - 0.5, -0.5))
