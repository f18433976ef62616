"""The flags of every command that reads a corpus."""

from dataclasses import asdict
from functools import partial
from typing import Any

from absl import flags

import jtt
from jtt.corpus.framing import ALIGNMENTS, Framing
from jtt.corpus.reading import CHANNEL_RULES, TIME_UNITS, Reading
from jtt.errors import JttError


def define(values: flags.FlagValues) -> None:
    define_reading(values)
    flags.DEFINE_float("frame_ms", Framing.frame_ms, "The step between frames.", flag_values=values)
    flags.DEFINE_float("window_ms", Framing.window_ms, "The length of the energy window.", flag_values=values)
    flags.DEFINE_enum(
        "alignment",
        Framing.alignment,
        ALIGNMENTS,
        "`centred` lets an energy window reach into the frame being predicted, to study the paper.",
        flag_values=values,
    )


def define_reading(values: flags.FlagValues) -> None:
    """--corpus, and a flag for each field of `Reading`."""
    kinds = (flags.DEFINE_string, flags.DEFINE_list, flags.DEFINE_bool, flags.DEFINE_enum)
    text, listed, switch, choice = (partial(kind, flag_values=values) for kind in kinds)
    text("corpus", None, "A manifest, a folder or one file.")
    listed("speakers", [], "The labels of parties a and b, as A,B, in files that hold other tiers too.")
    switch("labels_are_speakers", False, "The same label is the same person in every file.")
    choice(
        "channels",
        Reading.channels,
        CHANNEL_RULES,
        "For audio that fits its annotation only the other way round: `check` refuses it if you gave the "
        "order of the parties, `match` always swaps them, `keep` never does.",
    )
    choice("time_unit", None, TIME_UNITS, "The unit of tables whose header names none.")
    listed("exclude", [], "Patterns, such as *.eaf, of files in a folder to pass over.")
    text("split_file", None, "A table of `conversation` and `split`. Only its conversations are read.")
    switch("ignore_audio", False, "Take only durations from audio, so that it may be mono.")
    switch("skip_bad", False, "Leave out the conversations that cannot be read, and say so.")


def load(values: flags.FlagValues, *, audio: bool = True, framing: Framing | None = None) -> "jtt.Corpus":
    """The corpus that the flags name.

    Args:
        audio: False skips the energies.
        framing: The one to use, such as a saved model's. Flags that contradict it are refused.
    """
    return jtt.load_corpus(path(values), framing=framing_of(values, framing), audio=audio, **reading(values))


def path(values: flags.FlagValues) -> str:
    if not values.corpus:
        raise JttError("--corpus is required: a manifest, a folder or one file.")
    return values.corpus


def reading(values: flags.FlagValues) -> dict[str, Any]:
    settings = {name: getattr(values, name) for name in asdict(Reading())}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in settings.items()}


def framing_of(values: flags.FlagValues, required: Framing | None) -> Framing | None:
    given = {name: getattr(values, name) for name in asdict(Framing()) if values[name].present}
    for name, value in given.items():
        if required and value != getattr(required, name):
            raise JttError(f"--{name}={value} cannot be used here: it must be {getattr(required, name)}.")
    return required or (Framing(**given) if given else None)
