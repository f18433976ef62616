"""A trained model with all that it needs to predict, and its file."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtt.corpus.conversation import Conversation, Corpus
from jtt.corpus.framing import Framing
from jtt.errors import JttError
from jtt.features.contexts import Inputs
from jtt.features.extraction import Extractor
from jtt.features.loudness import Prior
from jtt.models import offline
from jtt.models.forecaster import Component, Forecaster, Predictor
from jtt.models.predictors import PREDICTORS
from jtt.models.storage import open_arrays, save_arrays

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("switchboard.npz")


@dataclass(frozen=True, eq=False)
class Model:
    """A network, N-gram or reservoir, or a mixture of them.

    Attributes:
        components: One, or several for a mixture.
        target: `next`, a time ahead or a window, as in a sweep.
        prior: The training set's energy statistics.
        trained_on, tuned_on: The `fingerprint` of each training conversation, and of each dev one.
        notes: Sentences that belong beside its results, such as that it learned from simulated data.
    """

    name: str
    components: tuple[Component, ...]
    framing: Framing = field(default_factory=Framing)
    target: str = "next"
    statistics: str = "running"
    prior: Prior = field(default_factory=Prior)
    trained_on: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)
    notes: tuple[str, ...] = ()
    tuned_on: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster.of(self.components, self.statistics, self.framing.step_seconds)

    @property
    def needs_audio(self) -> bool:
        return "energy" in self.forecaster.reader.sources

    @property
    def acausal(self) -> list[str]:
        """The options by which it saw something at or after the start of the frame that it predicts."""
        used = {
            "--statistics=conversation": self.forecaster.reader.sees_whole_conversation,
            "--alignment=centred": self.framing.alignment == "centred",
        }
        return [option for option in used if used[option]]

    @property
    def cautions(self) -> list[str]:
        """Sentences that belong beside its results."""
        leaks = [
            f"{option} let the model see past the start of the frame to predict." for option in self.acausal
        ]
        return [*leaks, *self.notes]

    def predict(self, conversation: Conversation) -> np.ndarray:
        """(2, frames): each party's probability of the target, as forecast at the start of each frame."""
        return self.predict_all([conversation])[0]

    def predict_all(self, conversations: Corpus | Sequence[Conversation]) -> list[np.ndarray]:
        """`predict` for many conversations, side by side."""
        return offline.forecasts(self.forecaster, self.prior, self.checked(conversations))

    def checked(self, conversations: Corpus | Sequence[Conversation]) -> list[Conversation]:
        """The conversations, if this model can read them."""
        reader = Extractor(
            "+".join(dict.fromkeys(component.inputs.features for component in self.components))
        )
        for conversation in conversations:
            if conversation.origin and (framing := conversation.origin.framing) != self.framing:
                raise JttError(f"{self.name} needs a corpus read with {self.framing}, not {framing}.")
            reader.check(conversation)
        return list(conversations)

    def save(self, path: str | Path) -> None:
        kinds = {kind: name for name, kind in PREDICTORS.items()}
        components, arrays = [], {"trained_on": self.trained_on, "tuned_on": self.tuned_on}
        for index, (predictor, inputs, weight) in enumerate(self.components):
            components.append({"kind": kinds[type(predictor)], "inputs": asdict(inputs), "weight": weight})
            arrays |= {f"{index}/{name}": array for name, array in predictor._asdict().items()}
        header = {name: getattr(self, name) for name in ("name", "target", "statistics", "notes")}
        header |= {"components": components, "framing": asdict(self.framing), "prior": self.prior._asdict()}
        save_arrays(path, "model", FORMAT_VERSION, header, arrays)


def load_model(path: str | Path) -> Model:
    """Read a model's file. The name `switchboard` stands for the model that comes with jtt."""
    shipped = path == SHIPPED.stem
    with open_arrays(SHIPPED if shipped else path, "model", FORMAT_VERSION) as (header, arrays):
        components = []
        for index, entry in enumerate(header["components"]):
            kind = PREDICTORS[entry["kind"]]
            predictor = kind(*(arrays[f"{index}/{name}"] for name in kind._fields))
            components.append(_sound(Component(predictor, Inputs(**entry["inputs"]), float(entry["weight"]))))
        return Model(
            SHIPPED.stem if shipped else header["name"],
            tuple(components),
            Framing(**header["framing"]),
            header["target"],
            header["statistics"],
            Prior(**header["prior"]),
            arrays["trained_on"],
            tuple(header["notes"]),
            arrays["tuned_on"],
        )


def _sound(component: Component) -> Component:
    predictor, inputs, _ = component
    if not all(np.isfinite(array).all() for array in predictor._asdict().values()):
        raise ValueError("a weight is not finite")
    jax.eval_shape(_one_step, predictor, np.zeros(inputs.width, np.float32))
    return component


def _one_step(predictor: Predictor, inputs: jax.Array) -> Any:
    """Tracing this fails unless the shapes fit."""
    return predictor.step(predictor.start(), inputs)


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def fingerprint(conversation: Conversation) -> int:
    """64 bits that follow a conversation's speech, whatever it is called and whichever party comes first."""
    sides = sorted(np.packbits(party).tobytes().rstrip(b"\0") for party in conversation.activity)
    return int.from_bytes(hashlib.blake2b(b"|".join(sides), digest_size=8).digest())


def recognised(conversations: Iterable[Conversation], fingerprints: np.ndarray) -> list[str]:
    """The names of those that have one of these fingerprints. Silence is nobody's copy."""
    known = set(fingerprints.tolist())
    return [c.name for c in conversations if c.activity.any() and fingerprint(c) in known]
