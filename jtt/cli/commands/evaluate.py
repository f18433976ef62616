"""Score a saved model on conversations that it has not seen: cross entropy and turn events.

    jtt evaluate --model=switchboard --corpus=calls/ --out=runs/evaluation

It scores the test set if the corpus names one, and otherwise all of it.
"""

import json
from pathlib import Path

from absl import flags

import jtt
from jtt.cli import corpus_flags, model_flags
from jtt.cli.invocation import command_line
from jtt.cli.training_flags import required
from jtt.corpus.output import check_new_folder


def define(values: flags.FlagValues) -> None:
    model_flags.define(values, "A new folder for evaluation.json, results.csv and report.html.")
    flags.DEFINE_bool("json", False, "Print JSON in place of the table.", flag_values=values)


def run(values: flags.FlagValues) -> None:
    path, _ = required(values, "model"), corpus_flags.path(values)
    if values.out:
        check_new_folder(Path(values.out))
    jtt.tune_runtime()
    model = jtt.load_model(path)
    evaluation = jtt.evaluate(
        model, corpus_flags.load(values, audio=model.needs_audio, framing=model.framing)
    )
    print(json.dumps(evaluation.summary(), indent=2) if values.json else evaluation, flush=True)
    if values.out:
        jtt.write_evaluation(evaluation, values.out, command=command_line("evaluate", values))
