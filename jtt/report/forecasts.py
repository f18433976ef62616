"""Forecasts drawn over the speech bars."""

import math

import numpy as np
from matplotlib.figure import Figure

from jtt.corpus.conversation import Conversation
from jtt.models.model import Model
from jtt.report.figures import DARK, LIGHT, Chart, label

ROW_SECONDS, MOST_ROWS = 30, 4
BASES = (1.25, 0)


def forecast_chart(model: Model, conversation: Conversation, forecast: np.ndarray) -> Chart:
    """The first two minutes of a conversation with its (2, frames) forecasts."""
    step = model.framing.step_seconds
    frames = min(conversation.frames, math.ceil(MOST_ROWS * ROW_SECONDS / step))
    edges, rows = np.arange(frames + 1) * step, math.ceil(frames * step / ROW_SECONDS - 1e-9)
    width = min(ROW_SECONDS, frames * step)
    names = [label(party, 20) for party in conversation.parties]
    title = f"{label(conversation.name)}: speech (shaded) and its probability (line), target {model.target}"

    def draw(figure: Figure) -> None:
        for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
            for base, speech, probability in zip(BASES, conversation.activity, forecast, strict=True):
                axes.stairs(base + speech[:frames], edges, baseline=base, fill=True, color=LIGHT, alpha=0.55)
                axes.stairs(base + probability[:frames], edges, baseline=None, color=DARK, linewidth=0.9)
            axes.set_yticks([base + 0.5 for base in BASES], names)
            axes.set(xlim=(row * width, (row + 1) * width), ylim=(-0.08, BASES[0] + 1.08))
            axes.tick_params(axis="y", length=0)
            axes.spines["left"].set_visible(False)
        figure.axes[0].set_title(title)
        figure.axes[-1].set_xlabel("seconds")

    caption = "Each line runs from 0 to 1, and is the forecast made at the start of each frame."
    return Chart("forecasts", "Forecasts over the speech bars", caption, draw, (9, 0.7 + 1.2 * rows))
