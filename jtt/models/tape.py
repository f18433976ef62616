"""Sequences of any lengths laid end to end, so that equal stretches of them can run side by side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from jtt.runtime import aligned_zeros


class Series(NamedTuple):
    """One sequence. Step n's inputs are `summary[n]`, then rows n + window - 1 down to n of `framed`."""

    framed: np.ndarray  # (window - 1 + steps, columns)
    summary: np.ndarray  # (steps, columns)
    teacher: np.ndarray  # (steps, outputs)

    @staticmethod
    def of(inputs: np.ndarray, teacher: np.ndarray, window: int, before: float = 0.0) -> "Series":
        """A window over (steps, columns) inputs, which have the value `before` until they start."""
        lead = np.full((window - 1, inputs.shape[1]), before, np.float32)
        return Series(np.concatenate([lead, inputs]), inputs[:, :0], teacher)


class Sequences(Protocol):
    """Sequences that are made only when they are needed."""

    @property
    def lengths(self) -> np.ndarray: ...

    def series(self, index: int, window: int) -> Series: ...


class Rows(NamedTuple):
    """A row per step. The `window` rows before each sequence are not live: they zero the state."""

    framed: np.ndarray
    summary: np.ndarray
    teacher: np.ndarray
    live: np.ndarray
    fitted: np.ndarray


class Tape(NamedTuple):
    """Sequence i lies in rows [starts[i], stops[i])."""

    rows: Rows
    starts: np.ndarray
    stops: np.ndarray

    @staticmethod
    def of(sequences: Sequence[Series], window: int, washout: int) -> "Tape":
        lengths = np.array([len(series.summary) for series in sequences])
        stops = np.cumsum(window + lengths)
        columns = [*(part.shape[1] for part in sequences[0]), 1, 1]
        rows = Rows(*(np.zeros((stops[-1], size), np.float32) for size in columns))
        for series, start, stop in zip(sequences, stops - lengths, stops, strict=True):
            for whole, part in zip(rows, series, strict=False):
                whole[stop - len(part) : stop] = part
            rows.live[start:stop] = rows.fitted[start + washout : stop] = 1
        return Tape(rows, stops - lengths, stops)

    def stretch(self, lanes: int) -> int:
        """The fewest rows per lane that hold the tape."""
        return int(-(-self.stops[-1] // lanes))

    def even_cuts(self, lanes: int, stretch: int) -> np.ndarray:
        """(lanes + 1,) rows that cut the tape into stretches of one length, and perhaps some left empty."""
        return np.minimum(np.arange(lanes + 1) * stretch, self.stops[-1])

    def cuts_between_sequences(self, lanes: int) -> np.ndarray:
        """Cuts close to the even ones that split no sequence, for a power of two of lanes."""
        edges = np.append(0, self.stops)
        cuts = np.unique(edges[np.searchsorted(edges, self.even_cuts(lanes, self.stretch(lanes)))])
        spare = (1 << (len(cuts) - 2).bit_length()) + 1 - len(cuts)
        return np.pad(cuts, (0, spare), mode="edge")

    def chunk(self, firsts: np.ndarray, stops: np.ndarray, steps: int, room: int, window: int) -> Rows:
        """(room, lanes, columns) arrays that hold `steps` rows from each lane's first.

        `framed` starts window - 1 rows earlier. No row at or after a lane's stop is fitted.
        """

        def cut(table: np.ndarray, lead: int) -> np.ndarray:
            chunk = aligned_zeros((lead + room, len(firsts), table.shape[1]), np.float32)
            table.take(places[window - 1 - lead :], axis=0, mode="clip", out=chunk[: lead + steps])
            return chunk

        places = np.arange(1 - window, steps)[:, None] + firsts
        chunk = Rows(cut(self.rows.framed, window - 1), *(cut(table, 0) for table in self.rows[1:]))
        chunk.fitted[:steps][places[window - 1 :] >= stops] = 0
        return chunk


def batches(indices: Sequence[int], lengths: np.ndarray, most: int, multiple: int) -> Iterator[list[int]]:
    """Similar runs of sequences, if possible a multiple of them. Only a run's last takes it past `most`."""
    own = lengths[list(indices)]
    count = -(-own.sum() // (most * multiple)) * multiple
    numbers = (own.cumsum() - own) * count // max(own.sum(), 1)
    for run in np.split(np.asarray(indices, int), np.flatnonzero(np.diff(numbers)) + 1):
        if len(run):
            yield run.tolist()
