"""Audio files: their headers, and their samples in blocks."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from jtt.corpus.framing import MICROSECONDS
from jtt.errors import JttError

# These decode to int16 without loss, which is several times faster than to float32.
SIXTEEN_BIT = {"PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW"}


class Audio(NamedTuple):
    path: Path
    rate: int
    channels: int
    samples: int
    dtype: str

    @property
    def duration_us(self) -> int:
        return self.samples * MICROSECONDS // self.rate

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """(at most `size`, channels) samples at a time: int16, or float32 in [-1, 1]."""
        with soundfile.SoundFile(self.path) as file:
            while len(block := file.read(size, self.dtype, always_2d=True)):
                yield block


def open_audio(path: Path) -> Audio:
    """Read and check a file's header."""
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise JttError(f"{path}: cannot be read as audio. {error.error_string}") from None
    dtype = "int16" if info.subtype in SIXTEEN_BIT else "float32"
    return Audio(path, info.samplerate, info.channels, info.frames, dtype)
