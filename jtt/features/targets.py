"""What a model predicts: speech in the next frame, at a time ahead, or for most of a future window."""

import math
import re
from typing import NamedTuple

import numpy as np

from jtt.corpus.framing import Framing
from jtt.errors import JttError

NEXT = "next"
MOST_SECONDS = 60
_SECONDS = r"(\d+\.?\d*|\.\d+)"


class Target(NamedTuple):
    """Speech in more than half of frames t + `first` up to t + `stop`, predicted at the start of frame t."""

    first: int = 0
    stop: int = 1

    @staticmethod
    def parse(text: str, framing: Framing) -> "Target":
        """Read `next`, a time ahead such as `0.5`, or a window such as `0.2-0.6`, in seconds."""
        if text == NEXT:
            return Target()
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
            f"Target {text!r} is not `next`, a time ahead such as 0.5, or a window such as 0.2-0.6, in "
            f"seconds up to {MOST_SECONDS} that are whole {framing.frame_ms:g} ms frames."
        )

    def exemplars(self, frames: int) -> int:
        """How many of a party's frames have a target that ends inside the conversation."""
        return max(0, frames - self.stop + 1)

    def labels(self, activity: np.ndarray) -> np.ndarray:
        """The (2, exemplars) labels of (2, frames) activity."""
        count, length = self.exemplars(activity.shape[1]), self.stop - self.first
        if length == 1:
            return activity[:, self.first : self.first + count]
        before = np.pad(activity.cumsum(1, dtype=np.int32), ((0, 0), (1, 0)))
        return 2 * (before[:, self.stop :] - before[:, self.first : self.first + count]) > length
