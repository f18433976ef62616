"""Speech-activity contexts as counts: millions of exemplars are a few thousand distinct histories."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jtt.corpus.conversation import Conversation
from jtt.errors import JttError
from jtt.features.contexts import Inputs
from jtt.features.targets import Target

# Histories are told apart through a table with this many entries, or four per history if that is more.
TABLE_BITS = 22
MOST_BITS = 2**28
TALLIED_AT_ONCE = 2**18


class Histories(NamedTuple):
    """Distinct input vectors, and which of them each exemplar has.

    Attributes:
        bits: (histories, width) uint8, sorted, so that histories with a common prefix lie together.
        cells: (exemplars,) twice the exemplar's history plus its label.
    """

    bits: np.ndarray
    cells: np.ndarray

    def tally(self, exemplars: slice) -> np.ndarray:
        """(histories, 2): how often silence and speech followed each history, among these exemplars."""
        cells, size = self.cells[exemplars], 2 * len(self.bits)
        # `bincount` copies its input to 64 bits, which is much faster in pieces that stay in cache.
        pieces = np.array_split(cells, 1 + len(cells) // max(size, TALLIED_AT_ONCE))
        return reduce(np.add, (np.bincount(piece, minlength=size) for piece in pieces)).reshape(-1, 2)


def find_histories(conversations: Sequence[Conversation], inputs: Inputs, target: Target) -> Histories:
    bounds = np.cumsum([0, *(2 * target.exemplars(conversation.frames) for conversation in conversations)])
    pieces = [slice(start, stop) for start, stop in pairwise(bounds)]
    ids = np.zeros(bounds[-1], np.int32)
    bits = np.zeros((1, 0), np.uint8)
    while (done := bits.shape[1] // inputs.parties) < inputs.context:
        spare = max(2, TABLE_BITS - (len(bits) - 1).bit_length())
        ages = range(done + 1, min(done + spare // inputs.parties, inputs.context) + 1)
        added = len(ages) * inputs.parties
        seen = np.zeros(len(bits) << added, bool)
        for conversation, piece in zip(conversations, pieces, strict=True):
            append_frames(ids[piece].reshape(2, -1), conversation.activity, ages, inputs.parties)
            seen[ids[piece]] = True
        keys = np.flatnonzero(seen)
        if len(keys) * inputs.width > MOST_BITS:
            raise JttError(
                f"At context {inputs.context} this corpus has over {len(keys):,} distinct histories, too "
                "many to count. Give N-grams a shorter context; networks have no such limit."
            )
        renumbered = seen.cumsum(dtype=np.int32) - 1
        for piece in pieces:
            ids[piece] = renumbered.take(ids[piece])
        newest = np.unpackbits(keys.astype(">u4").view(np.uint8).reshape(-1, 4), axis=1)[:, -added:]
        bits = np.hstack([bits[keys >> added], newest])
    for conversation, piece in zip(conversations, pieces, strict=True):
        ids[piece] += ids[piece] + target.labels(conversation.activity).ravel()
    return Histories(bits, ids)


def prefix_starts(prefixes: np.ndarray) -> np.ndarray:
    """The first row of each run of equal ones, in the first columns of sorted histories."""
    return np.flatnonzero(np.append(True, (prefixes[1:] != prefixes[:-1]).any(axis=1)))


def append_frames(keys: np.ndarray, activity: np.ndarray, ages: range, parties: int) -> None:
    """Shift the frames that lie `ages` back into the low bits of (2, exemplars) keys."""
    symbols = np.zeros((2, ages[-1] + activity.shape[1]), keys.dtype)
    symbols[:, ages[-1] :] = activity if parties == 1 else 2 * activity.view(np.uint8) + activity[::-1]
    for age in ages:
        keys <<= parties
        keys |= symbols[:, ages[-1] - age :][:, : keys.shape[1]]
