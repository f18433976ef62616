"""The kinds of predictor, by the names that model files give them."""

from typing import Any

from jtt.models.network import Network
from jtt.models.ngram import NGram
from jtt.models.reservoir import CalibratedReservoir

PREDICTORS: dict[str, Any] = {"mlp": Network, "ngram": NGram, "esn": CalibratedReservoir}
