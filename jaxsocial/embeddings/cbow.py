"""Paper B's Eq. 1: CBOW with negative sampling and the author's vector, as matrix products."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.embeddings.negative_sampling import add_damped

# A row's moves point many ways, so their summed stiffness overstates the risk. Damping from 1
# on holds the negatives back, and user vectors then spend their small norm on a common bias.
_add = partial(add_damped, limit=4)


class CBOWTables(NamedTuple):
    words: jax.Array
    outputs: jax.Array
    users: jax.Array | None  # None for plain word2vec


class Blocks(NamedTuple):
    """Runs of consecutive tokens, each field [blocks, length]."""

    words: Any
    documents: Any  # a window stays inside its document; -1 pads
    authors: Any  # -1 where the author has no vector


def context_mask(documents: jax.Array, reach: jax.Array) -> jax.Array:
    """[blocks, target, context]: the tokens of the same document within each target's reach."""
    positions = np.arange(documents.shape[1])
    distance = np.abs(np.subtract.outer(positions, positions))
    same = (documents[:, :, None] == documents[:, None, :]) & (documents[:, :, None] >= 0)
    return same & (distance > 0) & (distance <= reach[:, :, None])


def cbow_update(
    tables: CBOWTables,
    blocks: Blocks,
    reach: jax.Array,
    negatives: jax.Array,
    negatives_per_word: int,
    rate: jax.Array,
) -> tuple[CBOWTables, jax.Array]:
    """One step down J₁, with h = mean(context vectors) + u. Also gives [summed loss, targets].

    All targets of a block share its row of `negatives`, weighted to count as `negatives_per_word`.
    As in word2vec, each context word takes the whole of h's move, and a target is never its own
    negative.
    """
    mask = context_mask(blocks.documents, reach).astype(jnp.float32)
    sizes = mask.sum(axis=2)
    is_target, mean = sizes > 0, mask / jnp.maximum(sizes, 1)[..., None]
    h = mean @ tables.words[blocks.words]
    has_user = blocks.authors >= 0
    if tables.users is not None:
        h += tables.users[blocks.authors] * has_user[..., None]

    target, noise = tables.outputs[blocks.words], tables.outputs[negatives]
    fit, misfit = (h * target).sum(axis=2), jnp.einsum("bld,bkd->blk", h, noise)
    counted = is_target[..., None] & (negatives[:, None, :] != blocks.words[..., None])
    weight = counted * (negatives_per_word / negatives.shape[1])
    pull = rate * is_target * jax.nn.sigmoid(-fit)
    push = rate * weight * jax.nn.sigmoid(misfit)
    h_move = pull[..., None] * target - push @ noise
    loss = jnp.sum(is_target * jax.nn.softplus(-fit)) + jnp.sum(weight * jax.nn.softplus(misfit))

    # The error bounds the logistic loss's curvature along a vector.
    h_stiffness = pull * _squared(target) + (push * _squared(noise)[:, None, :]).sum(axis=2)
    words = _add(
        tables.words,
        blocks.words,
        jnp.einsum("btc,btd->bcd", mask, h_move),
        (mean * h_stiffness[..., None]).sum(axis=1),
    )
    outputs = _add(
        tables.outputs,
        jnp.concatenate([blocks.words, negatives], axis=1),
        jnp.concatenate([pull[..., None] * h, -jnp.einsum("blk,bld->bkd", push, h)], axis=1),
        jnp.concatenate([pull * _squared(h), (push * _squared(h)[..., None]).sum(axis=1)], axis=1),
    )
    users = tables.users
    if users is not None:
        moves = h_move * has_user[..., None]
        users = _add(users, blocks.authors, moves, h_stiffness * has_user)
    return CBOWTables(words, outputs, users), jnp.stack([loss, is_target.sum()])


def _squared(vectors: jax.Array) -> jax.Array:
    return (vectors * vectors).sum(axis=-1)
