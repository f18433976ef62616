"""Save a corpus as frames, one CONVERSATION.npz each, so that it loads at once.

Each file holds `activity` and, given audio, `energy`, both (2, frames). Any other such array that you add
is a feature under its own name. The folder is itself a corpus.
"""

import logging
from pathlib import Path

from absl import flags

import jtt
from jtt.cli import corpus_flags
from jtt.corpus.output import check_new_folder


def define(values: flags.FlagValues) -> None:
    corpus_flags.define(values)
    flags.DEFINE_string("out", None, "A new or empty folder.", required=True, flag_values=values)


def run(values: flags.FlagValues) -> None:
    check_new_folder(Path(values.out))
    corpus = corpus_flags.load(values)
    jtt.save_corpus(corpus, values.out)
    for line in (*corpus.notes, f"Wrote {len(corpus):,} conversations to {values.out}."):
        logging.getLogger(__name__).info("%s", line)
