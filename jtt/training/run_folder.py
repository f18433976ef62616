"""A sweep's folder, from which a stopped or widened sweep goes on.

run.json            what the results depend on, and how the latest run was started
models/NAME.npz     each finished model
scores/GROUP.npz    written after a group's models: only what one of these lists counts as finished
checkpoints/        how far long groups have come
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from jtt.corpus.conversation import Corpus
from jtt.errors import JttError
from jtt.files import PARTIAL_SUFFIX, write_text
from jtt.machine import versions
from jtt.models.model import load_model
from jtt.models.storage import open_arrays, save_arrays
from jtt.training.grid import Spec
from jtt.training.workspace import Trained

FORMAT_VERSION, CHECKPOINT_VERSION = 1, 2
RECORD, LOCK = "run.json", ".lock"


@dataclass
class RunFolder:
    path: Path
    record: dict[str, Any]

    def note(self, **entries: Any) -> None:
        """Add entries to `run.json`."""
        self.record |= entries
        write_text(self.path / RECORD, json.dumps(self.record, indent=2, default=str) + "\n")

    def finished(self) -> dict[str, Trained]:
        found = {}
        for file in sorted(self.path.glob("scores/*.npz"), key=lambda file: file.stat().st_mtime_ns):
            with open_arrays(file, "scores", FORMAT_VERSION) as (header, arrays):
                rows = [(Spec(**row["spec"]), row["details"]) for row in header["models"]]
                bits = arrays["bits"]
            for (spec, details), own in zip(rows, bits, strict=True):
                if (model := self.model_path(spec.name)).exists():
                    found[spec.name] = Trained(spec, load_model(model), own, details)
        return found

    def save(self, group: object, models: Sequence[Trained]) -> None:
        for trained in models:
            trained.model.save(self.model_path(trained.spec.name))
        header = {
            "models": [{"spec": asdict(trained.spec), "details": trained.details} for trained in models]
        }
        bits = np.array([trained.bits for trained in models])
        file = self._file("scores", _digest(repr([trained.spec.name for trained in models]).encode()))
        save_arrays(file, "scores", FORMAT_VERSION, header, {"bits": bits})
        self.checkpoint(group).unlink(missing_ok=True)

    def model_path(self, name: str) -> Path:
        return self._file("models", name)

    def checkpoint(self, group: object) -> Path:
        # jtt and the libraries lay out an optimiser's state, so another version starts the group afresh.
        key = group, CHECKPOINT_VERSION, self.record["versions"]
        return self._file("checkpoints", _digest(repr(key).encode()))

    def _file(self, folder: str, name: str) -> Path:
        (self.path / folder).mkdir(exist_ok=True)
        return self.path / folder / f"{name}.npz"


@contextmanager
def open_run(path: str | Path, identity: Mapping[str, Any]) -> Iterator[RunFolder]:
    """Lock a folder that is new, empty, or holds an earlier run with the same identity.

    Args:
        identity: All that the results depend on. A key that only one of the two runs has is no conflict.
    """
    path, identity = Path(path), json.loads(json.dumps(identity))
    _earlier_record(path, identity)  # A folder that is refused does not even get a lock file.
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / LOCK).acquire(timeout=0)
    except Timeout:
        raise JttError(
            f"Another jtt run is writing to {path}. Wait for it, or choose another --out."
        ) from None
    with lock:
        folder = RunFolder(path, _earlier_record(path, identity))
        for partial in path.rglob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()
        identity = folder.record.get("identity", {}) | identity
        folder.note(format="jtt run", version=FORMAT_VERSION, identity=identity, versions=versions())
        yield folder


def corpus_identity(corpus: Corpus, sources: Sequence[str] = ()) -> dict[str, Any]:
    """The part of a run's identity that its corpus decides, with the named frame features."""
    listing = [(c.name, c.split, c.frames) for c in corpus]
    identity = asdict(corpus.framing) | {
        "conversations and split": _digest(repr(listing).encode()),
        "speech activity": _digest(*(np.packbits(c.activity).tobytes() for c in corpus)),
    }
    return identity | {
        f"`{name}` feature": _digest(*(c.features[name].tobytes() for c in corpus)) for name in sources
    }


def recorded_sources(path: str | Path | None) -> list[str]:
    """The frame features that the models in a folder have read."""
    identity = _earlier_record(Path(path), {}).get("identity", {}) if path else {}
    return [key[1:].removesuffix("` feature") for key in identity if key.startswith("`")]


def _earlier_record(path: Path, identity: Mapping[str, Any]) -> dict[str, Any]:
    advice = "Choose another --out; nothing was changed."
    if path.exists() and not path.is_dir():
        raise JttError(f"{path} is not a folder. {advice}")
    if not any(file.name != LOCK and file.suffix != PARTIAL_SUFFIX for file in path.glob("*")):
        return {}
    try:
        record = json.loads((path / RECORD).read_bytes())
        earlier, newer = dict(record["identity"]), record["version"] > FORMAT_VERSION
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        raise JttError(f"{path} holds other files, and no {RECORD} that jtt can read. {advice}") from None
    if newer:
        raise JttError(f"{path} was written by a newer jtt. Upgrade jtt. {advice}")
    if changed := [key for key in identity if earlier.get(key, identity[key]) != identity[key]]:
        changes = "; ".join(f"{key} was {earlier[key]} and is now {identity[key]}" for key in changed)
        raise JttError(f"{path} holds other results: {changes}. {advice}")
    return record


def _digest(*pieces: bytes) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()[:16]
