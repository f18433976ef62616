"""The flags of every command that trains."""

from dataclasses import fields
from typing import Any

from absl import flags

from jtt.errors import JttError
from jtt.training.settings import DEVICES, DTYPES, OPTIMIZER_NAMES, SCHEDULES, STATISTICS, Resources, Training


def define_training(values: flags.FlagValues) -> None:
    for name, choices, text in [
        ("schedule", SCHEDULES, "`auto` is quick and safe on small corpora; the others are Laskowski's."),
        (
            "optimizer",
            OPTIMIZER_NAMES,
            "`auto` is SCG, or under --schedule=auto minibatch Adam on large sets.",
        ),
        ("dtype", DTYPES, "The precision of training."),
        (
            "statistics",
            STATISTICS,
            "`conversation` normalises loudness with the future too, as the paper does.",
        ),
    ]:
        flags.DEFINE_enum(name, getattr(Training, name), choices, text, flag_values=values)
    flags.DEFINE_integer(
        "max_iterations", Training.max_iterations, "Where --schedule=complete gives up.", flag_values=values
    )
    flags.DEFINE_float(
        "effort", Training.effort, "Multiplies the iterations of --schedule=auto.", flag_values=values
    )
    flags.DEFINE_integer(
        "split_seed", 0, "Seeds the split of a corpus that has none, and the folds.", flag_values=values
    )


def define_resources(values: flags.FlagValues) -> None:
    flags.DEFINE_enum(
        "device", Resources.device, DEVICES, "`auto` takes every GPU, or else every core.", flag_values=values
    )
    flags.DEFINE_integer(
        "workers", None, "Groups of models at a time, if not one per core or GPU.", flag_values=values
    )
    flags.DEFINE_string("scheduler", None, "The address of a Dask scheduler to train on.", flag_values=values)
    flags.DEFINE_bool("progress", True, "Show a progress bar.", flag_values=values)


def training(values: flags.FlagValues) -> Training:
    return Training(**{field.name: getattr(values, field.name) for field in fields(Training)})


def resources(values: flags.FlagValues) -> Resources:
    return Resources(**{field.name: getattr(values, field.name) for field in fields(Resources)})


def required(values: flags.FlagValues, name: str) -> Any:
    if not values[name].value:
        raise JttError(f"--{name} is required. {values[name].help}")
    return values[name].value
