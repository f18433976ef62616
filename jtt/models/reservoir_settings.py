"""An echo state network's settings and their limits. Light enough for the command line's help."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from jtt.errors import JttError


class Axis(NamedTuple):
    """A setting's least and greatest value, and what stands before its value in a name."""

    least: float
    most: float
    prefix: str


AXES = {
    "units": Axis(1, 4096, "u"),
    "spectral_radius": Axis(0, 100, "r"),
    "connectivity": Axis(0, 1, "p"),
    "input_scale": Axis(1e-6, 1e6, "in"),
    "window": Axis(1, 1000, "w"),
    "leak_rate": Axis(1e-4, 1, "leak"),
    "ridge": Axis(0, 1e12, "ridge"),
    "washout": Axis(0, 10**9, "wash"),
    "threshold": Axis(-1, 1, "th"),
    "seed": Axis(0, 2**32 - 1, "s"),
}


@dataclass(frozen=True)
class ReservoirSettings:
    """One echo state network's settings. The defaults are Campbell and Scherer's.

    Attributes:
        units: The size of the reservoir, the paper's |M|.
        spectral_radius: Of the recurrent weights, the paper's alpha. 0 leaves the units unconnected.
        connectivity: The probability of each recurrent connection, the paper's beta.
        input_scale: Input weights are uniform between minus and plus this.
        window: How many steps of input the units see at once, the paper's |K|.
        leak_rate: The share of a unit's state that each step replaces.
        ridge: This times the squared readout is added to the summed squared error.
        washout: Steps at the start of each sequence that the fit leaves out. They are still scored.
        threshold: An output above it means speech, the paper's theta.
    """

    units: int = 100
    spectral_radius: float = 0.05
    connectivity: float = 0.02
    input_scale: float = 1.0
    window: int = 30
    leak_rate: float = 1.0
    ridge: float = 0.0
    washout: int = 0
    threshold: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        vars(self).update(
            {field.name: checked(field.name, getattr(self, field.name)) for field in fields(self)}
        )

    @property
    def name(self) -> str:
        """Unique to these settings, and safe as a file name."""
        return "_".join(["esn", *name_parts(vars(self)), f"s{self.seed}"])


def checked(name: str, value: Any) -> Any:
    """A setting's value as a plain int or float, if it is within its limits."""
    least, most, _ = AXES[name]
    whole = isinstance(getattr(ReservoirSettings, name), int)
    numeric = isinstance(value, Integral if whole else Real)
    if not (numeric and least <= value <= most):
        span = f"a whole number from {least:,} to {most:,}" if whole else f"between {least:g} and {most:g}"
        raise JttError(f"{name} must be {span}, not {value!r}.")
    return int(value) if whole else float(value)


def name_parts(settings: dict[str, Any]) -> list[str]:
    """The units, and whichever other settings but the seed differ from the paper's."""
    return [
        f"{axis.prefix}{value}"
        for name, axis in AXES.items()
        if (value := settings.get(name)) is not None
        and (name == "units" or (name != "seed" and value != getattr(ReservoirSettings, name)))
    ]
