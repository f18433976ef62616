"""The paper's Figures 1, 2, 3 and 5, and what the gain is made of."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jtt.analysis.design import COMPLETED_HIDDEN, FUSED, GATED, JOINED, ROWS, VARIANTS
from jtt.analysis.points import HELD_OUT
from jtt.analysis.study import Study
from jtt.report.figures import DARK, GREY, LIGHT, MIDDLE, Chart, series
from jtt.report.intervals import interval_line, interval_rows
from jtt.training.grid import CONDITIONINGS

HEADINGS = {"ui": "ui: own party's past", "ci": "ci: both parties' past"}
BARS = "Bars are 95% intervals over conversations, paired for a gain."


def completed_chart(study: Study) -> Chart:
    contexts = study.design.contexts

    def draw(figure: Figure) -> None:
        panels = figure.subplots(2, 2, sharex=True)
        for conditioning, (top, bottom) in zip(CONDITIONINGS, panels.T, strict=True):
            ngrams = [study.completed(conditioning, None, context) for context in contexts]
            top.plot(contexts, [point.scores["dev"].mean for point in ngrams], label="N-gram", **_BASELINE)
            bottom.axhline(0, **_BASELINE)
            for index, hidden in enumerate(COMPLETED_HIDDEN):
                points, style = (
                    [study.completed(conditioning, hidden, c) for c in contexts],
                    series(3 - index),
                )
                top.plot(
                    contexts, [point.scores["dev"].mean for point in points], label=f"J = {hidden}", **style
                )
                gains = [point.gain_over(ngram, "dev") for point, ngram in zip(points, ngrams, strict=True)]
                interval_line(bottom, np.add(contexts, 0.1 * (index - 1.5)).tolist(), gains, **style)
            _label_contexts(top, bottom, study, conditioning)
        panels[0, 0].set_ylabel("dev bits per frame")
        panels[1, 0].set_ylabel("gain over the N-gram, bits")
        figure.legend(handles=panels[0, 0].lines, loc="outside upper center", ncols=5)

    caption = (
        "N-grams, and networks with J hidden units, on speech activity alone. The networks are trained to completion "
        f"with no penalty, so on a small corpus the larger ones overfit. The N-grams fit their smoothing on dev. {BARS}"
    )
    return Chart("figure1", "Figure 1. N-grams against networks", caption, draw, (8, 5.6))


def rows_chart(study: Study, name: str) -> Chart:
    """Figure 2 for `dev`, and Figure 3 for `test`."""
    labels = [f"{number}  {row.label}" for number, row in ROWS.items()]

    def draw(figure: Figure) -> None:
        left, middle, right = figure.subplots(1, 3, sharey=True)
        points = {c: [study.row(c, number) for number in ROWS] for c in CONDITIONINGS}
        gains = {c: [point.gain_over(own[0], name) for point in own] for c, own in points.items()}
        interval_rows(left, labels, {c: [point.bits(name) for point in own] for c, own in points.items()})
        for axes in (middle, right):
            interval_rows(axes, labels, gains)
            axes.axvline(0, color=GREY, linewidth=0.8)
        ends = np.array([own[number - 1] for own in gains.values() for number in (1, *FUSED, *JOINED)], float)
        margin = max(0.05 * np.ptp(ends[np.isfinite(ends)]), 1e-4)
        right.set(xlim=(np.nanmin(ends) - margin, np.nanmax(ends) + margin), xlabel="the same, close up")
        left.set_xlabel(f"{name} bits per frame")
        middle.set_xlabel("gain over q, bits")
        for axes in (left, middle, right):
            axes.locator_params(axis="x", nbins=4)
            for rows in (range(1, 2), range(9, 16), range(GATED[-1] + 1, JOINED[0])):
                axes.axhspan(rows[0] - 1.5, rows[-1] - 0.5, color="#f1f3f5", zorder=0, linewidth=0)
            axes.axhline(GATED[0] - 1.5, color="#e4e4e4", linewidth=0.8)
        figure.legend(handles=left.lines[:2], loc="outside upper right", ncols=2)

    number = 2 + HELD_OUT.index(name)
    caption = (
        f"Each row is the network that dev chose among J = {', '.join(map(str, study.design.hidden))}, at a context of "
        f"{study.design.context}. Rows 2 to 15 see loudness alone, 16 to 22 loudness during speech, 23 to 33 mix two "
        f"models' probabilities with a weight fitted on dev, and 34 to 39 join two features. {BARS}"
    )
    caption += " These scores made the choices, so they flatter the winners." * (name == "dev")
    return Chart(
        f"figure{number}", f"Figure {number}. Ways to use loudness, on {name}", caption, draw, (8.5, 9)
    )


def shortened_chart(study: Study) -> Chart:
    contexts, longest = study.design.contexts, study.design.context

    def draw(figure: Figure) -> None:
        panels = figure.subplots(2, 2, sharex=True)
        for conditioning, (top, bottom) in zip(CONDITIONINGS, panels.T, strict=True):
            loud, speech = zip(*(study.shortened(conditioning, context) for context in contexts), strict=True)
            top.axhline(speech[-1].scores["dev"].mean, label=f"q at context {longest}", **_BASELINE)
            bottom.axhline(0, **_BASELINE)
            for index, (label, points) in enumerate({"with loudness": loud, "q": speech}.items()):
                top.plot(
                    contexts, [point.scores["dev"].mean for point in points], label=label, **series(index)
                )
                gains = [point.gain_over(speech[-1], "dev") for point in points]
                interval_line(bottom, np.add(contexts, 0.12 * (index - 0.5)).tolist(), gains, **series(index))
            _label_contexts(top, bottom, study, conditioning)
        panels[0, 0].set_ylabel("dev bits per frame")
        panels[1, 0].set_ylabel(f"gain over q at context {longest}, bits")
        figure.legend(handles=panels[0, 0].lines, loc="outside upper center", ncols=3)

    ui, ci = (study.best(conditioning).loud.setting("features") for conditioning in CONDITIONINGS)
    caption = (
        f"The best features on dev ({ui} for ui, {ci} for ci) at each context, with J = {study.design.hidden[-1]}. The "
        f"curve for q shows how much context speech activity needs by itself. {BARS}"
    )
    return Chart("figure5", "Figure 5. How much context loudness saves", caption, draw, (8, 5.6))


def breakdown_chart(study: Study) -> Chart:
    labels = [f"{variant.alignment} alignment,\n{variant.statistics} statistics" for variant in VARIANTS]

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, 2, sharex=True, sharey=True)
        for axes, conditioning in zip(panels, CONDITIONINGS, strict=True):
            gains = [study.variant(conditioning, variant).gain() for variant in VARIANTS]
            value, low, high = np.array(gains, float).T
            colours = [LIGHT if variant.alignment == "centred" else DARK for variant in VARIANTS]
            axes.barh(labels, value, 0.62, color=colours)
            axes.hlines(labels, low, high, color=MIDDLE, linewidth=1.6)
            _write_values(axes, value, np.fmax(np.fmax(value, high), 0))
            axes.axvline(0, color=GREY, linewidth=0.8)
            axes.set(title=HEADINGS[conditioning], xlabel="test gain from loudness, bits per frame")
            axes.use_sticky_edges = False
            axes.margins(x=0.17)
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="x")
        panels[0].invert_yaxis()

    caption = (
        "The best loudness network on dev against its counterpart on q, both trained again under each setting. Only "
        "the first bar uses nothing from the future. Under the centred alignment the last energy window reaches into "
        f"the predicted frame, and conversation statistics normalise with audio that is yet to come. {BARS}"
    )
    return Chart("breakdown", "What the gain is made of", caption, draw, (8.5, 2.8))


_BASELINE = {"color": "#b9bec4", "linewidth": 3.5, "zorder": 1}


def _label_contexts(top: Axes, bottom: Axes, study: Study, conditioning: str) -> None:
    top.set_title(HEADINGS[conditioning])
    bottom.set_xlabel(f"context, frames of {study.corpus.framing.frame_ms:g} ms")
    bottom.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for axes in (top, bottom):
        axes.grid(axis="y")


def _write_values(axes: Axes, values: Sequence[float], places: Sequence[float]) -> None:
    for row, (value, place) in enumerate(zip(values, places, strict=True)):
        axes.annotate(f"{value:z.3f}", (place, row), (4, 0), textcoords="offset points", va="center")
