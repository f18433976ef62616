"""Raw PCM in, JSON lines out."""

import json
from typing import Any

import numpy as np

import jtt
from jtt.corpus.framing import MICROSECONDS
from jtt.errors import JttError

FORMATS: dict[str, np.dtype] = {"s16le": np.dtype("<i2"), "f32le": np.dtype("<f4")}
CONTAINERS = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"NIST", b"FORM")
READ_BYTES = 2**18


def follow(stream: "jtt.Stream", source: Any, sample_format: str) -> None:
    """Print each forecast as soon as the audio before it has been read from a buffered binary file."""
    dtype, step_us = FORMATS[sample_format], stream.model.framing.step_us

    def show(forecasts: np.ndarray) -> None:
        for frame, (a, b) in enumerate(forecasts.T.tolist(), stream.frames + 1 - forecasts.shape[1]):
            line = {"time": frame * step_us / MICROSECONDS, "p_a": round(a, 7), "p_b": round(b, 7)}
            print(json.dumps(line), flush=True)

    show(stream.probabilities[:, None])
    if (pending := source.read(4)).startswith(CONTAINERS):
        raise JttError(
            "Standard input starts with a file header. --stdin takes raw PCM; files go in --corpus."
        )
    while True:
        whole = len(pending) - len(pending) % (2 * dtype.itemsize)
        show(stream.push(np.frombuffer(pending[:whole], dtype).reshape(-1, 2)))
        if not (more := source.read1(READ_BYTES)):
            break
        pending = pending[whole:] + more
    if whole < len(pending):
        raise JttError(f"Standard input ended inside a sample. Is it two channels of {sample_format}?")
