"""The cross entropy of many networks at once: packed into one matrix, and summed block by block.

Networks that share their inputs share one first-layer product. Their hidden units are laid end to end in
tiles of a few units, and a matrix of zeros and ones adds each network's tiles into its output. Which network
owns which tile is data, so packs of the same size share a compiled kernel.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from optax import tree

from jtt.optim.scg import curvature_of
from jtt.runtime import PRECISION
from jtt.training.exemplars import Exemplars, Subset, Table, take

T = TypeVar("T")
# Weights beyond this have diverged. They are kept out of the shared products, where 0 * inf would spread.
MOST_WEIGHT = 1e9

Weights = Array
"""(slots, units, 1 + inputs + 2), for whitened inputs that follow a constant one.

A slot is what an optimiser takes as one problem: a network padded to the pack's widest or, where it treats
each weight by itself, a single tile. A unit's row ends with its output weight and, in a network's first unit,
the output bias. As one array, they take a third of the operations to trace and compile.
"""
OUTPUT, BIAS = -2, -1


class Layers(NamedTuple):
    """A whole pack as one network with many outputs, for a block's raw columns."""

    hidden: Array  # (tiles * tile, columns)
    output: Array  # (tiles, tile)
    bias: Array  # (networks,)


Losses = Callable[[Layers], Array]
"""Each network's summed loss on one block."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Pack:
    """Where networks lie in the packed matrix.

    Attributes:
        scales: What each trained number is multiplied by to give a weight: 0 at padding.
        owners: (networks, tiles) 1 where a tile is the network's.
        holders: (slots,) the network that each slot is, or is a part of.
        sources: (tiles,) each tile's place among the slots' tiles.
        places: The reverse: each of those tiles' place in the pack, or 0 if it is padding.
        whitening: (1 + inputs + 2, columns), from a block's columns to whitened inputs, and two rows of 0.
        tile: Hidden units per tile.
        block: Exemplars per block.
        precision: That of the tiles' products. A CPU's are always full, and saying so slows JAX 0.12 down.
    """

    scales: Table
    owners: Table
    holders: Table
    sources: Table
    places: Table
    whitening: Table
    tile: int = field(metadata={"static": True})
    block: int = field(metadata={"static": True})
    precision: lax.Precision | None = field(default=PRECISION, metadata={"static": True})

    def tiles(self, weights: Weights) -> Array:
        """(tiles, tile, 1 + inputs + 2) scaled weights, with 0 for any that have diverged."""
        tiles = take((weights * self.scales).reshape(-1, self.tile, weights.shape[-1]), self.sources)
        return jnp.where(jnp.abs(tiles) < MOST_WEIGHT, tiles, 0)

    def spread(self, grad: Array) -> Weights:
        """A gradient by the tiles as one by the weights. Differentiating `tiles` would scatter, slowly."""
        return take(grad, self.places).reshape(self.scales.shape) * self.scales

    def layers(self, tiles: Array) -> Layers:
        hidden = _dot(tiles.reshape(-1, tiles.shape[-1]), self.whitening)
        return Layers(hidden, tiles[..., OUTPUT], _dot(self.owners, tiles[:, 0, BIAS]))

    def losses(self, layers: Layers, inputs: Array, labels: Array) -> Array:
        """(networks, exemplars) cross entropies in nats."""
        hidden = jnp.tanh(_dot(layers.hidden, inputs.astype(layers.hidden.dtype).T))
        by_tile = hidden.reshape(*layers.output.shape, -1)
        tiles = jnp.einsum("tu,tue->te", layers.output, by_tile, precision=self.precision)
        return cross_entropy(_dot(self.owners, tiles) + layers.bias[:, None], labels.astype(tiles.dtype))


@jax.custom_jvp
def cross_entropy(log_odds: Array, labels: Array) -> Array:
    return jnp.maximum(log_odds, 0) - log_odds * labels + jnp.log1p(jnp.exp(-jnp.abs(log_odds)))


@cross_entropy.defjvp
def _cross_entropy_jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    # Differentiating the stable form costs more, and is wrong at exactly 0.
    log_odds, labels = primals
    return cross_entropy(log_odds, labels), (0.5 + 0.5 * jnp.tanh(0.5 * log_odds) - labels) * tangents[0]


def value_and_grad(pack: Pack, data: Exemplars, subset: Subset, weights: Weights) -> tuple[Array, Weights]:
    """Each slot's mean cross entropy in nats, which is NaN if it has diverged, and its gradient."""
    layers, to_tiles = jax.vjp(pack.layers, pack.tiles(weights))

    def add(sums: tuple[Array, Layers], losses: Losses) -> tuple[Array, Layers]:
        value, pull_back = jax.vjp(losses, layers)
        return _carefully(sums[0], value), tree.add(sums[1], *pull_back(jnp.ones_like(value)))

    zeros = tree.zeros_like((jnp.stack([layers.bias] * 2), layers))
    (total, _), grad = _over_blocks(pack, data, subset, add, zeros)
    sound = (jnp.abs(weights * pack.scales) < MOST_WEIGHT).all(axis=(1, 2))
    value = jnp.where(sound, take(total, pack.holders), jnp.nan)
    return value / subset.mass, pack.spread(*to_tiles(grad)) / subset.mass


def curvature(pack: Pack, data: Exemplars, subset: Subset, weights: Weights, direction: Weights) -> Array:
    """Each slot's second derivative of that mean along its direction."""
    layers, along = (pack.layers(pack.tiles(part)) for part in (weights, direction))

    def add(total: Array, losses: Losses) -> Array:
        return total + curvature_of(losses)(layers, along)

    total = _over_blocks(pack, data, subset, add, jnp.zeros_like(layers.bias))
    return take(total, pack.holders) / subset.mass


def exemplar_losses(pack: Pack, data: Exemplars, subset: Subset, weights: Weights, blocks: int) -> Array:
    """(networks, blocks * block) weighted cross entropies in nats, and zeros past the subset's end."""
    layers = pack.layers(pack.tiles(weights))

    def add_block(index: Array, losses: Array) -> Array:
        inputs, labels, counts = lax.optimization_barrier(data.block(subset, index, pack.block))
        found = pack.losses(layers, inputs, labels) * counts
        return lax.dynamic_update_slice(
            losses, found, (jnp.int32(0), index * pack.block), allow_negative_indices=False
        )

    empty = jnp.zeros((len(layers.bias), blocks * pack.block), layers.bias.dtype)
    return lax.fori_loop(jnp.int32(0), _blocks(pack, subset), add_block, empty)


def _over_blocks(pack: Pack, data: Exemplars, subset: Subset, add: Callable[[T, Losses], T], sums: T) -> T:
    """Let `add` take in each block's summed losses in turn."""

    def add_block(index: Array, sums: T) -> T:
        # Without the barrier XLA gathers the block again for every product that reads it.
        inputs, labels, counts = lax.optimization_barrier(data.block(subset, index, pack.block))
        return add(
            sums, lambda layers: _dot(pack.losses(layers, inputs, labels), counts.astype(layers.bias.dtype))
        )

    return lax.fori_loop(0, _blocks(pack, subset), add_block, sums)


def _carefully(sums: Array, term: Array) -> Array:
    """Kahan's addition to a total and its error. SCG compares losses that differ in their last digits."""
    total, error = sums
    summed = total + (term - error)
    return jnp.stack([summed, (summed - total) - (term - error)])


def _blocks(pack: Pack, subset: Subset) -> Array:
    return lax.div(subset.size + pack.block - 1, np.int32(pack.block))


def _dot(left: Table, right: Table) -> Array:
    return jnp.matmul(left, right, precision=PRECISION)
