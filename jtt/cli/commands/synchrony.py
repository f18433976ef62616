"""Run all of Campbell and Scherer: utterance density, an echo state network, and naturalness.

    jtt synchrony --corpus=split.csv --out=runs/synchrony
    jtt synchrony --corpus=all.csv --out=runs/s015 --target=s015 --spectral_radius=0.05,0.9 --seed=0-9

A reservoir's settings are comma-separated lists, and every combination is fitted.
"""

from absl import flags

import jtt
from jtt.cli import corpus_flags, reservoir_flags, training_flags
from jtt.cli.invocation import command_line
from jtt.errors import JttError
from jtt.features.density import BRIDGE_MS
from jtt.models.reservoir_settings import AXES
from jtt.training.grid import reservoir_grid


def define(values: flags.FlagValues) -> None:
    corpus_flags.define(values)
    for name, text in {
        "out": "The folder for results.csv, report.html, figures/ and models/.",
        "target": "A speaker, on whose conversations to run the paper's protocol, by the `group` column.",
        "show": "The conversation to draw, in place of the longest one that is scored.",
    }.items():
        flags.DEFINE_string(name, None, text, flag_values=values)
    flags.DEFINE_float(
        "bridge_ms", BRIDGE_MS, "For density, shorter pauses lie within an utterance.", flag_values=values
    )
    reservoir_flags.define(values, AXES)
    flags.DEFINE_integer("split_seed", 0, "Seeds the split of a corpus that has none.", flag_values=values)
    flags.DEFINE_bool("report", True, "Write report.html and its figures.", flag_values=values)
    training_flags.define_resources(values)


def run(values: flags.FlagValues) -> None:
    reservoirs = reservoir_grid(**reservoir_flags.settings(values, AXES))
    resources, out = training_flags.resources(values), training_flags.required(values, "out")
    jtt.tune_runtime()
    corpus = corpus_flags.load(values, audio=False)
    if values.show and values.show not in {conversation.name for conversation in corpus}:
        raise JttError(f"--show={values.show} names no conversation of the corpus.")
    result = jtt.synchrony(
        corpus,
        reservoirs,
        out,
        target=values.target,
        bridge_ms=values.bridge_ms,
        resources=resources,
        split_seed=values.split_seed,
        flags=values.flag_values_dict(),
    )
    print(result, flush=True)
    if values.report:
        jtt.write_synchrony_report(result, out, show=values.show, command=command_line("synchrony", values))
