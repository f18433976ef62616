"""Who speaks when, as bars."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.report.figures import DARK, LIGHT, Chart, label, save_chart

PARTY_COLOURS = (DARK, LIGHT)
"""One dark and one light, so that they differ in greyscale too."""
ROW_SECONDS, MAX_ROWS = 60, 20
LABEL_CHARACTERS = 24


def speech_bars(axes: Axes, conversation: Conversation, framing: Framing) -> None:
    """Draw each party's speech against seconds, with party a on top."""
    for row, segments in enumerate(conversation.speech(framing)):
        spans = [(start, end - start) for start, end in (segments / MICROSECONDS).tolist()]
        axes.broken_barh(spans, (row - 0.4, 0.8), facecolor=PARTY_COLOURS[row], linewidth=0)
    names = [label(party, LABEL_CHARACTERS) for party in conversation.parties]
    axes.set_yticks([0, 1], names, parse_math=False)
    axes.set(xlim=(0, conversation.frames * framing.step_seconds), ylim=(1.6, -0.6), xlabel="seconds")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw_conversation(
    conversation: Conversation, framing: Framing, path: str | Path, remark: str = ""
) -> None:
    """Write a whole conversation, a row per minute or few minutes, to a new PNG, SVG or PDF file."""
    seconds = conversation.frames * framing.step_seconds
    row_seconds = min(seconds, ROW_SECONDS * math.ceil(seconds / (ROW_SECONDS * MAX_ROWS)))
    rows = math.ceil(seconds / row_seconds - 1e-9)
    title = label(conversation.name) + (f" ({remark})" if remark else "")

    def draw(figure: Figure) -> None:
        for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
            speech_bars(axes, conversation, framing)
            axes.set_xlim(row * row_seconds, (row + 1) * row_seconds)
            axes.xaxis.label.set_visible(row == rows - 1)
        figure.suptitle(title)

    save_chart(Chart("conversation", title, "", draw, size=(10, 0.7 + 0.75 * rows)), path)
