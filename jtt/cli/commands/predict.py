"""Write a saved model's probabilities for every frame, from files or live from a pipe.

    jtt predict --model=switchboard --corpus=calls/ --out=runs/predictions
    arecord -q -t raw -c 2 -r 8000 -f S16_LE | jtt predict --model=switchboard --stdin --sample_rate=8000

With --stdin it reads raw two-channel PCM and prints a JSON line at the start of every frame.
"""

import logging
import sys
from pathlib import Path

from absl import flags

import jtt
from jtt.cli import corpus_flags, model_flags, pipe
from jtt.cli.training_flags import required
from jtt.corpus.output import check_new_folder
from jtt.errors import JttError

log = logging.getLogger(__name__)


def define(values: flags.FlagValues) -> None:
    model_flags.define(values, "A new folder for a CSV file per conversation.")
    flags.DEFINE_integer("plots", 3, "How many conversations to draw.", lower_bound=0, flag_values=values)
    flags.DEFINE_bool("stdin", False, "Read raw PCM, with party a on the first channel.", flag_values=values)
    flags.DEFINE_integer("sample_rate", None, "The sample rate of the raw PCM, in Hz.", flag_values=values)
    flags.DEFINE_enum(
        "sample_format", "s16le", list(pipe.FORMATS), "That of the raw PCM.", flag_values=values
    )


def run(values: flags.FlagValues) -> None:
    path = required(values, "model")
    if values.stdin:
        if values.corpus or values.out:
            raise JttError("--stdin prints its results, so it takes neither --corpus nor --out.")
        rate = required(values, "sample_rate")
        jtt.tune_runtime()
        model = jtt.load_model(path)
        corpus_flags.framing_of(values, model.framing)
        pipe.follow(jtt.Stream(model, rate), sys.stdin.buffer, values.sample_format)
        return
    corpus_flags.path(values)
    check_new_folder(Path(required(values, "out")))
    jtt.tune_runtime()
    model = jtt.load_model(path)
    corpus = corpus_flags.load(values, audio=model.needs_audio, framing=model.framing)
    jtt.write_predictions(model, corpus, values.out, plots=values.plots)
    log.info("\n".join([f"Wrote {len(corpus):,} conversations to {values.out}.", *model.cautions]))
    if corpus.detected:
        log.info("Speech activity was detected from the audio, not annotated.")
