"""The flags of every command that reads a corpus."""

from dataclasses import asdict

from absl import flags

import jtt
from jtt.corpus.framing import ALIGNMENTS, Framing
from jtt.errors import JttError


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("corpus", None, "A manifest, a folder or one file.", flag_values=values)
    flags.DEFINE_float("frame_ms", Framing.frame_ms, "The step between frames.", flag_values=values)
    flags.DEFINE_float("window_ms", Framing.window_ms, "The length of the energy window.", flag_values=values)
    flags.DEFINE_enum(
        "alignment",
        Framing.alignment,
        ALIGNMENTS,
        "`centred` lets an energy window reach into the frame being predicted, to study the paper.",
        flag_values=values,
    )


def load(values: flags.FlagValues, *, audio: bool = True, framing: Framing | None = None) -> "jtt.Corpus":
    """The corpus that the flags name.

    Args:
        audio: False skips the energies.
        framing: The one to use, such as a saved model's. Flags that contradict it are refused.
    """
    if not values.corpus:
        raise JttError("--corpus is required: a manifest, a folder or one file.")
    return jtt.load_corpus(values.corpus, framing=_framing(values, framing), audio=audio)


def _framing(values: flags.FlagValues, required: Framing | None) -> Framing | None:
    given = {name: getattr(values, name) for name in asdict(Framing()) if values[name].present}
    for name, value in given.items():
        if required and value != getattr(required, name):
            raise JttError(f"--{name}={value} cannot be used here: it must be {getattr(required, name)}.")
    return required or (Framing(**given) if given else None)
