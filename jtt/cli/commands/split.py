"""Write a manifest whose train, dev and test sets share no speaker.

Conversations between speakers of different sets are dropped, as few as can be found.
"""

import logging

from absl import flags

import jtt
from jtt.cli import corpus_flags
from jtt.corpus.conversation import SETS
from jtt.corpus.splits import PROPORTIONS, UNITS
from jtt.errors import JttError


def define(values: flags.FlagValues) -> None:
    corpus_flags.define_reading(values)
    flags.DEFINE_string(
        "out", None, "The manifest to write: a new .csv file.", required=True, flag_values=values
    )
    flags.DEFINE_list(
        "proportions", list(map(str, PROPORTIONS)), "Of train, dev and test.", flag_values=values
    )
    flags.DEFINE_enum(
        "split_by",
        "speaker",
        UNITS,
        "`conversation` drops nothing and lets speakers recur.",
        flag_values=values,
    )
    flags.DEFINE_integer("seed", 0, "The same seed gives the same split.", flag_values=values)


def run(values: flags.FlagValues) -> None:
    try:
        proportions = [float(share) for share in values.proportions]
    except ValueError:
        raise JttError(f"--proportions takes three numbers, not {','.join(values.proportions)}.") from None
    corpus = jtt.write_split(
        corpus_flags.path(values),
        values.out,
        values.seed,
        proportions=proportions,
        by=values.split_by,
        **corpus_flags.reading(values),
    )
    for name in SETS:
        count = len(corpus.subset(name))
        print(f"{name:<6}{count:>7,}{count / len(corpus):>8.1%}")
    for line in (*corpus.notes, f"Wrote {len(corpus):,} conversations to {values.out}."):
        logging.getLogger(__name__).info("%s", line)
