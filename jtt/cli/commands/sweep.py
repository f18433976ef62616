"""Train and score every combination of the listed settings.

    jtt sweep --corpus=split.csv --out=runs/first --features=q,q+z-floor5 --hidden=1,8,64 --seeds=3

Lists are comma-separated, and whole numbers may be ranges such as 1-10. The same command goes on with a
stopped sweep, and a wider one trains only the new models.
"""

from absl import flags

import jtt
from jtt.cli import corpus_flags, lists, reservoir_flags, training_flags
from jtt.cli.invocation import command_line
from jtt.training.grid import MODELS, RESERVOIR_AXES, Grid


def define(values: flags.FlagValues) -> None:
    corpus_flags.define(values)
    flags.DEFINE_string("out", None, "The folder for results.csv, run.json and models/.", flag_values=values)
    for name, text in {
        "models": f"Any of {', '.join(MODELS)}.",
        "features": "Feature names, or several joined by +: q, z-floor5, memory, your own and more.",
        "conditioning": "ui sees the target party's past, and ci both parties'.",
        "context": "How many past frames a model sees.",
        "target": "`next`, `turn`, a time ahead such as 0.5, or a window such as 0.2-0.6, in seconds.",
        "hidden": "Hidden units of a network.",
        "weight_decay": "A penalty on squared weights, beside any that the schedule adds.",
    }.items():
        lists.define(values, name, getattr(Grid, name), text)
    reservoir_flags.define(values, RESERVOIR_AXES, Grid)
    flags.DEFINE_integer("seeds", Grid.seeds, "How many random starts each model gets.", flag_values=values)
    flags.DEFINE_integer("folds", None, "Cross-validate with this many folds.", flag_values=values)
    flags.DEFINE_integer(
        "mix",
        0,
        "Also fit a mixture of each target's best K models on dev.",
        lower_bound=0,
        flag_values=values,
    )
    flags.DEFINE_bool("report", True, "Write report.html and its figures.", flag_values=values)
    flags.DEFINE_integer("top", 20, "How many models to print.", lower_bound=0, flag_values=values)
    training_flags.define_training(values)
    training_flags.define_resources(values)


def run(values: flags.FlagValues) -> None:
    grid = Grid(
        models=values.models,
        features=values.features,
        conditioning=values.conditioning,
        context=lists.integers(values, "context"),
        target=values.target,
        hidden=lists.integers(values, "hidden"),
        seeds=values.seeds,
        weight_decay=lists.floats(values, "weight_decay"),
        **reservoir_flags.settings(values, RESERVOIR_AXES),
    )
    training, resources = training_flags.training(values), training_flags.resources(values)
    out = training_flags.required(values, "out")
    jtt.tune_runtime()
    corpus = corpus_flags.load(values, audio=jtt.needs_audio(grid, out))
    results = jtt.sweep(
        corpus,
        grid,
        out,
        training=training,
        resources=resources,
        folds=values.folds,
        mix=values.mix,
        split_seed=values.split_seed,
        flags=values.flag_values_dict(),
    )
    print(results.table(values.top), flush=True)
    if values.report:
        jtt.write_report(results, out, command=command_line("sweep", values))
