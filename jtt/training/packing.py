"""Networks into a pack, and back out of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
    slots: list[slice]  # each member's
    pack: Pack
    start: np.ndarray
    whitening: np.ndarray  # (1 + inputs, 1 + inputs) in float64, from a one and an input vector

    def networks(self, weights: ArrayLike) -> list[Network]:
        """Each member's network, with the whitening folded into its first layer."""
        networks, scaled = [], np.asarray(weights) * self.pack.scales
        for member, own in zip(self.members, self.slots, strict=True):
            units, used = np.concatenate(scaled[own])[: member.hidden], slice(1 + member.inputs)
            first = np.einsum("ui,ij->uj", units[:, used], self.whitening[used, used])
            parts = first[:, 1:], first[:, 0], units[:, OUTPUT], units[0, BIAS]
            networks.append(Network(*(np.array(part, units.dtype) for part in parts)))
        return networks


def pack_networks(
    members: Sequence[Member], shape: Shape, problem: Problem, dtype: str, block: int, by_tile: bool = False
) -> Packed:
    """A slot for each network or, `by_tile`, for each tile, which spares an optimiser the padding."""
    inputs, labels, counts = problem.sample(WHITENING_SAMPLE)
    summarised = np.arange(inputs.shape[1]) < problem.data.summary.shape[1] * problem.data.rows.shape[1]
    whitening = _whitening(inputs, counts, np.where(summarised, problem.summary_gain, 1))
    rate = (np.dot(counts, labels) + 0.5) / (counts.sum() + 1)

    count, units = (shape.tiles, shape.tile) if by_tile else (shape.networks, shape.units)
    start, scales = np.zeros((2, count * units, len(whitening) + 2), dtype)
    owners, sources = np.zeros((shape.networks, shape.tiles), dtype), np.zeros(shape.tiles, np.int32)
    holders, places = np.zeros(count, np.int32), np.zeros(len(start) // shape.tile, np.int32)
    slots, row, tile = [], 0, 0
    for index, member in enumerate(members):
        rows = slice(row, row + member.hidden)
        parts: Any = np.s_[rows, : 1 + member.inputs], np.s_[rows, OUTPUT], np.s_[row, BIAS]
        for part, value, scale in zip(parts, _first_weights(member, rate), _scales(member), strict=True):
            start[part], scales[part] = value, scale
        own = np.arange(-(-member.hidden // shape.tile))
        packed, padded = tile + own, row // shape.tile + own
        owners[index, packed], sources[packed], places[padded] = 1, padded, packed
        slots.append(slice(row // units, -(-rows.stop // units)))
        holders[slots[-1]], row, tile = index, slots[-1].stop * units, tile + len(own)

    from_columns = np.pad(whitening[:, np.argsort(problem.data.order)], ((0, 2), (0, 0))).astype(dtype)
    start, scales = (part.reshape(count, units, -1) for part in (start, scales))
    pack = Pack(scales, owners, holders, sources, places, from_columns, shape.tile, block)
    return Packed(members, slots, pack, start, whitening)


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
