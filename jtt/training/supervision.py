"""What a running group knows of the world: its device, the progress bar, its checkpoint, and Ctrl-C."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

from jtt.files import atomic

T = TypeVar("T")
CHECKPOINT_SECONDS = 10.0


class Stopped(Exception):
    """The run is ending early, and this group with it."""


@dataclass
class Supervisor:
    """One group's link to its run.

    Attributes:
        advance: Takes each further share of the group's work as it is done.
        checkpoint: Where the group's position is kept, if anywhere.
    """

    device: Any
    advance: Callable[[float], object] = lambda share: None
    stop: threading.Event = field(default_factory=threading.Event)
    checkpoint: Path | None = None
    _done: float = 0.0
    _saved_at: float = field(default_factory=time.monotonic)

    def restore(self, start: T) -> T:
        """The checkpointed position, a pytree shaped like `start`, or else `start`."""
        if not (self.checkpoint and self.checkpoint.exists()):
            return start
        with np.load(self.checkpoint) as saved:
            return jax.tree.unflatten(jax.tree.structure(start), [saved[name][()] for name in saved.files])

    def report(self, done: float, position: Any = None) -> None:
        """Say what share of the work is done, and give a pytree from which it could go on.

        Raises:
            Stopped: The run is ending.
        """
        self.advance(done - self._done)
        self._done = done
        stopping = self.stop.is_set()
        due = stopping or time.monotonic() > self._saved_at + CHECKPOINT_SECONDS
        if due and self.checkpoint and position is not None:
            with atomic(self.checkpoint) as file:
                np.savez(file, *jax.tree.leaves(position))
            self._saved_at = time.monotonic()
        if stopping:
            raise Stopped

    def check(self) -> None:
        """Raise `Stopped` if the run is ending. Unlike `report`, this may be called from any thread."""
        if self.stop.is_set():
            raise Stopped
