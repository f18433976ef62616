"""NIST's Rich Transcription Time Marked format, which diarisers write.

A line is `SPEAKER recording channel start duration <NA> <NA> speaker [confidence [lookahead]]`.
Where the speaker is `<NA>` too, the channel stands for it.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from jtt.corpus.annotation import Annotation, Span, collect, number
from jtt.corpus.text import read_text
from jtt.errors import JttError

OTHER_TYPES = re.compile(
    r"SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P|SPKR-INFO|LANGUAGE"
)
MISSING = ("<NA>", "NA", "<na>")
_NUMBER = re.compile(r"[\d.,eE+-]+")


def read(path: Path) -> Annotation:
    return collect(path, _spans(path))


def _spans(path: Path) -> Iterator[Span]:
    for line, text in enumerate(read_text(path).split("\n"), 1):
        # Files that were joined end to end keep their byte-order marks.
        fields = text.lstrip("\ufeff").partition(";;")[0].split()
        if not fields or fields[0].startswith((";", "#")) or OTHER_TYPES.fullmatch(fields[0].upper()):
            continue
        # A recording's name may hold spaces, which moves every later field.
        after = next((index for index in range(5, len(fields)) if fields[index] in MISSING), 5)
        if fields[0].upper() != "SPEAKER" or len(fields) < after + 3:
            raise JttError(
                f"{path}, line {line}: expected `SPEAKER recording channel start duration <NA> <NA> speaker`."
            )
        start, duration = (number(path, line, field) for field in fields[after - 2 : after])
        recording = " ".join(fields[1 : after - 3])
        speaker, channel = _speaker(fields[after + 2 :]), fields[after - 3]
        yield Span(line, channel if speaker == "<NA>" else speaker, start, start + duration, True, recording)


def _speaker(fields: list[str]) -> str:
    """The name, which may hold spaces, without the two optional fields after it."""
    for _ in range(2):
        if len(fields) > 1 and (fields[-1] in MISSING or _NUMBER.fullmatch(fields[-1])):
            fields = fields[:-1]
    return " ".join(fields)
