"""What a model predicts: speech in the next frame, a time ahead or a future window, or the next turn."""

import math
import re
from typing import NamedTuple

import numpy as np

from jtt.corpus.framing import Framing
from jtt.errors import JttError

NEXT, TURN = "next", "turn"
TURN_SECONDS = 1.0
MOST_SECONDS = 60
_SECONDS = r"(\d+\.?\d*|\.\d+)"


class Target(NamedTuple):
    """Speech in more than half of frames t + `first` up to t + `stop`, predicted at the start of frame t.

    Attributes:
        turn: Instead, that from the next speech on the party has `stop` frames alone, its pauses bridged.
    """

    first: int = 0
    stop: int = 1
    turn: bool = False

    @staticmethod
    def parse(text: str, framing: Framing) -> "Target":
        """Read `next`, `turn`, a time ahead such as `0.5`, or a window such as `0.2-0.6`, in seconds."""
        if text == NEXT:
            return Target()
        if text == TURN:
            return Target(0, max(1, framing.to_frames(TURN_SECONDS)), turn=True)
        if match := re.fullmatch(f"{_SECONDS}(?:-{_SECONDS})?", text):
            seconds = [float(time) for time in match.groups() if time]
            whole = all(
                math.isclose(framing.to_frames(time) * framing.step_seconds, time) for time in seconds
            )
            if max(seconds) <= MOST_SECONDS and whole:
                first, *stop = (framing.to_frames(time) for time in seconds)
                if (target := Target(first, stop[0] if stop else first + 1)).stop > first:
                    return target
        raise JttError(
            f"Target {text!r} is not `next`, `turn`, a time ahead such as 0.5, or a window such as 0.2-0.6, "
            f"in seconds up to {MOST_SECONDS} that are whole {framing.frame_ms:g} ms frames."
        )

    def exemplars(self, frames: int) -> int:
        """How many of a party's frames have a target that ends inside the conversation."""
        return max(0, frames - self.stop + 1)

    def labels(self, activity: np.ndarray) -> np.ndarray:
        """The (2, exemplars) labels of (2, frames) activity."""
        count, length = self.exemplars(activity.shape[1]), self.stop - self.first
        if self.turn:
            return _takes_turn(activity, length)[:, :count]
        if length == 1:
            return activity[:, self.first : self.first + count]
        before = np.pad(activity.cumsum(1, dtype=np.int32), ((0, 0), (1, 0)))
        return 2 * (before[:, self.stop :] - before[:, self.first : self.first + count]) > length


def _takes_turn(activity: np.ndarray, length: int) -> np.ndarray:
    frames = activity.shape[1]
    padded = np.pad(activity, ((0, 0), (0, length)))
    # For each frame, the first with any speech from there on. Past the end there is none.
    places = np.where(padded.any(axis=0), np.arange(frames + length), frames)
    coming = np.minimum.accumulate(places[::-1])[::-1]
    start = coming[:frames]
    last = coming[start + length - 1]
    spoken = np.pad(padded.cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0)))
    return padded[:, last] & (spoken[:, last + 1] == spoken[:, start])[::-1]
