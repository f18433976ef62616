"""Bytes to text."""

import io
from pathlib import Path

import charset_normalizer

from jtt.corpus.limits import MAX_TEXT_BYTES
from jtt.errors import JttError

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_bytes(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise JttError(f"{path}: {size >> 20:,} MiB is past the limit of {MAX_TEXT_BYTES >> 20} MiB of text.")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """A file's text, with every kind of line end as `\\n`."""
    match = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=ENCODINGS).best()
    if match is None:
        raise JttError(f"{path}: this is not text in a known encoding. Save it as UTF-8.")
    return io.StringIO(str(match), newline=None).read()
