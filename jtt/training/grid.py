"""Which models to train: one model's settings, and every combination of lists of them."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from jtt.corpus.names import file_stem
from jtt.errors import JttError, check_choice
from jtt.models.reservoir_settings import AXES, ReservoirSettings, checked, name_parts

MODELS = ("mlp", "ngram", "esn")
RESERVOIR_AXES = ("units", "spectral_radius", "connectivity", "input_scale", "leak_rate", "ridge", "washout")
CONDITIONINGS = ("ui", "ci")
MOST_MODELS = 100_000
MOST_CONTEXT = 1000
MOST_HIDDEN = 4096


@dataclass(frozen=True)
class Spec:
    """One model's settings. Those that its kind does not have are None.

    Attributes:
        model: `mlp`, `ngram` or `esn`.
        features: Names joined by `+`.
        conditioning: `ui` sees the target party's past, and `ci` both parties'.
        context: How many frames of it.
        target: `next`, `turn`, a time ahead such as `0.5`, or a window such as `0.2-0.6`, in seconds.
        hidden: Hidden units, the paper's J.
        weight_decay: Half of this times the squared weights is added to the mean loss in nats.
        units, ..., washout: A reservoir's, as in `ReservoirSettings`. Its input window is the context.
        blend: For a `mixture`, a digest of the names of its parts.
    """

    model: str = "mlp"
    features: str = "q"
    conditioning: str = "ci"
    context: int = 10
    target: str = "next"
    hidden: int | None = None
    seed: int | None = None
    weight_decay: float | None = None
    units: int | None = None
    spectral_radius: float | None = None
    connectivity: float | None = None
    input_scale: float | None = None
    leak_rate: float | None = None
    ridge: float | None = None
    washout: int | None = None
    blend: str | None = None

    def check(self) -> None:
        """Raise unless a sweep can train this."""
        check_choice("model", self.model, MODELS)
        check_choice("conditioning", self.conditioning, CONDITIONINGS)
        whole_numbers("context", self.context, MOST_CONTEXT)
        if self.model == "mlp":
            network_axes(self.hidden or 0, 1, self.weight_decay or 0)
        if self.model == "ngram" and self.features != "q":
            raise JttError(f"N-grams read `q` alone, not {self.features!r}.")

    @property
    def reservoir(self) -> ReservoirSettings:
        """The settings of an `esn`, with the paper's for any that are None."""
        given = {name: getattr(self, name) for name in (*RESERVOIR_AXES, "seed")}
        return ReservoirSettings(window=self.context, **{k: v for k, v in given.items() if v is not None})

    @property
    def name(self) -> str:
        """Unique to these settings, and safe as a file name."""
        parts = [self.model, self.features, self.conditioning, f"c{self.context}"]
        parts += [f"t{self.target}"] * (self.target != "next")
        parts += [f"j{self.hidden}"] * (self.hidden is not None)
        parts += [f"wd{self.weight_decay}"] * bool(self.weight_decay)
        parts += name_parts(vars(self))
        parts += [f"s{self.seed}"] * (self.seed is not None)
        parts += [self.blend] if self.blend else []
        return file_stem("_".join(parts))

    def columns(self) -> dict[str, Any]:
        """The settings as columns of a table."""
        return {"name": self.name} | {
            field.name: getattr(self, field.name) for field in fields(self) if field.name != "blend"
        }


