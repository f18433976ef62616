"""Write the built-in simulated corpus as WAV, RTTM and manifest.csv."""

import logging

from absl import flags

import jtt


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("out", None, "A new or empty folder.", required=True, flag_values=values)
    flags.DEFINE_integer("conversations", 40, "How many to simulate.", flag_values=values)
    flags.DEFINE_float("seconds", 120, "The length of each conversation.", flag_values=values)
    flags.DEFINE_integer("seed", 0, "The same seed gives the same files.", flag_values=values)
    flags.DEFINE_bool(
        "informative_loudness",
        True,
        "Loudness trails off before speech ends. With --noinformative_loudness it foretells nothing.",
        flag_values=values,
    )


def run(values: flags.FlagValues) -> None:
    manifest = jtt.write_simulation(
        values.out, values.conversations, values.seconds, values.seed, values.informative_loudness
    )
    logging.getLogger(__name__).info("Wrote %d simulated conversations: %s", values.conversations, manifest)
