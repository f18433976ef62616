"""Networks into a pack, and back out of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jtt.models.network import Network
from jtt.training.kernel import BIAS, OUTPUT, Pack
from jtt.training.problems import Problem

MOST_INPUTS = 4096
TILE_UNITS = range(1, 9)
# Large tiles waste units on padding, and every tile costs about as much as this many more units.
TILE_OVERHEAD = 0.7
WHITENING_SAMPLE = 16_384
# Added to the inputs' correlations, so that whitening does not blow up directions that hold only noise.
WHITENING_RIDGE = 1.0
# Any less, and the weights that undo an input's scale could overflow float32.
LEAST_RANGE = 1e-20
FIRST_SCALE = 0.3
OUTPUT_GAIN = 3.0


class Member(NamedTuple):
    """A network to train, on the first `inputs` entries of the input vector."""

    hidden: int
    inputs: int
    seed: int = 0
    weight_decay: float = 0.0


class Shape(NamedTuple):
    """All that a pack's kernel is compiled for, apart from its data."""

    networks: int
    units: int
    tiles: int
    tile: int

    @staticmethod
    def holding(packs: Sequence[Sequence[int]]) -> "Shape":
        """The cheapest shape that holds each of these lists of hidden sizes."""
        networks, widest = max(map(len, packs)), max(map(max, packs))

        def tiled(tile: int) -> Shape:
            tiles = max(sum(-(-hidden // tile) for hidden in pack) for pack in packs)
            return Shape(networks, -(-widest // tile) * tile, tiles, tile)

        return min(map(tiled, TILE_UNITS), key=lambda shape: shape.tiles * (shape.tile + TILE_OVERHEAD))


def work(shape: Shape, inputs: int) -> float:
    """Roughly the seconds that one core spends on a pack's gradient for one exemplar."""
    return 5e-11 * (shape.tiles * shape.tile + 3 * shape.networks + 16) * (inputs + 25)


def deal(hidden: Sequence[int], packs: int) -> list[list[int]]:
    """The indices of these hidden sizes in packs of nearly equal size and work, which can share a shape."""
    dealt: list[list[int]] = [[] for _ in range(packs)]
    order = sorted(range(len(hidden)), key=lambda index: -hidden[index])
    for first in range(0, len(order), packs):
        lightest = sorted(dealt, key=lambda pack: sum(hidden[index] for index in pack))
        for pack, index in zip(lightest, order[first : first + packs], strict=False):
            pack.append(index)
    return [sorted(pack) for pack in dealt if pack]


class Packed(NamedTuple):
    members: Sequence[Member]
    pack: Pack
    start: np.ndarray
    whitening: np.ndarray  # (1 + inputs, 1 + inputs) in float64, from a one and an input vector

    def networks(self, weights: ArrayLike) -> list[Network]:
        """Each member's network, with the whitening folded into its first layer."""
        networks = []
        for member, own in zip(self.members, np.asarray(weights) * self.pack.scales, strict=False):
            units, used = own[: member.hidden], slice(1 + member.inputs)
            first = np.einsum("ui,ij->uj", units[:, used], self.whitening[used, used])
            parts = first[:, 1:], first[:, 0], units[:, OUTPUT], units[0, BIAS]
            networks.append(Network(*(np.array(part, own.dtype) for part in parts)))
        return networks


def pack_networks(
    members: Sequence[Member], shape: Shape, problem: Problem, dtype: str, block: int
) -> Packed:
    inputs, labels, counts = problem.sample(WHITENING_SAMPLE)
    summarised = np.arange(inputs.shape[1]) < problem.data.summary.shape[1] * problem.data.rows.shape[1]
    whitening = _whitening(inputs, counts, np.where(summarised, problem.summary_gain, 1))
    rate = (np.dot(counts, labels) + 0.5) / (counts.sum() + 1)

    start, scales = np.zeros((2, shape.networks, shape.units, len(whitening) + 2), dtype)
    owners, sources = np.zeros((shape.networks, shape.tiles), dtype), np.zeros(shape.tiles, np.int32)
    places, first = np.zeros(shape.networks * shape.units // shape.tile, np.int32), 0
    for index, member in enumerate(members):
        parts = np.s_[: member.hidden, : 1 + member.inputs], np.s_[: member.hidden, OUTPUT], np.s_[0, BIAS]
        for part, value, scale in zip(parts, _first_weights(member, rate), _scales(member), strict=True):
            start[index][part], scales[index][part] = value, scale
        own = np.arange(-(-member.hidden // shape.tile))
        packed, padded = first + own, index * shape.units // shape.tile + own
        owners[index, packed], sources[packed], places[padded] = 1, padded, packed
        first += len(own)

    from_columns = np.pad(whitening[:, np.argsort(problem.data.order)], ((0, 2), (0, 0))).astype(dtype)
    pack = Pack(scales, owners, sources, places, from_columns, shape.tile, block)
    return Packed(members, pack, start, whitening)


def _scales(member: Member) -> tuple[float, float, float]:
    """Few hidden units need large output weights and many need small ones; so scaled, all train alike."""
    return 1, OUTPUT_GAIN / member.hidden**0.5, 1


def _first_weights(member: Member, rate: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Random weights that follow the network's identity, whatever is packed beside it."""
    rng = np.random.default_rng([member.seed, member.hidden, member.inputs])
    hidden = FIRST_SCALE * rng.normal(size=(member.hidden, 1 + member.inputs)) / np.sqrt(1 + member.inputs)
    return hidden, FIRST_SCALE * rng.choice([-1, 1], member.hidden), np.log(rate / (1 - rate))


def _whitening(inputs: np.ndarray, counts: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """A map to centred and nearly uncorrelated inputs, which neighbouring frames are far from being.

    It is triangular, so a shorter context is whitened just as it would be alone.
    """
    mean = np.average(inputs, axis=0, weights=counts)
    covariance = np.atleast_2d(np.cov(inputs, rowvar=False, aweights=counts, ddof=0))
    constant = np.ptp(inputs, axis=0) < LEAST_RANGE
    deviation = np.where(constant, np.maximum(1, np.abs(mean)), np.sqrt(np.diag(covariance))) / gains
    correlation = covariance / np.outer(deviation, deviation) + np.diag(WHITENING_RIDGE + constant)
    scale = np.linalg.inv(np.linalg.cholesky(correlation / (1 + WHITENING_RIDGE))) / deviation
    return np.block([[np.eye(1, 1 + len(mean))], [-(scale @ mean)[:, None], np.tril(scale)]])
