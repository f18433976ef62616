"""The style of every figure, and how one becomes files. Nothing here touches pyplot."""

import io
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from jtt.errors import JttError
from jtt.files import atomic

DARK, MIDDLE, LIGHT, GREY = "#1b3a5c", "#b5482f", "#e8a33d", "#8a929a"
COLOURS = (DARK, LIGHT, MIDDLE, "#5aa6a0", "#111111", "#a48fc9", "#557a2b")
MARKERS = "os^DvPX*"
DASHES = ("-", "--", "-.", ":")
FORMATS = ("png", "svg", "pdf")
LABEL_CHARACTERS = 44
STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#555555",
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "jtt",
    "text.parse_math": False,
}


class Chart(NamedTuple):
    """A figure that is yet to be drawn.

    Attributes:
        name: The stem of its files.
        draw: Draws on an empty figure, under jtt's style.
        size: Width and height in inches. A report shows widths up to 9 unscaled.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (8, 3.4)


def series(index: int) -> dict[str, Any]:
    """The arguments of `plot` that tell the index-th line from the others, with or without colour."""
    choices = {"color": COLOURS, "marker": MARKERS, "linestyle": DASHES}
    return {name: values[index % len(values)] for name, values in choices.items()}


def label(text: str, characters: int = LABEL_CHARACTERS) -> str:
    """A user's text, short enough for an axis and without the characters that SVG forbids."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= characters else f"{text[: characters // 2]}…{text[1 - characters // 2 :]}"


def render(chart: Chart, formats: Iterable[str]) -> dict[str, bytes]:
    """The contents of a file of each format."""
    files = {}
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # An SVG keeps text as text, so a report shows scripts that matplotlib's own font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        # Laid out once here, where each `savefig` would do it again.
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        for kind in formats:
            figure.savefig(file := io.BytesIO(), format=kind)
            files[kind] = file.getvalue()
    return files


def save_chart(chart: Chart, path: str | Path) -> None:
    """Write one new PNG, SVG or PDF file."""
    path = Path(path)
    if (kind := path.suffix[1:].lower()) not in FORMATS or path.exists():
        raise JttError(
            f"{path}: a drawing needs a file that does not exist yet, ending in .png, .svg or .pdf."
        )
    write_bytes(path, render(chart, [kind])[kind])


def write_bytes(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as file:
        file.write(contents)
