"""One reader per annotation format. Each has `read(path) -> Annotation`."""

from pathlib import Path

from jtt.corpus.annotation import Annotation
from jtt.corpus.formats import rttm, switchboard
from jtt.errors import JttError

READERS = {".rttm": rttm.read, ".text": switchboard.read}


def read_annotation(path: Path) -> Annotation:
    if (reader := READERS.get(path.suffix.lower())) is None:
        raise JttError(f"{path}: not a known kind of annotation. jtt reads {', '.join(READERS)}.")
    return reader(path)
