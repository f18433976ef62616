"""A whole corpus's features in one table, from which contexts are cut as they are needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np

from jtt.corpus.conversation import Conversation
from jtt.features.extraction import SUMMARIES, Extractor, Frame, State, Values
from jtt.features.lanes import fill_lanes, scan_lanes
from jtt.features.loudness import LOUDNESS, Prior
from jtt.features.targets import Target
from jtt.runtime import aligned_zeros, kernel, rounded_up

# Summaries are many and smooth. Rounding them halves a sweep's memory and moves a score by about 1e-7 bits.
SUMMARY_TYPE = np.float16


class Layout(NamedTuple):
    """Each side of each conversation takes `context` rows of silence, then a row per frame."""

    frames: np.ndarray
    context: int

    @staticmethod
    def of(conversations: Sequence[Conversation], context: int) -> "Layout":
        return Layout(np.array([conversation.frames for conversation in conversations]), context)

    @property
    def bounds(self) -> np.ndarray:
        """Conversation i lies in rows [bounds[i], bounds[i + 1])."""
        return np.concatenate([[0], np.cumsum(2 * (self.context + self.frames))])

    def sides(self, table: np.ndarray) -> list[np.ndarray]:
        """A (2, context + frames, columns) view of `table` for each conversation."""
        pieces = pairwise(self.bounds)
        return [table[start:stop].reshape(2, (stop - start) // 2, table.shape[1]) for start, stop in pieces]

    def exemplar_bounds(self, target: Target) -> np.ndarray:
        """Conversation i has exemplars [bounds[i], bounds[i + 1]), ordered by party and then frame."""
        return np.cumsum([0, *(2 * target.exemplars(frames) for frames in self.frames)])

    def rows(self, target: Target, parties: int) -> np.ndarray:
        """(exemplars, parties): the row of the frame before the predicted one, the target party's first."""
        bounds = self.exemplar_bounds(target)
        rows = aligned_zeros((rounded_up(int(bounds[-1])), parties), np.int32)
        for first_row, frames, start, stop in zip(self.bounds, self.frames, bounds, bounds[1:], strict=False):
            side = first_row + self.context - 1 + np.array([0, self.context + frames], np.int32)
            own = side[:, None] + np.arange((stop - start) // 2, dtype=np.int32)
            for party, found in zip(range(parties), (own, own[::-1]), strict=False):
                rows[start:stop, party] = found.ravel()
        return rows


def feature_table(
    conversations: Sequence[Conversation], extractor: Extractor, prior: Prior, layout: Layout
) -> Values:
    """The `Values` of every frame, as (rows, columns) arrays in `layout`."""
    rows = rounded_up(int(layout.bounds[-1]))
    table = (
        aligned_zeros((rows, len(extractor.framed)), np.float32),
        aligned_zeros((rows, extractor.summary_size), SUMMARY_TYPE),
    )
    sides = list(zip(*map(layout.sides, table), strict=True))
    # Activity and the user's features are only copied, so that sets which differ in those share a kernel.
    columns = [index for index, name in enumerate(extractor.framed) if name in LOUDNESS]
    for (framed, _), conversation in zip(sides, conversations, strict=True):
        given = extractor.frames(conversation)
        for index, name in enumerate(extractor.framed):
            if index not in columns:
                framed[:, layout.context :, index] = given[name].T
    if computed := [name for name in extractor.names if name in (*LOUDNESS, *SUMMARIES)]:
        rest = replace(extractor, features="+".join(computed))
        _compute(conversations, rest, prior, sides, columns, layout.context)
    return Values(*table)  # type: ignore[arg-type]


def _compute(
    conversations: Sequence[Conversation],
    extractor: Extractor,
    prior: Prior,
    sides: Sequence[tuple[np.ndarray, ...]],
    columns: list[int],
    context: int,
) -> None:
    """Fill each conversation's summaries, and these columns of its framed features."""
    starts = [extractor.start(prior, conversation) for conversation in conversations]
    distinct = starts if extractor.sees_whole_conversation else starts[:1]
    silences = jax.device_get([_silence(extractor.generic, start) for start in distinct])

    def take(index: int, at: int, piece: Values) -> None:
        places: list[Any] = [columns, slice(None)]
        for view, place, values, silence in zip(
            sides[index], places, piece, silences[index % len(silences)], strict=True
        ):
            if not at:
                view[:, :context, place] = silence[:, None]
            view[:, context + at : context + at + len(values), place] = values.swapaxes(0, 1)

    frames = [extractor.frames(conversation) for conversation in conversations]
    fill_lanes(partial(_advance, extractor.generic), starts, frames, take)


@kernel("extractor")
def _silence(extractor: Extractor, state: State) -> Values:
    return extractor.silence(state)


@kernel("extractor")
def _advance(extractor: Extractor, states: State, chunk: Any) -> tuple[State, Values]:
    def step(state: State, frame: Frame) -> tuple[State, Values]:
        state, values = extractor.step(state, frame)
        return state, values._replace(summary=values.summary.astype(SUMMARY_TYPE))

    return scan_lanes(step, states, chunk)
