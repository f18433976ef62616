"""Bytes to text."""

import stat
from pathlib import Path

import charset_normalizer

from jtt.corpus.limits import MAX_TEXT_BYTES
from jtt.errors import JttError

ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


def read_bytes(path: Path, most: int = MAX_TEXT_BYTES) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise JttError(f"{path}: this is not a file.")
    if status.st_size > most:
        raise JttError(f"{path}: larger than the limit of {most >> 20:,} MiB for its kind.")
    with path.open("rb", buffering=0) as file:
        return file.read()


def read_text(path: Path) -> str:
    """A file's text, with every kind of line end as `\\n`."""
    # Transcripts are full of symbols, which mislead the library's ranking: the order of ENCODINGS decides.
    matches = charset_normalizer.from_bytes(
        read_bytes(path), steps=1, threshold=100, cp_isolation=ENCODINGS, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise JttError(f"{path}: this is not text in a known encoding. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
