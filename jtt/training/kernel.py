"""The cross entropy of many networks at once: packed into one matrix, and summed block by block.

Networks that share their inputs share one first-layer product. Their hidden units are laid end to end in
tiles of a few units, and a matrix of zeros and ones adds each network's tiles into its output. Which network
owns which tile is data, so packs of the same size share a compiled kernel.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtt.optim.scg import curvature_of
from jtt.runtime import PRECISION
from jtt.training.exemplars import Exemplars, Subset, Table

PyTree = Any
# Weights beyond this have diverged. They are kept out of the shared products, where 0 * inf would spread.
MOST_WEIGHT = 1e9


class Weights(NamedTuple):
    """Networks padded to one shape, for whitened inputs that follow a constant one."""

    hidden: Array  # (networks, units, 1 + inputs)
    output: Array  # (networks, units)
    bias: Array  # (networks,)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Pack:
    """Where networks lie in the packed matrix.

    Attributes:
        scales: What each trained number is multiplied by to give a weight: 0 at padding.
        owners: (networks, tiles) 1 where a tile is the network's.
        sources: (tiles,) each tile's place among the padded networks' tiles.
        whitening: (1 + inputs, columns), from a block's columns to whitened inputs.
        tile: Hidden units per tile.
        block: Exemplars per block.
    """

    scales: Weights
    owners: Table
    sources: Table
    whitening: Table
    tile: int = field(metadata={"static": True})
    block: int = field(metadata={"static": True})

    def packed(self, weights: Weights) -> Weights:
        """Weights as (units, columns), (tiles, tile) and (networks,), for a block's raw columns."""
        hidden, output, bias = jax.tree.map(jnp.multiply, weights, self.scales)
        hidden = hidden.reshape(-1, self.tile, hidden.shape[-1])[self.sources].reshape(-1, hidden.shape[-1])
        return Weights(_dot(hidden, self.whitening), output.reshape(-1, self.tile)[self.sources], bias)

    def losses(self, packed: Weights, inputs: Array, labels: Array) -> Array:
        """(networks, exemplars) cross entropies in nats."""
        hidden = jnp.tanh(_dot(packed.hidden, inputs.astype(packed.hidden.dtype).T))
        tiles = jnp.einsum(
            "tu,tue->te", packed.output, hidden.reshape(*packed.output.shape, -1), precision=PRECISION
        )
        return cross_entropy(_dot(self.owners, tiles) + packed.bias[:, None], labels.astype(tiles.dtype))


@jax.custom_jvp
def cross_entropy(log_odds: Array, labels: Array) -> Array:
    return jnp.maximum(log_odds, 0) - log_odds * labels + jnp.log1p(jnp.exp(-jnp.abs(log_odds)))


@cross_entropy.defjvp
def _cross_entropy_jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    # Differentiating the stable form costs more, and is wrong at exactly 0.
    log_odds, labels = primals
    return cross_entropy(log_odds, labels), (0.5 + 0.5 * jnp.tanh(0.5 * log_odds) - labels) * tangents[0]


def value_and_grad(pack: Pack, data: Exemplars, subset: Subset, weights: Weights) -> tuple[Array, Weights]:
    """Each network's mean cross entropy in nats and its gradient, with NaN in both if it has diverged."""
    sound, weights = _quarantined(weights)
    packed, unpack = jax.vjp(pack.packed, weights)

    def of_block(losses: Callable[[Weights], Array]) -> tuple[Array, Weights]:
        value, pull_back = jax.vjp(losses, packed)
        return value, pull_back(jnp.ones_like(value))[0]

    value, grad = _mean_over_blocks(pack, data, subset, of_block, (packed.bias, packed))
    grad = unpack(grad)[0]
    return jnp.where(sound, value, jnp.nan), grad._replace(bias=jnp.where(sound, grad.bias, jnp.nan))


def curvature(pack: Pack, data: Exemplars, subset: Subset, weights: Weights, direction: Weights) -> Array:
    """Each network's second derivative of that mean along its direction."""
    packed, along = (pack.packed(_quarantined(part)[1]) for part in (weights, direction))
    return _mean_over_blocks(
        pack, data, subset, lambda losses: curvature_of(losses)(packed, along), packed.bias
    )


def exemplar_losses(pack: Pack, data: Exemplars, subset: Subset, weights: Weights, blocks: int) -> Array:
    """(networks, blocks * block) weighted cross entropies in nats, and zeros past the subset's end."""
    packed = pack.packed(_quarantined(weights)[1])

    def add_block(index: Array, losses: Array) -> Array:
        inputs, labels, counts = lax.optimization_barrier(data.block(subset, index, pack.block))
        return losses.at[index].set(pack.losses(packed, inputs, labels) * counts)

    empty = jnp.zeros((blocks, len(packed.bias), pack.block), packed.bias.dtype)
    return (
        lax.fori_loop(0, _blocks(pack, subset), add_block, empty).swapaxes(0, 1).reshape(len(packed.bias), -1)
    )


def _mean_over_blocks(
    pack: Pack,
    data: Exemplars,
    subset: Subset,
    of_block: Callable[[Callable[[Weights], Array]], PyTree],
    like: PyTree,
) -> PyTree:
    """The mean of what `of_block` makes of each block's summed losses. Its first leaf is summed with care."""

    def add_block(index: Array, carry: tuple[PyTree, Array]) -> tuple[PyTree, Array]:
        # Without the barrier XLA gathers the block again for every product that reads it.
        inputs, labels, counts = lax.optimization_barrier(data.block(subset, index, pack.block))
        term = of_block(
            lambda packed: _dot(pack.losses(packed, inputs, labels), counts.astype(packed.bias.dtype))
        )
        (total, *totals), structure = jax.tree.flatten(carry[0])
        first, *rest = jax.tree.leaves(term)
        # Kahan's sum: SCG compares losses that differ in their last digits, over tens of thousands of blocks.
        first -= carry[1]
        summed = total + first
        return jax.tree.unflatten(structure, [summed, *map(jnp.add, totals, rest)]), (summed - total) - first

    zeros = jax.tree.map(jnp.zeros_like, like)
    sums, _ = lax.fori_loop(0, _blocks(pack, subset), add_block, (zeros, jax.tree.leaves(zeros)[0]))
    return jax.tree.map(lambda total: total / subset.mass, sums)


def _blocks(pack: Pack, subset: Subset) -> Array:
    return jnp.asarray(subset.size + pack.block - 1) // pack.block


def _quarantined(weights: Weights) -> tuple[Array, Weights]:
    """Which networks are sound, and the weights with the others' set to zero."""

    def of_network(own: Weights) -> tuple[Array, Weights]:
        sound = sum(jnp.vdot(part, part) for part in own) < MOST_WEIGHT**2
        return jnp.asarray(sound), jax.tree.map(lambda part: jnp.where(sound, part, 0), own)

    return jax.vmap(of_network)(weights)


def _dot(left: Table, right: Table) -> Array:
    return jnp.matmul(left, right, precision=PRECISION)
