"""A report: one HTML file that opens offline, with its figures also saved beside it."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from jtt.analysis.scores import Interval
from jtt.analysis.verdicts import Claim, in_words
from jtt.errors import JttError
from jtt.report.figures import FORMATS, Chart, render, write_bytes

REPORT, FIGURES = "report.html", "figures"
MOST_ROWS = 2000


class Table(NamedTuple):
    """Rows under the union of their keys. A cell is text, a number, an `Interval` or None.

    Attributes:
        folded: The reader opens it with a click.
    """

    title: str
    rows: Sequence[Mapping[str, Any]]
    caption: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Page:
    """All of it is plain text, which the template escapes.

    Attributes:
        kind: The command that writes such pages. A page replaces only an earlier one of its kind.
        findings: Plain sentences, which come first.
        notes: What a reader of the findings must know.
        corpus: The tables that describe the corpus.
        command: The command line that made it, or None from Python.
        settings: Whatever else the results depend on.
    """

    kind: str
    title: str
    findings: Sequence[str]
    claims: Sequence[Claim] = ()
    notes: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    corpus: Sequence[Table] = ()
    command: str | None = None
    settings: Mapping[str, Any] | None = None


def write_page(page: Page, out: str | Path, formats: Sequence[str] = ("svg", "png")) -> Path:
    """Write `out/report.html` and `out/figures/NAME.FORMAT`, and return the path of the first."""
    report, folder = Path(out) / REPORT, Path(out) / FIGURES
    earlier = _earlier_figures(report, page.kind)
    for name in {chart.name for chart in page.charts} - earlier:
        if taken := [path for kind in formats if (path := folder / f"{name}.{kind}").exists()]:
            raise JttError(
                f"{taken[0]} exists, and is not part of {report}. Move it, or choose another --out."
            )

    files = {chart.name: render(chart, dict.fromkeys(["svg", *formats])) for chart in page.charts}
    images = {name: base64.b64encode(rendered["svg"]).decode() for name, rendered in files.items()}
    html = _template().render(page=page, images=images, formats=formats, version=version("jtt"))

    # In this order, a run that stops leaves no figure that the page on disk does not list.
    for name in earlier:
        for kind in FORMATS:
            (folder / f"{name}.{kind}").unlink(missing_ok=True)
    write_bytes(report, html.encode(errors="replace"))
    for name, rendered in files.items():
        for kind in formats:
            write_bytes(folder / f"{name}.{kind}", rendered[kind])
    return report


def _earlier_figures(report: Path, kind: str) -> set[str]:
    if not report.exists():
        return set()
    html = report.read_text("utf-8", errors="replace")
    if f'<meta name="generator" content="jtt {kind}">' not in html:
        raise JttError(
            f"{report} exists, and is not a report of jtt {kind}. Move it, or choose another --out."
        )
    return set(re.findall(r'<figure id="([\w.+-]+)">', html))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jtt.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "columns": _columns}
    return environment.get_template("page.html", globals={"most_rows": MOST_ROWS})


def _columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, bool]:
    """The columns that hold anything, and whether each holds numbers."""
    names = dict.fromkeys(name for row in rows for name in row)
    filled = {name: [row[name] for row in rows if _cell(row.get(name))] for name in names}
    return {name: isinstance(cells[0], Real | Interval) for name, cells in filled.items() if cells}


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case Interval():
            return in_words(value)
        case bool():
            return "yes" if value else "no"
        case Integral():
            return f"{value:,}"
        case Real():
            return f"{value:z.4f}"
    return str(value)