@dataclass(frozen=True)
class Grid:
    """Every combination of these values of `Spec`'s settings. Each may be one value or several.

    Each kind of model ignores the settings of the others, and N-grams always read `q`.

    Attributes:
        seeds: How many random starts each network and reservoir gets.
    """

    models: str | Sequence[str] = "mlp"
    features: str | Sequence[str] = "q"
    conditioning: str | Sequence[str] = "ci"
    context: int | Sequence[int] = 10
    target: str | Sequence[str] = "next"
    hidden: int | Sequence[int] = (1, 2, 4, 8, 16, 32, 64)
    seeds: int = 1
    weight_decay: float | Sequence[float] = 0.0
    units: int | Sequence[int] = ReservoirSettings.units
    spectral_radius: float | Sequence[float] = ReservoirSettings.spectral_radius
    connectivity: float | Sequence[float] = ReservoirSettings.connectivity
    input_scale: float | Sequence[float] = ReservoirSettings.input_scale
    leak_rate: float | Sequence[float] = ReservoirSettings.leak_rate
    ridge: float | Sequence[float] = ReservoirSettings.ridge
    washout: int | Sequence[int] = ReservoirSettings.washout

    def __post_init__(self) -> None:
        self._axes()

    def __iter__(self) -> Iterator[Spec]:
        for axes in self._axes():
            yield from itertools.starmap(Spec, itertools.product(*axes))

    def _axes(self) -> list[list[Sequence[Any]]]:
        """For each kind of model, the checked values of its `Spec` fields."""
        shared: list[Sequence[Any]] = [
            _choices("conditioning", self.conditioning, CONDITIONINGS),
            whole_numbers("context", self.context, MOST_CONTEXT),
            values_of("target", [str(target).strip() for target in values_of("target", self.target)]),
        ]
        features = values_of("features", [_features(text) for text in values_of("features", self.features)])
        hidden, seeds, decays = network_axes(self.hidden, self.seeds, self.weight_decay)
        reservoir = [reservoir_values(name, getattr(self, name)) for name in RESERVOIR_AXES]
        by_model: dict[str, list[Sequence[Any]]] = {
            "mlp": [["mlp"], features, *shared, hidden, seeds, decays],
            "ngram": [["ngram"], ["q"], *shared],
            "esn": [["esn"], features, *shared, [None], seeds, [None], *reservoir],
        }
        chosen = [by_model[model] for model in _choices("model", self.models, MODELS)]
        check_size(sum(math.prod(map(len, axes)) for axes in chosen))
        return chosen


def reservoir_grid(**settings: Any) -> list[ReservoirSettings]:
    """Every combination of these `ReservoirSettings`, each of which may be one value or several.

    >>> len(reservoir_grid(spectral_radius=[0.05, 0.9], ridge=[0, 1, 100], seed=range(10)))
    60
    """
    for name in settings:
        check_choice("reservoir setting", name, AXES)
    axes = {name: reservoir_values(name, values) for name, values in settings.items()}
    check_size(math.prod(map(len, axes.values())))
    return [
        ReservoirSettings(**dict(zip(axes, row, strict=True))) for row in itertools.product(*axes.values())
    ]


def reservoir_values(name: str, values: Any) -> list[Any]:
    return [checked(name, value) for value in values_of(name, values)]


def network_axes(
    hidden: int | Sequence[int], seeds: int, weight_decay: float | Sequence[float]
) -> list[Sequence[Any]]:
    """The checked hidden sizes, seeds and weight decays."""
    decays = [float(decay) for decay in values_of("weight_decay", weight_decay)]
    if wrong := [decay for decay in decays if not 0 <= decay <= 1e6]:
        raise JttError(f"weight_decay must be between 0 and 1e6, not {wrong[0]}.")
    if not isinstance(seeds, Integral):
        raise JttError(f"seeds is how many random starts to make, so it cannot be {seeds!r}.")
    return [
        whole_numbers("hidden", hidden, MOST_HIDDEN),
        range(*whole_numbers("seeds", seeds, MOST_MODELS)),
        decays,
    ]


def check_size(models: int) -> None:
    if models > MOST_MODELS:
        raise JttError(f"That makes {models:,} models, and the limit is {MOST_MODELS:,}. Shorten the lists.")


def values_of(name: str, values: Any) -> list[Any]:
    """One value or several as a list without repeats."""
    listed = (
        list(dict.fromkeys(values))
        if isinstance(values, Iterable) and not isinstance(values, str)
        else [values]
    )
    if not listed:
        raise JttError(f"{name} needs at least one value.")
    return listed


def whole_numbers(name: str, values: int | Sequence[int], most: int) -> list[int]:
    listed = values_of(name, values)
    if wrong := [value for value in listed if not (isinstance(value, Integral) and 1 <= int(value) <= most)]:
        raise JttError(f"{name} must be a whole number from 1 to {most:,}, not {wrong[0]!r}.")
    return [int(value) for value in listed]


def _choices(name: str, values: str | Sequence[str], choices: Sequence[str]) -> list[str]:
    for value in (listed := values_of(name, values)):
        check_choice(name, value, choices)
    return listed


def _features(text: str) -> str:
    return "+".join(dict.fromkeys(name.strip() for name in str(text).split("+")))
