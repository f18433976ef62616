"""Run the main job on a built-in simulated corpus. This is what `jtt` alone does.

Conversations are simulated and rendered to audio, and over a hundred models are trained and ranked.
"""

import logging

from absl import flags

import jtt
from jtt.cli import training_flags
from jtt.cli.invocation import command_line
from jtt.training.grid import Grid

log = logging.getLogger(__name__)
GRID = Grid(
    models=("mlp", "ngram"),
    features=("q", "z-speech", "q+z-floor5"),
    conditioning=("ui", "ci"),
    context=(1, 3, 10),
    hidden=(1, 2, 4, 8, 16, 32, 64),
)
RESERVOIRS = Grid(
    models="esn", features=("q", "q+z-floor5"), context=3, spectral_radius=(0.05, 0.9), input_scale=(0.1, 1)
)


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("out", None, "A folder in which to keep the models and results.", flag_values=values)
    flags.DEFINE_integer("conversations", 60, "How many to simulate.", flag_values=values)
    flags.DEFINE_float("seconds", 120, "The length of each.", flag_values=values)
    training_flags.define_resources(values)


def run(values: flags.FlagValues) -> None:
    resources = training_flags.resources(values)
    jtt.tune_runtime()
    log.info(f"Simulating {values.conversations} conversations and their audio.")
    corpus = jtt.simulate_corpus(values.conversations, values.seconds)
    grid = [*GRID, *RESERVOIRS]
    results = jtt.sweep(corpus, grid, values.out, resources=resources, flags=values.flag_values_dict())
    print(results, flush=True)
    if values.out:
        jtt.write_report(results, values.out, command=command_line("demo", values))
