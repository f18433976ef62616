"""The figures that sum up synchrony over a corpus."""

import numpy as np
from matplotlib.figure import Figure

from jtt.analysis.correlation import Correlation
from jtt.analysis.naturalness import Naturalness
from jtt.analysis.responses import ERRORS
from jtt.analysis.synchrony_results import Synchrony
from jtt.report.figures import DARK, GREY, LIGHT, Chart
from jtt.report.intervals import interval_rows


def errors_chart(result: Synchrony) -> Chart:
    def draw(figure: Figure) -> None:
        for axes, error in zip(figure.subplots(1, 2), ERRORS, strict=True):
            interval_rows(axes, list(result.means), {error: [own[error] for own in result.means.values()]})
            axes.set(xlabel=error.replace("_", " "), xlim=(0, None))

    caption = "Means over the scored sides, with 95% intervals from resampling conversations."
    return Chart("errors", "Error by condition", caption, draw, (8, 2.2))


def correlation_chart(correlation: Correlation) -> Chart:
    def draw(figure: Figure) -> None:
        each, means = figure.subplots(1, 2)
        each.hist([r for r in correlation.each if r is not None], np.linspace(-1, 1, 41), color=DARK)
        each.set(title="Real pairs", xlabel="correlation", ylabel="conversations")
        means.hist(correlation.null, 20, color=LIGHT, label="partners permuted")
        means.axvline(correlation.real.value or 0, color=DARK, label="real pairs")
        means.set(title="The mean against its null", xlabel="mean correlation", ylabel="permutations")
        means.margins(y=0.3)
        means.legend(loc="upper center")
        for axes in (each, means):
            axes.locator_params(axis="y", integer=True)

    caption = (
        "Pearson's r between the parties' 10 s averages. Below zero, one is dense when the other is not."
    )
    return Chart("correlation", "Correlation of the two densities", caption, draw, (8, 2.8))


def naturalness_chart(naturalness: Naturalness) -> Chart:
    names, esn, opposite, _ = zip(*naturalness.detections, strict=True)

    def draw(figure: Figure) -> None:
        interval_rows(axes := figure.subplots(), names, {"opposite": opposite, "esn": esn})
        axes.axvline(0.5, color=GREY, linestyle="--", linewidth=0.8)
        axes.set(xlabel="area under the ROC curve")
        figure.legend(loc="outside upper right", ncols=2)

    caption = (
        "How often an altered pair has a larger frame error than a real one, with 95% intervals. The dashed "
        "line is chance."
    )
    return Chart("naturalness", "Telling real pairs from altered ones", caption, draw, (8, 2.9))
