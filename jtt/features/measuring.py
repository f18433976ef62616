"""What audio gives: energies, speech where there is no annotation, and the order of the parties."""

from collections.abc import Sequence

import numpy as np

from jtt.corpus.audio import Audio
from jtt.corpus.conversation import activity_of
from jtt.corpus.framing import Framing
from jtt.corpus.recording import IDENTICAL, UNCLEAR, Recording
from jtt.errors import JttError
from jtt.features import detector
from jtt.features.energy import SILENT_ENERGY, EnergyMeter

BLOCK_SAMPLES = 2**20
CLEAR_CORRELATION = 0.3
CLEAR_CONTRAST = 0.3


def measure(recording: Recording, framing: Framing, channels: str) -> tuple[Recording, np.ndarray]:
    """The recording with segments in the order of its channels, and its (2, frames) energies."""
    if recording.segments is None:
        return _detected(recording, framing)
    (energy,) = _energies(recording, [framing])
    if channels == "keep":
        return recording, energy
    if _identical(energy):
        return recording._replace(repairs=(*recording.repairs, IDENTICAL)), energy
    fit = _fit(energy, activity_of(recording.segments, energy.shape[1], framing))
    if fit == 0:
        return recording._replace(repairs=(*recording.repairs, UNCLEAR)), energy
    if fit < 0 and recording.ordered and channels == "check":
        raise JttError(
            f"{recording.audio[0].path}: the channels fit the annotation only the other way round, with "
            f"{recording.labels[1]!r} on channel 1. --channels=match swaps the parties wherever that is so, "
            "and --channels=keep leaves them."
        )
    return recording.swapped() if fit < 0 else recording, energy


def _detected(recording: Recording, framing: Framing) -> tuple[Recording, np.ndarray]:
    energy, levels = _energies(recording, [framing, detector.detector_framing(framing)])
    if _identical(energy):
        raise JttError(f"{recording.audio[0].path}: {IDENTICAL}. Detecting speech takes a channel per party.")
    _, (first, second) = detector.decide(detector.init(framing), levels, framing)
    return recording._replace(segments=(framing.segments(first), framing.segments(second))), energy


def _energies(recording: Recording, framings: Sequence[Framing]) -> np.ndarray:
    """(framings, 2, frames) energies from one pass over each file. The framings share their step."""
    frames = framings[0].frames_in(recording.duration_us)
    return np.concatenate([_file_energies(file, framings, frames) for file in recording.audio], axis=1)


@np.errstate(over="ignore", invalid="ignore")
def _file_energies(file: Audio, framings: Sequence[Framing], frames: int) -> np.ndarray:
    energy = np.full((len(framings), file.channels, frames), SILENT_ENERGY, np.float32)
    meters = [EnergyMeter(file.rate, framing) for framing in framings]
    states, done = [meter.init(file.channels) for meter in meters], 0

    def take(block: np.ndarray) -> None:
        nonlocal done
        for index, meter in enumerate(meters):
            states[index], piece = meter.step(states[index], block)
            energy[index, :, done : done + piece.shape[1]] = piece[:, : frames - done]
        done = min(frames, done + piece.shape[1])

    for block in file.blocks(BLOCK_SAMPLES):
        take(block)
    if done < frames:
        # The shorter of two parties' files is silent from its end, which its last windows straddle.
        take(np.zeros((max(m.window_samples + m.end_of(0) for m in meters), file.channels), file.dtype))
    if not np.isfinite(energy).all():
        raise JttError(f"{file.path}: some samples are not finite numbers.")
    return energy


def _identical(energy: np.ndarray) -> bool:
    return np.array_equal(energy[0], energy[1]) and energy.max() > SILENT_ENERGY + 1


def _fit(energy: np.ndarray, activity: np.ndarray) -> int:
    """1 if channel 1 is the louder when party a alone speaks, -1 if when party b does, and 0 if unclear."""
    louder, speaking = energy[0] - energy[1], activity[0].astype(np.float32) - activity[1]
    louder, speaking = louder - louder.mean(), speaking - speaking.mean()
    covariance = (louder * speaking).mean()
    needed = max(CLEAR_CORRELATION * louder.std() * speaking.std(), CLEAR_CONTRAST * speaking.var())
    return int(np.sign(covariance)) if abs(covariance) > needed else 0
