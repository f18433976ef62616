"""A fitted echo state network for any sequences, and its file."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtt.errors import JttError, check_choice
from jtt.models.driver import Driver
from jtt.models.reservoir import Reservoir
from jtt.models.reservoir_settings import ReservoirSettings
from jtt.models.sequences import Arrays, Given
from jtt.models.storage import open_arrays, save_arrays

FORMAT_VERSION = 1
ACTIVATIONS = ("linear", "tanh")
DESCRIBED = "settings", "activation", "before", "flat", "acausal", "notes"


@dataclass(frozen=True, eq=False)
class EchoStateNetwork:
    """A reservoir and its readout.

    Its methods take one sequence as (steps,) or (steps, inputs), or several as a list of such arrays or as
    (sequences, steps, inputs), and answer in the same form. The state is zero before each sequence.

    Attributes:
        readout: (outputs, units + 1): W_out, and then an intercept.
        activation: Of the outputs, `linear` or `tanh`.
        before: The value of the inputs before a sequence starts.
        flat: The targets had no axis of columns, so predictions have none.
        acausal: It hears the partner's activity in the very frame that it predicts.
    """

    settings: ReservoirSettings
    reservoir: Reservoir = field(repr=False)
    readout: np.ndarray = field(repr=False)
    activation: str = "linear"
    before: float = 0.0
    flat: bool = False
    acausal: bool = False
    notes: tuple[str, ...] = ()

    def predict(self, inputs: Any) -> Any:
        """(steps, outputs) for each sequence."""
        given = self._given(inputs)
        found = [activate(self.activation, outputs) for outputs in self._run(given, self.readout)]
        return given.like([outputs[0] if self.flat else outputs.T for outputs in found])

    def decide(self, inputs: Any) -> Any:
        """Whether each prediction is above the threshold."""
        return jax.tree.map(lambda outputs: outputs > self.settings.threshold, self.predict(inputs))

    def states(self, inputs: Any) -> Any:
        """(steps, units) for each sequence: the paper's S."""
        given = self._given(inputs)
        return given.like([states.T.copy() for states in self._run(given, None)])

    def save(self, path: str | Path) -> None:
        header = {name: getattr(self, name) for name in DESCRIBED} | {"settings": asdict(self.settings)}
        reason = (
            "It is acausal: it hears the partner in the very frame that it predicts, so it cannot forecast "
            "or be streamed. For a reservoir that can, use `jtt sweep --models=esn`. "
        )
        header["about"] = reason * self.acausal + "Read this file with jtt.load_reservoir."
        arrays = self.reservoir._asdict() | {"readout": self.readout}
        save_arrays(path, "reservoir", FORMAT_VERSION, header, arrays)

    def _given(self, inputs: Any) -> Given:
        given, columns = Given.of("inputs", inputs), self.reservoir.input_weights.shape[1]
        if given.columns * self.settings.window != columns:
            expected = columns // self.settings.window
            raise JttError(f"The inputs have {given.columns} columns, and the network takes {expected}.")
        return given

    def _run(self, given: Given, readout: np.ndarray | None) -> Iterator[np.ndarray]:
        driver = Driver.of(self.settings, self.reservoir, Arrays(given.arrays, self.before))
        readouts = None if readout is None else readout[None]
        return (outputs[0] for _, outputs in driver.outputs(range(len(given.arrays)), readouts))


def activate(activation: str, outputs: np.ndarray) -> np.ndarray:
    return np.tanh(outputs) if activation == "tanh" else outputs


def load_reservoir(path: str | Path) -> EchoStateNetwork:
    """Read what `EchoStateNetwork.save` or `jtt synchrony` wrote. A sweep's models are for `load_model`."""
    with open_arrays(path, "reservoir", FORMAT_VERSION) as (header, arrays):
        reservoir, readout = Reservoir(*(arrays[name] for name in Reservoir._fields)), arrays["readout"]
        reservoir.check()
        check_choice(f"activation (in {path})", header["activation"], ACTIVATIONS)
        if readout.shape[1:] != (len(reservoir.bias) + 1,):
            raise ValueError("the readout does not fit the reservoir")
        if not all(np.isfinite(array).all() for array in (*reservoir, readout)):
            raise ValueError("a weight is not finite")
        described = {name: header[name] for name in DESCRIBED}
        described |= {"settings": ReservoirSettings(**header["settings"]), "notes": tuple(header["notes"])}
        return EchoStateNetwork(reservoir=reservoir, readout=readout, **described)
