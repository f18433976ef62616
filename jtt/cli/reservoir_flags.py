"""The flags that list a reservoir's settings."""

from collections.abc import Iterable
from typing import Any

from absl import flags

from jtt.cli import lists
from jtt.models.reservoir_settings import ReservoirSettings

HELP = {
    "units": "Units of a reservoir.",
    "spectral_radius": "Of a reservoir's recurrent weights. The larger, the longer it remembers.",
    "connectivity": "The probability of each connection in a reservoir.",
    "input_scale": "A reservoir's input weights are uniform between minus and plus this.",
    "window": "How many frames of the partner's activity a reservoir sees at once.",
    "leak_rate": "The share of a reservoir's state that each frame replaces.",
    "ridge": "A penalty on a reservoir's squared readout, added to the summed squared error.",
    "washout": "Frames at the start of each conversation that a readout is not fitted on.",
    "threshold": "A reservoir's output, between -1 and 1, above which it predicts speech.",
    "seed": "Seeds of the random weights.",
}


def define(values: flags.FlagValues, names: Iterable[str], defaults: type = ReservoirSettings) -> None:
    for name in names:
        lists.define(values, name, getattr(defaults, name), HELP[name])


def settings(values: flags.FlagValues, names: Iterable[str]) -> dict[str, Any]:
    whole = {name: isinstance(getattr(ReservoirSettings, name), int) for name in names}
    return {name: (lists.integers if whole[name] else lists.floats)(values, name) for name in whole}
