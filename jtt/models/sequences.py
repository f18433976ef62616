"""A user's arrays as sequences."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jtt.errors import JttError
from jtt.models.tape import Series

LARGEST = 1e15


class Given(NamedTuple):
    """Checked (steps, columns) arrays, and how they came.

    Attributes:
        form: `one` sequence, a `list` of them, or a `stack` of equally long ones.
        flat: They had no axis of columns.
    """

    arrays: list[np.ndarray]
    form: str
    flat: bool

    @staticmethod
    def of(name: str, values: Any) -> "Given":
        """Read (steps,), (steps, columns), (sequences, steps, columns), or a list of arrays."""
        try:
            form = _form_of(values)
            arrays = [np.asarray(each) for each in ([values] if form == "one" else values)]
        except ValueError:
            raise JttError(f"The {name} have rows of unequal length. Give a list of NumPy arrays.") from None
        if not arrays:
            raise JttError(f"The {name} hold no sequence.")
        for index, array in enumerate(arrays):
            _check(f"Sequence {index} of the {name}", array, arrays[0])
        return Given([array.reshape(len(array), -1) for array in arrays], form, arrays[0].ndim == 1)

    @property
    def columns(self) -> int:
        return self.arrays[0].shape[1]

    def like(self, results: list[np.ndarray]) -> Any:
        """A result for each sequence, in the form in which the sequences came."""
        return results[0] if self.form == "one" else np.stack(results) if self.form == "stack" else results


@dataclass(frozen=True, eq=False)
class Arrays:
    """Inputs, which have the value `before` until they start, as `Sequences` with nothing to learn."""

    inputs: list[np.ndarray]
    before: float = 0.0

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(array) for array in self.inputs])

    def series(self, index: int, window: int) -> Series:
        return Series.of(self.inputs[index], self.teacher(index), window, self.before)

    def teacher(self, index: int) -> np.ndarray:
        return self.inputs[index][:, :0]


def _form_of(values: Any) -> str:
    if not isinstance(values, list | tuple):
        return "stack" if np.ndim(values) == 3 else "one"
    # Nested lists of numbers are one table, as they are to NumPy.
    least = 1 if values and hasattr(values[0], "shape") else 2
    return "list" if not values or np.ndim(values[0]) >= least else "one"


def _check(what: str, array: np.ndarray, first: np.ndarray) -> None:
    if array.dtype.kind not in "biuf":
        raise JttError(f"{what} must hold real numbers, not {array.dtype}.")
    if array.ndim not in (1, 2) or not array.size:
        raise JttError(f"{what} must be (steps,) or (steps, columns) and not empty, but is {array.shape}.")
    if array.shape[1:] != first.shape[1:]:
        raise JttError(f"{what} has the shape {array.shape}, whose columns differ from {first.shape}.")
    if not max(-float(array.min()), float(array.max())) <= LARGEST:
        place = np.argwhere(~(np.abs(array, dtype=float) <= LARGEST))[0]
        raise JttError(f"{what} is {array[*place]} at step {place[0]}. Values must be within {LARGEST:g}.")
