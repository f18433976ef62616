"""The ISIP word alignments of Switchboard: one party per file, `utterance start end token` per line."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jtt.corpus.annotation import Annotation, Span, collect, make_tier, number
from jtt.corpus.framing import MICROSECONDS
from jtt.corpus.text import read_text
from jtt.errors import JttError

WORDS, UTTERANCES = "-word.text", "-trans.text"
NOT_SPEECH = {"[silence]", "[noise]", "[laughter]", "[vocalized-noise]", "<b_aside>", "<e_aside>"}

# A time is read as the 12 bytes that end with it, `ddddd.dddddd`, less those before its start.
_WIDTH, _POINT = 12, 5
_PLACE_VALUES = np.insert(10.0 ** np.arange(_WIDTH - 2, -1, -1), _POINT, 0)
_LAST_BYTES = np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8)[:, ::-1].copy()


def read(path: Path) -> Annotation:
    if path.name.endswith(UTTERANCES):
        raise JttError(f"{path}: utterances include their pauses. Use the {WORDS} file of this side.")
    text = read_text(path)
    if (columns := _as_distributed(text)) is None:
        return collect(path, _spans(path, text))
    seconds, speech = columns
    return {"": [make_tier(path, "", seconds, speech, range(1, len(speech) + 1))]}


def _spans(path: Path, text: str) -> Iterator[Span]:
    for line, row in enumerate(text.split("\n"), 1):
        if fields := row.split():
            if len(fields) != 4:
                raise JttError(f"{path}, line {line}: expected `utterance start end token`, one word a line.")
            start, end = number(path, line, fields[1]), number(path, line, fields[2])
            yield Span(line, "", start, end, fields[3] not in NOT_SPEECH)


def _as_distributed(text: str) -> tuple[np.ndarray, np.ndarray] | None:
    """(n, 2) seconds and (n,) speech flags, if every line has four fields and its times six decimals.

    The corpus has four million such lines, and arrays of bytes read them several times faster than a loop.
    """
    if not text.isascii():
        return None
    text = "\n" * _WIDTH + text.rstrip() + "\n"
    data = np.frombuffer(text.encode(), np.uint8)
    blank = data <= ord(" ")
    edges = (blank[1:] != blank[:-1]).nonzero()[0] + 1
    lines = np.count_nonzero(data == ord("\n")) - _WIDTH
    if len(edges) != 8 * lines or (data.take(edges[::8] - 1) != ord("\n")).any():
        return None
    fields = edges.reshape(lines, 4, 2)

    ends = fields[:, 1:3, 1].T.ravel()
    widths = ends - fields[:, 1:3, 0].T.ravel()
    windows = np.ndarray(len(data) - _WIDTH + 1, f"V{_WIDTH}", data, strides=(1,))
    digits = windows[ends - _WIDTH].view(np.uint8).reshape(-1, _WIDTH)
    if widths.max() > _WIDTH or widths.min() < _WIDTH - _POINT or (digits[:, _POINT] != ord(".")).any():
        return None
    digits[:, _POINT] = ord("0")
    digits = (digits - ord("0")) * _LAST_BYTES.take(widths, axis=0)
    if digits.max() > 9:
        return None

    initials = data.take(fields[:, 3, 0])
    marked = ((initials == ord("[")) | (initials == ord("<"))).nonzero()[0]
    speech = np.ones(lines, bool)
    speech[marked] = [text[start:end] not in NOT_SPEECH for start, end in fields[marked, 3].tolist()]
    return (digits @ _PLACE_VALUES / MICROSECONDS).reshape(2, lines).T, speech
