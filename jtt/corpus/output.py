"""A folder of output that appears whole or not at all, and never over other files."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jtt.errors import JttError
from jtt.files import PARTIAL_SUFFIX


def check_new_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise JttError(
            f"{folder} exists and is not an empty folder. Choose another --out; nothing was changed."
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder to write into. Its files move to `folder` once all of them are written."""
    check_new_folder(folder)
    existed = folder.exists()
    partial = folder / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
    partial.mkdir(parents=True)
    try:
        yield partial
        for path in list(partial.iterdir()):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(partial)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()
