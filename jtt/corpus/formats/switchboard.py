"""The ISIP word alignments of Switchboard: one party per file, `utterance start end token` per line."""

from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.text import read_text
from jtt.errors import JttError

WORDS, UTTERANCES = "-word.text", "-trans.text"
NOT_SPEECH = {"[silence]", "[noise]", "[laughter]", "[vocalized-noise]", "<b_aside>", "<e_aside>"}


def read(path: Path) -> Annotation:
    if path.name.endswith(UTTERANCES):
        raise JttError(f"{path}: utterances include their pauses. Use the {WORDS} file of this side.")
    return collect(path, _spans(path))


def _spans(path: Path) -> Iterator[Span]:
    for line, row in enumerate(read_text(path).split("\n"), 1):
        if fields := row.split():
            if len(fields) != 4:
                raise JttError(f"{path}, line {line}: expected `utterance start end token`, one word a line.")
            start, end = number(path, line, fields[1]), number(path, line, fields[2])
            yield Span(line, "", start, end, fields[3] not in NOT_SPEECH)
