"""Who speaks when, as bars."""

import math
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jtt.corpus.conversation import Conversation
from jtt.corpus.framing import MICROSECONDS, Framing
from jtt.errors import JttError
from jtt.files import atomic

PARTY_COLOURS = ("#1b3a5c", "#e8a33d")
"""One dark and one light, so that they differ in greyscale too."""
FORMATS = ("png", "svg", "pdf")
ROW_SECONDS, MAX_ROWS = 60, 20
LABEL_CHARACTERS = 24


def speech_bars(axes: Axes, conversation: Conversation, framing: Framing) -> None:
    """Draw each party's speech against seconds, with party a on top."""
    for row, segments in enumerate(conversation.speech(framing)):
        spans = [(start, end - start) for start, end in (segments / MICROSECONDS).tolist()]
        axes.broken_barh(spans, (row - 0.4, 0.8), facecolor=PARTY_COLOURS[row], linewidth=0)
    axes.set_yticks([0, 1], [party[:LABEL_CHARACTERS] for party in conversation.parties], parse_math=False)
    axes.set(xlim=(0, conversation.frames * framing.step_seconds), ylim=(1.6, -0.6), xlabel="seconds")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw_conversation(
    conversation: Conversation, framing: Framing, path: str | Path, remark: str = ""
) -> None:
    """Write a whole conversation, a row per minute or few minutes, to a new PNG, SVG or PDF file."""
    path = Path(path)
    if (kind := path.suffix[1:].lower()) not in FORMATS or path.exists():
        raise JttError(
            f"{path}: a drawing needs a file that does not exist yet, ending in .png, .svg or .pdf."
        )
    seconds = conversation.frames * framing.step_seconds
    row_seconds = min(seconds, ROW_SECONDS * math.ceil(seconds / (ROW_SECONDS * MAX_ROWS)))
    rows = math.ceil(seconds / row_seconds - 1e-9)
    figure = Figure(figsize=(11, 0.7 + 0.8 * rows), layout="constrained")
    for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
        speech_bars(axes, conversation, framing)
        axes.set(
            xlim=(row * row_seconds, (row + 1) * row_seconds), xlabel="seconds" if row == rows - 1 else ""
        )
    figure.suptitle(f"{conversation.name} ({remark})" if remark else conversation.name, parse_math=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as file:
        figure.savefig(file, format=kind, dpi=130)
