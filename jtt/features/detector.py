"""A causal speech detector for two channels, one per party, that does not take crosstalk for speech.

A party starts to speak when its channel stands clear of its noise floor, comes near its recent peak, and
is not far below the other channel. It goes on while looser forms of those conditions hold. The comparison
is corrected for unequal gains once each channel has been the louder one. All levels are in decibels.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jtt.corpus.framing import Framing
from jtt.features.energy import EnergyMeter, EnergyState

SHORTEST_WINDOW_MS = 50
FLOOR_SECONDS = 10
PEAK_DECAY_PER_SECOND = 0.1
QUIETEST_SPEECH = -62
BELOW_OWN_PEAK, BELOW_OTHER_PEAK = 24, 45
# Each has a value for starting to speak, and a looser one for going on.
ABOVE_FLOOR, SLACK, LEAD = np.array([(6, 2), (0, 8), (-6, -12)], float)[..., None, None]
LARGEST_LEAD, TELLING_SWING = 60, 15


class DetectorState(NamedTuple):
    """What the detector remembers. Its size is constant.

    Attributes:
        recent: (2, frames) levels, whose minimum is the noise floor.
        peak, best_lead: (2, 1) decaying maxima of each channel's level, and of its lead over the other.
        speaking: (2, 1) flags of the last frame.
    """

    recent: np.ndarray
    peak: np.ndarray
    best_lead: np.ndarray
    speaking: np.ndarray


@dataclass(frozen=True)
class Detector:
    """Speech activity of audio that arrives in chunks of any size.

    It measures each frame over a window of its own, as long as the frame. The longer window of the `energy`
    feature would label a frame from the audio of the one before.

    >>> detector = Detector(rate=8000)
    >>> state, activity = detector.step(detector.init(), np.zeros((2000, 2), np.float32))
    >>> activity.shape
    (2, 2)
    """

    rate: int
    framing: Framing = field(default_factory=Framing)

    @cached_property
    def meter(self) -> EnergyMeter:
        return EnergyMeter(self.rate, detector_framing(self.framing))

    def init(self) -> tuple[EnergyState, DetectorState]:
        return self.meter.init(), init(self.framing)

    def step(
        self, state: tuple[EnergyState, DetectorState], chunk: np.ndarray
    ) -> tuple[tuple[EnergyState, DetectorState], np.ndarray]:
        """(2, frames) flags of the frames that a (samples, 2) chunk completes."""
        metered, energy = self.meter.step(state[0], chunk)
        decided, activity = decide(state[1], energy, self.framing)
        return (metered, decided), activity


def detector_framing(framing: Framing) -> Framing:
    """The framing of the energies that `decide` takes."""
    return Framing(framing.frame_ms, max(framing.frame_ms, SHORTEST_WINDOW_MS))


def init(framing: Framing) -> DetectorState:
    never = np.full((2, 1), -np.inf)
    recent = np.full((2, max(3, framing.to_frames(FLOOR_SECONDS))), np.inf)
    return DetectorState(recent, never, np.full((2, 1), -float(LARGEST_LEAD)), np.zeros((2, 1), bool))


def decide(state: DetectorState, energy: np.ndarray, framing: Framing) -> tuple[DetectorState, np.ndarray]:
    """(2, frames) flags for the next (2, frames) energies."""
    if not (frames := energy.shape[1]):
        return state, np.zeros((2, 0), bool)
    level = 10 * energy.astype(float)
    decay = PEAK_DECAY_PER_SECOND * framing.step_seconds * (np.arange(1, frames + 1) if frames > 1 else 1)
    recent, memory = np.concatenate([state.recent, level], axis=1), state.recent.shape[1]
    floor = _sliding_minimum(recent[:, 1:], memory)
    peak = _decaying_maximum(state.peak, level, decay)
    near_peak = np.maximum(np.maximum(peak - BELOW_OWN_PEAK, peak[::-1] - BELOW_OTHER_PEAK), QUIETEST_SPEECH)
    loud = level > np.maximum(floor + ABOVE_FLOOR, near_peak - SLACK)

    # A difference in gain adds to one channel's best lead and takes as much from the other's.
    lead = level - level[::-1]
    leads = np.where(loud[0], np.minimum(lead, LARGEST_LEAD), -LARGEST_LEAD)
    best = _decaying_maximum(state.best_lead, leads, decay)
    lead -= np.where(best + best[::-1] > TELLING_SWING, 0.5 * (best - best[::-1]), 0.0)

    passes = loud & (lead > LEAD)
    speaking = _latch(state.speaking, passes[0], passes[1])
    return DetectorState(recent[:, frames:], peak[:, -1:], best[:, -1:], speaking[:, -1:]), speaking


def _sliding_minimum(values: np.ndarray, width: int) -> np.ndarray:
    """The minimum of every run of `width` frames, from runs that double in length."""
    if values.shape[1] == width:
        return np.minimum.reduce(values, axis=1, keepdims=True)
    covered = 1
    while shift := min(covered, width - covered):
        values, covered = np.minimum(values[:, shift:], values[:, :-shift]), covered + shift
    return values


def _decaying_maximum(before: np.ndarray, values: np.ndarray, decay: Any) -> np.ndarray:
    highest = values + decay
    if values.shape[1] > 1:
        highest = np.maximum.accumulate(highest, axis=1)
    return np.maximum(before, highest) - decay


def _latch(before: np.ndarray, start: np.ndarray, go_on: np.ndarray) -> np.ndarray:
    """True from each frame of `start` until `go_on` fails."""
    if start.shape[1] == 1:
        return start | (before & go_on)
    time = np.arange(1, start.shape[1] + 1)
    last_start = np.maximum.accumulate(np.where(start, time, before - 1), axis=1)
    return last_start >= np.maximum.accumulate(np.where(go_on, 0, time), axis=1)
