"""Campbell and Scherer's Figures 1 to 3, for one conversation."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import Framing
from jtt.features.density import WINDOW_SECONDS, Density
from jtt.report.conversation import PARTY_COLOURS, speech_bars
from jtt.report.figures import Chart, label, series

MOST_MINUTES = 12
DETAIL_SECONDS = 120, 600


def bars_chart(conversation: Conversation, framing: Framing) -> Chart:
    seconds = conversation.frames * framing.step_seconds
    rows = min(MOST_MINUTES, math.ceil(round(seconds / 60, 9)))

    def draw(figure: Figure) -> None:
        for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
            speech_bars(axes, conversation, framing)
            axes.set(xlim=(60 * row, 60 * row + min(60, seconds)), xlabel="seconds" * (row == rows - 1))

    part = f"the first {MOST_MINUTES} minutes of " * (seconds > 60 * MOST_MINUTES)
    caption = f"Speech in {part}{conversation.name}, a minute to a row, as in the paper's Figure 1."
    return Chart("speech", "Who speaks when", caption, draw, (8, 0.4 + 0.58 * rows))


def density_chart(conversation: Conversation, framing: Framing, densities: tuple[Density, Density]) -> Chart:
    def draw(figure: Figure) -> None:
        *own, both = figure.subplots(3, sharex=True, sharey=True)
        for axes, name, colour, density in zip(
            own, conversation.parties, PARTY_COLOURS, densities, strict=True
        ):
            axes.vlines(density.utterances.mean(axis=1), 0, density.values, color=colour, linewidth=1)
            axes.set(title=f"{label(name)}: {len(density.values):,} utterances", ylabel="density")
        _overlay(both, conversation, densities, marker="")
        both.set(xlim=(0, conversation.frames * framing.step_seconds), xlabel="seconds")

    caption = (
        f"Each utterance's duration over the pauses before and after it in {conversation.name}, and the "
        "averages of both parties, as in the paper's Figure 2. The scale is linear up to 1, then logarithmic."
    )
    return Chart("density", "Utterance density", caption, draw, (8, 5.4))


def detail_chart(conversation: Conversation, framing: Framing, densities: tuple[Density, Density]) -> Chart:
    whole = conversation.frames * framing.step_seconds
    seconds = min(whole, np.clip(whole / 3, *DETAIL_SECONDS))

    def draw(figure: Figure) -> None:
        above, below = figure.subplots(2, sharex=True, height_ratios=(4, 1))
        _overlay(above, conversation, densities)
        speech_bars(below, conversation, framing)
        below.set_xlim(0, seconds)

    caption = (
        f"The first {seconds:.0f} s of {conversation.name}, above its speech, as in the paper's Figure 3. In "
        "complementary timing, one line falls as the other rises."
    )
    return Chart("density-detail", "Both densities in detail", caption, draw)


def _overlay(
    axes: Axes, conversation: Conversation, densities: tuple[Density, Density], **style: Any
) -> None:
    for party, density in enumerate(densities):
        times = (np.arange(len(density.averages)) + 0.5) * WINDOW_SECONDS
        axes.plot(
            times, density.averages, label=f" {label(conversation.parties[party])}", **series(party) | style
        )
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1, subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(title=f"{WINDOW_SECONDS} s averages", ylabel="density", ylim=(0, None))
    axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, borderpad=0.1)
