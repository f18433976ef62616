"""Throughput as JSON and as a plot."""

import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from jtt.analysis.throughput import METHOD, Throughput
from jtt.corpus.output import new_folder
from jtt.files import write_text
from jtt.report.figures import Chart, save_chart, series

PANELS = {
    "Models": ("networks", "reservoirs"),
    "Exemplars": ("exemplars",),
    "Reservoir steps": ("reservoir_steps",),
    "Hours of audio": ("audio_hours",),
}


def write_throughput(throughput: Throughput, out: str | Path) -> None:
    """Write `throughput.json` and `throughput.png` into a new folder."""
    sizes = [rates.population for rates in throughput.rates]

    def draw(figure: Figure) -> None:
        for axes, (title, names) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
            for index, name in enumerate(names):
                axes.plot(
                    sizes, [getattr(rates, name) for rates in throughput.rates], label=name, **series(index)
                )
            axes.set(title=f"{title} per second", xlabel="population", xscale="log", ylim=(0, None))
            axes.set_xticks(sizes, map(str, sizes))
            axes.yaxis.set_major_formatter(EngFormatter(sep=""))
            axes.minorticks_off()
            axes.grid()
        figure.axes[0].legend()
        figure.suptitle(f"Throughput on simulated conversations: {throughput.machine['device']}")

    with new_folder(Path(out)) as folder:
        write_text(folder / "throughput.json", json.dumps(throughput.summary(), indent=2) + "\n")
        save_chart(Chart("throughput", "Throughput", METHOD, draw, (10, 2.9)), folder / "throughput.png")
