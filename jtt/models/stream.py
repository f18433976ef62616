"""Live prediction, for one call or for many at once."""

from collections.abc import Mapping
from pathlib import Path

import jax
import numpy as np
from numpy.typing import ArrayLike

from jtt.corpus.conversation import as_numbers
from jtt.corpus.framing import MICROSECONDS
from jtt.errors import JttError
from jtt.features.extraction import ACTIVITY
from jtt.features.listening import Heard, Listener, checked_frames
from jtt.models.live import Stepper
from jtt.models.model import Model, as_model
from jtt.models.turns import held_back, lookahead, shift_probability

MOST_CALLS = 1_000_000
Features = Mapping[str, ArrayLike]


class Stream:
    """Both parties' probabilities as a call goes on, from a state of constant size.

    >>> stream = Stream("switchboard")
    >>> a, b = stream.push(activity=[[1, 1, 1], [0, 0, 0]])[:, -1]
    >>> bool(a > 0.8 and b < 0.2), stream.frames
    (True, 3)

    Args:
        model: A model, its file, or `switchboard`.
        sample_rate: That of the audio. Without it the stream takes activity flags.
        detect: With audio, jtt's detector finds the speech. If False, you give the flags as well.

    Attributes:
        frames: How many frames it has taken.
    """

    def __init__(
        self, model: Model | str | Path, sample_rate: int | None = None, *, detect: bool = True
    ) -> None:
        self.model = as_model(model)
        # One call is too little work to repay the trip to a GPU.
        self._stepper = Stepper(self.model, 1, jax.local_devices(backend="cpu")[0])
        self._listener = Listener(self._stepper.sources, self.model.framing, sample_rate, detect)
        self.frames: int
        self._heard: Heard
        self.reset()

    @property
    def probabilities(self) -> np.ndarray:
        """(2,): the forecast at the start of the frame that is now under way."""
        return self._stepper.probabilities[:, 0].copy()

    @property
    def time(self) -> float:
        """The start of that frame, in seconds."""
        return self.frames * self.model.framing.step_us / MICROSECONDS

    def push(
        self,
        audio: ArrayLike | None = None,
        *,
        activity: ArrayLike | None = None,
        features: Features | None = None,
    ) -> np.ndarray:
        """Take a chunk of any size. If it is refused, the stream is as it was.

        Args:
            audio: (samples, 2) int16, or floats from -1 to 1.
            activity: One frame's (2,) flags, or (2, frames).
            features: Your own features by name, shaped as `activity`.

        Returns:
            (2, frames): after each frame that the chunk completes, the forecast for the next.
        """
        self._heard, frames = self._listener.step(self._heard, audio, _given(activity, features))
        self.frames += frames.shape[2]
        if frames.shape[2] == 1:
            return self._stepper.step(frames).copy()
        found = np.empty(frames.shape[1:], np.float32)
        for index in range(frames.shape[2]):
            found[:, index : index + 1] = self._stepper.step(frames[:, :, index : index + 1])
        return found

    def shift_probability(self, speaker: int, waited_seconds: float = 0) -> float:
        """In a silence after party `speaker` (0 or 1), the chance that the other party speaks first.

        Args:
            waited_seconds: If you are that other party, how long the silence has lasted. Your own silence
                then does not count as a sign that the speaker will go on.
        """
        return float(_shift(self.model, self._stepper, speaker, waited_seconds)[0])

    def reset(self) -> None:
        """Start a new call."""
        self._stepper.reset(np.ones(1, bool))
        self._heard = self._listener.init()
        self.frames = 0


