"""Live input as frames: chunks of audio, activity flags and the user's features, checked and lined up."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jtt.corpus.conversation import as_numbers
from jtt.corpus.framing import Framing
from jtt.corpus.limits import SAMPLE_RATES
from jtt.errors import JttError
from jtt.features.detector import Detector
from jtt.features.energy import EnergyMeter
from jtt.features.extraction import ACTIVITY, ENERGY

MOST_LAG_SECONDS = 30
LOUDEST_SAMPLE = 8


class Heard(NamedTuple):
    """A listener's state: that of whatever measures audio, and the (2, frames) of sources that are ahead."""

    meters: dict[str, Any]
    waiting: tuple[np.ndarray, ...]


class Listener:
    """Turns chunks into whole frames of some sources. It changes no state, so a refused chunk leaves none.

    Args:
        sources: Activity, then any energy and the user's features.
        sample_rate: That of the audio, or None where there is none.
        detect: Activity comes from the audio, and not from the user.
    """

    def __init__(
        self, sources: Sequence[str], framing: Framing, sample_rate: int | None, detect: bool
    ) -> None:
        self.sources, self._most_lag = sources, framing.to_frames(MOST_LAG_SECONDS)
        self._meters: dict[str, Any] = {}
        self._takes_audio = sample_rate is not None
        if sample_rate is None and ENERGY in sources:
            raise JttError("This model needs audio. Give its sample_rate, and then the audio in every chunk.")
        if sample_rate is not None and detect:
            self._meters[ACTIVITY] = Detector(_whole(sample_rate), framing)
        if sample_rate is not None and ENERGY in sources:
            self._meters[ENERGY] = EnergyMeter(_whole(sample_rate), framing)

    def init(self) -> Heard:
        nothing = np.zeros((2, 0), np.float32)
        return Heard(
            {name: meter.init() for name, meter in self._meters.items()}, (nothing,) * len(self.sources)
        )

    def step(
        self, state: Heard, audio: ArrayLike | None, given: Mapping[str, ArrayLike]
    ) -> tuple[Heard, np.ndarray]:
        """The (sources, 2, frames) that are now complete."""
        self._check_names(audio is not None, given)
        arrived = {name: checked_frames(name, values).reshape(2, -1) for name, values in given.items()}
        meters = dict(state.meters)
        if audio is not None:
            samples = _checked_audio(audio)
            for name, meter in self._meters.items():
                meters[name], arrived[name] = meter.step(meters[name], samples)
        heard = Heard(meters, state.waiting)
        shapes = {values.shape for values in arrived.values()}
        if len(arrived) == len(self.sources) and len(shapes) == 1 and not any(w.size for w in state.waiting):
            return heard, np.array([arrived[name] for name in self.sources], np.float32)
        return self._lined_up(heard, arrived)

    def _lined_up(self, state: Heard, arrived: Mapping[str, np.ndarray]) -> tuple[Heard, np.ndarray]:
        """Give the frames that every source has reached, and keep the rest waiting."""
        queues = [
            np.concatenate([waiting, arrived[name]], axis=1) if name in arrived else waiting
            for name, waiting in zip(self.sources, state.waiting, strict=True)
        ]
        lengths = [queue.shape[1] for queue in queues]
        if max(lengths) - (ready := min(lengths)) > self._most_lag:
            missing = self._origin(self.sources[lengths.index(ready)])
            raise JttError(f"This model needs {missing}, which would be over {MOST_LAG_SECONDS} s behind.")
        frames = np.array([queue[:, :ready] for queue in queues], np.float32)
        return Heard(state.meters, tuple(queue[:, ready:].copy() for queue in queues)), frames

    def check_complete(self, audio: bool, given: Mapping[str, Any]) -> None:
        """Raise unless these make up every source."""
        self._check_names(audio, given)
        for name in self.sources:
            if not (audio if name in self._meters else name in given):
                raise JttError(f"This model needs {self._origin(name)} in every frame.")

    def _origin(self, source: str) -> str:
        return "audio" if source in self._meters else _called(source)

    def _check_names(self, audio: bool, given: Mapping[str, Any]) -> None:
        if audio and not self._takes_audio:
            raise JttError("Audio needs a sample_rate, which is never assumed. Flags go in `activity=`.")
        if not audio and not given:
            raise JttError("A chunk needs audio, activity or features.")
        for name in given:
            if name == ACTIVITY and name in self._meters:
                raise JttError(
                    "Activity is being detected from the audio. To give your own, set detect=False."
                )
            if name not in self.sources or name in self._meters:
                raise JttError(f"This model does not take {_called(name)}.")


def checked_frames(name: str, values: ArrayLike) -> np.ndarray:
    """One source's (2,) or (2, n) values as float32."""
    array = as_numbers(_called(name), values)
    if array.ndim not in (1, 2) or len(array) != 2:
        raise JttError(
            f"{_called(name)} needs a row for each of the two parties, not the shape {array.shape}."
        )
    if name == ACTIVITY and array.dtype != bool and not ((array == 0) | (array == 1)).all():
        raise JttError("activity must hold only 0 and 1. Put a threshold on probabilities first.")
    if array.dtype.kind == "f" and not (np.abs(array) <= np.finfo(np.float32).max).all():
        raise JttError(f"{_called(name)} holds NaN or infinity.")
    return array.astype(np.float32)


def _checked_audio(audio: ArrayLike) -> np.ndarray:
    samples = as_numbers("audio", audio)
    if samples.ndim != 2 or samples.shape[1] != 2:
        raise JttError(f"audio must be (samples, 2), with a channel for each party, not {samples.shape}.")
    if samples.dtype == np.int16:
        return samples
    if samples.dtype.kind != "f":
        raise JttError(f"audio must be int16, or floats from -1 to 1, not {samples.dtype}.")
    if not (peak := np.abs(samples).max(initial=0)) <= LOUDEST_SAMPLE:
        raise JttError(f"audio holds the sample {peak}. Floats must be finite, and run from -1 to 1.")
    return samples.astype(np.float32, copy=False)


def _whole(sample_rate: int) -> int:
    if sample_rate not in SAMPLE_RATES:
        raise JttError(
            f"sample_rate must be a whole number of Hz from {SAMPLE_RATES[0]:,}, not {sample_rate!r}."
        )
    return int(sample_rate)


def _called(source: str) -> str:
    return "activity" if source == ACTIVITY else f"feature {source!r}"
