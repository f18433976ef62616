"""Measure this machine's throughput against the size of a population.

jtt bench --populations=1,16,256 --out=runs/bench
"""

import json
from pathlib import Path

from absl import flags

import jtt
from jtt.cli import lists, training_flags
from jtt.corpus.output import check_new_folder


def define(values: flags.FlagValues) -> None:
    lists.define(values, "populations", (1, 4, 16, 64), "How many models, or recordings, to time at once.")
    flags.DEFINE_string("out", None, "A new folder for throughput.json and a plot.", flag_values=values)
    flags.DEFINE_bool("json", False, "Print JSON in place of the table.", flag_values=values)
    training_flags.define_resources(values)


def run(values: flags.FlagValues) -> None:
    populations, resources = lists.integers(values, "populations"), training_flags.resources(values)
    if values.out:
        check_new_folder(Path(values.out))
    jtt.tune_runtime()
    throughput = jtt.measure_throughput(populations, resources)
    print(json.dumps(throughput.summary(), indent=2) if values.json else throughput, flush=True)
    if values.out:
        jtt.write_throughput(throughput, values.out)
