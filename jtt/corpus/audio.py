"""Audio files: their headers, and their samples in blocks."""

import os
import shlex
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from jtt.corpus.framing import MICROSECONDS
from jtt.corpus.limits import MAX_HOURS, MAX_SECONDS, SAMPLE_RATES
from jtt.errors import JttError

SUFFIXES = (".wav", ".flac", ".sph", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".w64", ".m4a")
# These decode to int16 without loss, which is several times faster than to float32.
SIXTEEN_BIT = {"PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW"}
# The header of a lossy file only estimates its length.
MISSING_SECONDS = 0.2
# Recorders that cannot seek back write a size at least this large, for "until the end".
OPEN_ENDED_BYTES = 0x7FFF0000
TRAILER_BYTES = 128
CUT_SHORT = "is cut short"


class Audio(NamedTuple):
    path: Path
    rate: int
    channels: int
    samples: int
    dtype: str
    repairs: tuple[str, ...]

    @property
    def duration_us(self) -> int:
        return self.samples * MICROSECONDS // self.rate

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """(at most `size`, channels) samples at a time, int16 or float32. Each overwrites the one before."""
        buffer, count = np.empty((min(size, self.samples), self.channels), self.dtype), 0
        try:
            with soundfile.SoundFile(self.path) as file:
                while len(block := file.read(out=buffer)):
                    count += len(block)
                    yield block
        except soundfile.LibsndfileError as error:
            cause = error.error_string
            raise JttError(f"{self.path}: damaged after {count / self.rate:g} s. {cause}") from None
        if (found := count / self.rate) < (promised := self.samples / self.rate) - MISSING_SECONDS:
            raise JttError(f"{self.path}: ends after {found:g} of {promised:g} s.")


def open_audio(path: Path) -> Audio:
    """Read and check a file's header."""
    if path.exists() and not path.is_file():
        raise JttError(f"{path}: this is not a file.")
    with path.open("rb") as file:
        head = file.read(1024)
        if head.startswith(b"NIST_1A") and b"shorten" in head:
            command = f"sph2pipe -p -f wav {_quoted(path)} {_quoted(path.with_suffix('.wav'))}"
            raise JttError(f"{path}: SPHERE compressed with shorten. Convert it with: {command}")
        repairs = _check_data_size(path, file) if head[:4] + head[8:12] == b"RIFFWAVE" else ()
    try:
        with soundfile.SoundFile(path) as sound:
            dtype = "int16" if sound.subtype in SIXTEEN_BIT else "float32"
            audio = Audio(path, sound.samplerate, sound.channels, sound.frames, dtype, repairs)
    except (soundfile.LibsndfileError, TypeError) as error:
        cause = getattr(error, "error_string", error)
        raise JttError(f"{path}: cannot be read as audio. {cause} WAV and FLAC always work.") from None
    if audio.rate not in SAMPLE_RATES:
        raise JttError(f"{path}: {audio.rate} Hz is outside {SAMPLE_RATES[0]:,} to {SAMPLE_RATES[-1]:,} Hz.")
    if audio.samples > MAX_SECONDS * audio.rate:
        raise JttError(f"{path}: its header gives no length, or one past the limit of {MAX_HOURS} hours.")
    return audio


def _check_data_size(path: Path, file: BinaryIO) -> tuple[str, ...]:
    """Refuse a WAV file whose header hides some of its samples, as after a recorder has crashed."""
    end = file.seek(0, os.SEEK_END)
    position, (name, size) = 12, _chunk(file, 12)
    while name and name != b"data":
        position += 8 + size + size % 2
        name, size = _chunk(file, position)
    beyond = end - (position + 8 + size)
    if not name or (beyond < 0 and size >= OPEN_ENDED_BYTES):
        return ()
    if beyond < 0:
        return (f"{path.name} {CUT_SHORT}: it lacks {-beyond:,} of the {size:,} bytes in its header",)
    following = [_chunk(file, end - beyond + padding) for padding in (0, size % 2)]
    metadata = any(tag[:3] == b"ID3" or (tag and 0 < length < beyond) for tag, length in following)
    if beyond > TRAILER_BYTES and not metadata:
        command = f"sox --ignore-length {_quoted(path)} {_quoted(path.with_stem(path.stem + '-whole'))}"
        raise JttError(
            f"{path}: its header counts {size:,} bytes of samples, but {size + beyond:,} follow. "
            f"Repair it with: {command}"
        )
    return ()


def _chunk(file: BinaryIO, position: int) -> tuple[bytes, int]:
    """The name and size of the RIFF chunk at a position. The name is empty if no chunk starts there."""
    file.seek(position)
    name, size = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
    return name if name[:3].replace(b"_", b"").isalnum() else b"", size


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))
