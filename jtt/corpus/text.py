"""Bytes to text."""

import stat
from pathlib import Path

import charset_normalizer

from jtt.corpus.limits import MAX_TEXT_BYTES
from jtt.errors import JttError

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_text(path: Path) -> str:
    """A file's text, with every kind of line end as `\\n`."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise JttError(f"{path}: this is not a file.")
    if status.st_size > MAX_TEXT_BYTES:
        raise JttError(f"{path}: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for a text file.")
    # Transcripts are full of symbols, which the default threshold takes for a wrong decoding.
    match = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=100).best()
    if match is None or "\0" in (text := str(match)):
        raise JttError(f"{path}: this is not text in a known encoding. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
