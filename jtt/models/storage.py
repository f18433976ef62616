"""Versioned `.npz` files without pickle: a JSON header, and arrays by name."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jtt.errors import JttError
from jtt.files import atomic

DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError


def save_arrays(
    path: str | Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    text = json.dumps({"format": f"jtt {kind}", "version": version, **header})
    with atomic(Path(path)) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def open_arrays(
    path: str | Path, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], Mapping[str, np.ndarray]]]:
    """A file's header and arrays. Whatever goes wrong with them inside the block is blamed on the file."""
    if not Path(path).is_file():
        raise JttError(f"{path}: there is no such file.")
    with Path(path).open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file)
            header = json.loads(arrays["header"].tobytes()) if "header" in arrays else {}
            if header.get("format") != f"jtt {kind}":
                found = f" It is a {header['format']} file." if "format" in header else ""
                found += f" {header['about']}" if "about" in header else ""
                raise JttError(f"{path} is not a jtt {kind} file.{found}")
            if header["version"] > version:
                raise JttError(
                    f"{path} has {kind} format {header['version']}, and this jtt reads up to {version}. "
                    "Upgrade jtt."
                )
            yield header, arrays
        except JttError:
            raise
        except DAMAGE as error:
            raise JttError(f"{path} is cut short, damaged or not a jtt {kind} file ({error}).") from None
