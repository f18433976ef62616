"""From a sweep or a study to its report."""

from pathlib import Path

from jtt.analysis.results import Results
from jtt.analysis.study import Study
from jtt.report.figures import FORMATS
from jtt.report.page import write_page
from jtt.report.study_page import study_page
from jtt.report.sweep_page import sweep_page


def write_report(results: Results | Study, out: str | Path, *, command: str | None = None) -> Path:
    """Write `out/report.html` and `out/figures/`, and return the path of the first.

    Figures are saved as SVG and PNG, and a study's as PDF too.

    Args:
        results: What `sweep` or `study` returned.
        command: The command line to show in the report.
    """
    if isinstance(results, Study):
        return write_page(study_page(results, command), out, FORMATS)
    return write_page(sweep_page(results, command), out)
