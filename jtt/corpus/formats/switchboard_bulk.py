"""Switchboard's word files as ISIP distributes them, many at a time.

The corpus has four million lines, each with four fields and times of six decimals. Arrays of their bytes read
several times faster than a loop does, and on more than one thread. Any other file is left to `switchboard`.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np

from jtt.corpus.annotation import Annotation, Tier
from jtt.corpus.formats.switchboard import NOT_SPEECH
from jtt.corpus.text import read_bytes
from jtt.errors import JttError

FILES_IN_BATCH, THREADS = 32, 2
LARGEST_FILE_BYTES = 2**20
# A time is at most `ddddd.dddddd`, so it is also within the limit on durations.
TIME_BYTES, POINT = 12, 5
TOKEN_BYTES = max(map(len, NOT_SPEECH)) + 1
_PLACE_VALUES = np.insert(10 ** np.arange(TIME_BYTES - 2, -1, -1), POINT, 0)
_NOT_SPEECH = np.array([token.rjust(TOKEN_BYTES, "\0") for token in NOT_SPEECH], bytes)


class _Irregular(Exception):
    """Some line is not as ISIP wrote it."""


def read_regular(paths: Sequence[Path]) -> dict[Path, Annotation]:
    """The annotations of those files that are regular."""
    batches = [paths[first : first + FILES_IN_BATCH] for first in range(0, len(paths), FILES_IN_BATCH)]
    with ThreadPoolExecutor(THREADS) as pool:
        return {path: {"": [tier]} for found in pool.map(_batch, batches) for path, tier in found.items()}


def _batch(paths: Sequence[Path]) -> dict[Path, Tier]:
    try:
        texts = [read_bytes(path, LARGEST_FILE_BYTES).rstrip() for path in paths]
        return dict(zip(paths, _tiers(texts), strict=True))
    except (_Irregular, JttError, OSError):
        return {} if len(paths) == 1 else {p: tier for path in paths for p, tier in _batch([path]).items()}


def _tiers(texts: list[bytes]) -> list[Tier]:
    data = np.frombuffer(b"\n".join([b" " * TOKEN_BYTES, *texts, b""]), np.uint8)
    # Only ASCII, and none of the control characters 0-8 and 14-31, which would pass for blanks.
    _require(all(texts) and data.min() >= 9 and data.max() < 128 and (data - 14).min() >= 18)
    starts, ends = _fields(data)
    times = _microseconds(data, starts[:, 1:3].ravel(), ends[:, 1:3].ravel()).reshape(-1, 2)
    _require((times[:, 0] <= times[:, 1]).all())
    speech = _speech(data, starts[:, 3], ends[:, 3])

    offsets = TOKEN_BYTES + np.cumsum([0, *(len(text) + 1 for text in texts)])
    tiers = []
    for first, stop in pairwise(starts[:, 0].searchsorted(offsets).tolist()):
        last = int(times[first:stop, 1].argmax())
        segments = times[first:stop].compress(speech[first:stop], axis=0)
        tiers.append(Tier("", segments, times.item(first + last, 1), last + 1))
    return tiers


def _fields(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (lines, 4) positions where fields start, and those just past their ends."""
    blank, changes = data <= ord(" "), np.zeros(len(data), bool)
    np.not_equal(blank[1:], blank[:-1], out=changes[1:])
    edges = changes.nonzero()[0]
    lines = np.count_nonzero(data == ord("\n")) - 1
    _require(len(edges) == 8 * lines and (data.take(edges[::8] - 1) == ord("\n")).all())
    return edges[::2].reshape(lines, 4), edges[1::2].reshape(lines, 4)


def _microseconds(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    characters = _last_bytes(data, starts, ends, TIME_BYTES)
    _require((ends - starts).max() <= TIME_BYTES and (characters[:, POINT] == ord(".")).all())
    digits = characters - (characters > 0) * np.uint8(ord("0"))
    digits[:, POINT] = 0
    _require(digits.max() <= 9)
    # Unlike `@`, einsum starts no BLAS threads, which would fight with ours.
    return np.einsum("fd,d->f", digits, _PLACE_VALUES)


def _speech(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    initials = data.take(starts)
    speech = (initials != ord("[")) & (initials != ord("<"))
    marked = np.flatnonzero(~speech)
    tokens = _last_bytes(data, starts[marked], ends[marked], TOKEN_BYTES).view(_NOT_SPEECH.dtype)
    speech[marked] = ~np.isin(tokens[:, 0], _NOT_SPEECH)
    return speech


def _last_bytes(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, width: int) -> np.ndarray:
    """The (fields, width) bytes that end with each field, with zeros before its start."""
    windows = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    masks = np.tri(width + 1, width, -1, np.uint8)[:, ::-1]
    gathered = windows[ends - width].view(np.uint8).reshape(-1, width)
    return gathered * masks.take(ends - starts, axis=0, mode="clip")


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise _Irregular