class Streams:
    """Many calls that advance together, a frame at a time. The arguments are those of `Stream`.

    >>> streams = Streams("switchboard", calls=1000)
    >>> streams.step(activity=np.zeros((1000, 2), bool)).shape
    (1000, 2)
    """

    def __init__(
        self, model: Model | str | Path, calls: int, sample_rate: int | None = None, *, detect: bool = True
    ) -> None:
        if calls not in range(1, MOST_CALLS + 1):
            raise JttError(f"calls must be a whole number from 1 to {MOST_CALLS:,}, not {calls!r}.")
        self.model, self.calls = as_model(model), int(calls)
        self._stepper = Stepper(self.model, self.calls)
        self._listener = Listener(self._stepper.sources, self.model.framing, sample_rate, detect)
        self._samples, rest = divmod((sample_rate or 0) * self.model.framing.step_us, MICROSECONDS)
        if rest:
            raise JttError(
                f"A frame is no whole number of samples at {sample_rate} Hz. Use a Stream per call."
            )
        self._heard = [self._listener.init()] * self.calls
        self.reset([])  # Compiles it now, and not at the first new call.

    @property
    def probabilities(self) -> np.ndarray:
        """(calls, 2): the forecasts at the start of the frame that is now under way."""
        return self._stepper.probabilities.T.copy()

    def step(
        self,
        audio: ArrayLike | None = None,
        *,
        activity: ArrayLike | None = None,
        features: Features | None = None,
    ) -> np.ndarray:
        """Take one frame of every call, and return the (calls, 2) forecasts for the next.

        Args:
            audio: (calls, a frame's samples, 2).
            activity, features: (calls, 2).
        """
        given = {
            name: self._checked(name, values, 2).T for name, values in _given(activity, features).items()
        }
        self._listener.check_complete(audio is not None, given)
        if audio is None:
            frame = np.array([checked_frames(name, given[name]) for name in self._stepper.sources])
        else:
            stepped = [
                self._listener.step(
                    self._heard[call], samples, {name: given[name][:, call] for name in given}
                )
                for call, samples in enumerate(self._checked("audio", audio, self._samples, 2))
            ]
            self._heard = [heard for heard, _ in stepped]
            frame = np.concatenate([frame for _, frame in stepped], axis=2)
        self._stepper.step(frame)
        return self.probabilities

    def shift_probability(self, speakers: ArrayLike, waited_seconds: ArrayLike = 0) -> np.ndarray:
        """`Stream.shift_probability` of every call. Each argument is one value for all, or one for each."""
        return _shift(self.model, self._stepper, speakers, waited_seconds)

    def reset(self, calls: ArrayLike) -> None:
        """Start new calls in these places, given as indices or as (calls,) flags."""
        chosen = np.zeros(self.calls, bool)
        try:
            chosen[np.asarray(calls) if np.size(calls) else []] = True
        except IndexError as error:
            raise JttError(f"There are {self.calls:,} calls: {error}.") from None
        self._stepper.reset(chosen)
        for call in np.flatnonzero(chosen):
            self._heard[call] = self._listener.init()

    def _checked(self, name: str, values: ArrayLike, *shape: int) -> np.ndarray:
        array = np.asarray(values)
        if array.shape != (self.calls, *shape):
            what = "activity" if name == ACTIVITY else name
            raise JttError(f"{what} must have the shape {(self.calls, *shape)}, not {array.shape}.")
        return array


def _shift(model: Model, stepper: Stepper, speakers: ArrayLike, waited: ArrayLike) -> np.ndarray:
    shapes, seconds = ((), stepper.probabilities.shape[1:]), as_numbers("waited_seconds", waited)
    if seconds.shape not in shapes or not (seconds >= 0).all():
        raise JttError("A call's waited_seconds must be one number, from 0 up.")
    if np.shape(speakers) not in shapes or not np.isin(speakers, (0, 1)).all():
        raise JttError("A call's speaker must be 0 for party a, or 1 for party b.")
    return held_back(shift_probability(stepper.in_silence(lookahead(model)), speakers), seconds)


def _given(activity: ArrayLike | None, features: Features | None) -> dict[str, ArrayLike]:
    return {**(features or {})} | ({} if activity is None else {ACTIVITY: activity})
