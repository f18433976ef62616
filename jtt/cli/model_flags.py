"""The flags of the commands that put a saved model to work."""

from absl import flags

from jtt.cli import corpus_flags


def define(values: flags.FlagValues, out: str) -> None:
    flags.DEFINE_string("model", None, "A model's file, or `switchboard`.", flag_values=values)
    flags.DEFINE_string("out", None, out, flag_values=values)
    corpus_flags.define(values)
