"""Every conversion between time and frames. Times are integer microseconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jtt.errors import JttError, check_choice

MICROSECONDS = 1_000_000
ALIGNMENTS = ("causal", "centred")


@dataclass(frozen=True)
class Framing:
    """How time is cut into frames.

    Attributes:
        frame_ms: Frame t covers [t, t + 1) times this step.
        window_ms: Length of the energy window. Window t ends where frame t ends.
        alignment: `causal` labels a frame by its midpoint. `centred` labels it by the centre of its energy
            window, so the window before reaches into the frame being predicted.
    """

    frame_ms: float = 100
    window_ms: float = 200
    alignment: str = "causal"

    def __post_init__(self) -> None:
        check_choice("alignment", self.alignment, ALIGNMENTS)
        for name in ("frame_ms", "window_ms"):
            if not 1 <= getattr(self, name) <= 10_000:
                raise JttError(f"{name} must be between 1 and 10,000, not {getattr(self, name)}.")

    @cached_property
    def step_us(self) -> int:
        return round(self.frame_ms * 1000)

    @property
    def window_us(self) -> int:
        return round(self.window_ms * 1000)

    @cached_property
    def step_seconds(self) -> float:
        return self.step_us / MICROSECONDS

    def frames_in(self, duration_us: int) -> int:
        """The number of whole frames in a duration."""
        return duration_us // self.step_us

    def to_frames(self, seconds: float) -> int:
        """The number of frames nearest to a duration."""
        return round(seconds / self.step_seconds)

    def activity(self, segments: np.ndarray, frames: int) -> np.ndarray:
        """(frames,) flags of the frames whose label time is in any of the sorted segments [start, end)."""
        label_us = self.step_us - (self.window_us if self.alignment == "centred" else self.step_us) // 2
        edges = (segments.ravel() + (self.step_us - 1 - label_us)) // self.step_us
        edges = np.minimum(np.maximum.accumulate(np.concatenate([[0], edges, [frames]])), frames)
        speech = np.zeros(len(edges) - 1, bool)
        speech[1::2] = True
        return speech.repeat(edges[1:] - edges[:-1])

    def segments(self, activity: np.ndarray) -> np.ndarray:
        """The (n, 2) segments that the runs of (frames,) flags cover."""
        edges = np.flatnonzero(np.diff(activity.astype(bool), prepend=False, append=False))
        return edges.reshape(-1, 2) * self.step_us
