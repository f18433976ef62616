"""Run all of Laskowski's experiments on a corpus, and write a report.

    jtt study --corpus=split.csv --out=runs/study

N-grams against networks, 39 ways to use loudness, Hinton diagrams, shorter contexts, and what the gain from
loudness is made of, all with 95% intervals. Without audio it does the parts that need none. The same command
goes on with a stopped study. --flagfile=recipes/paper.flags gives the paper's own protocol.
"""

import logging

from absl import flags

import jtt
from jtt.analysis.design import Design
from jtt.cli import corpus_flags, lists, training_flags
from jtt.cli.invocation import command_line


def define(values: flags.FlagValues) -> None:
    corpus_flags.define(values)
    flags.DEFINE_string("out", None, "The folder for the report, tables and models.", flag_values=values)
    flags.DEFINE_integer("context", Design.context, "The longest context, in frames.", flag_values=values)
    lists.define(values, "hidden", Design.hidden, "The sizes among which dev chooses in Figures 2 and 3.")
    lists.define(values, "rows", f"1-{len(Design.rows)}", "The rows of Figures 2 and 3 to run.")
    flags.DEFINE_integer("folds", None, "Cross-validate with this many folds.", flag_values=values)
    training_flags.define_training(values)
    training_flags.define_resources(values)


def run(values: flags.FlagValues) -> None:
    design = Design(values.context, lists.integers(values, "hidden"), lists.integers(values, "rows"))
    training, resources = training_flags.training(values), training_flags.resources(values)
    out = training_flags.required(values, "out")
    jtt.tune_runtime()
    study = jtt.study(
        corpus_flags.load(values),
        out,
        context=design.context,
        hidden=design.hidden,
        rows=design.rows,
        training=training,
        resources=resources,
        folds=values.folds,
        split_seed=values.split_seed,
        flags=values.flag_values_dict(),
    )
    print(study)
    report = jtt.write_report(study, out, command=command_line("study", values))
    logging.getLogger(__name__).info(f"Wrote {report}.")
