"""The CBOW step as `embed` runs it: on blocks of tokens, with shared negatives and damping."""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.nn.negative_sampling import damping, sigmoid
from jaxsocial.nn.rows import add_to_rows, dots, take_rows
from jaxsocial.nn.windows import Windows

# A row's updates point many ways, so their summed curvature overstates the risk of overshooting.
# A limit of 1 holds the negatives back, and user vectors then waste their norm on a shared bias.
_damping = partial(damping, limit=8)
_SAMPLE_STRIDE = 16
_NEGATIVES_IN_LOSS, _LEAST_PROBABILITY = 5, 1e-7


class Blocks(NamedTuple):
    """Blocks of consecutive tokens. Each field is [blocks, length]."""

    words: Any
    documents: Any  # a window stays inside its document; -1 pads
    authors: Any  # -1 where the author has no vector


def fused_cbow_step(
    tables: CBOWTables,
    blocks: Blocks,
    windows: Windows,
    negatives: jax.Array,
    negatives_per_word: int,
    rate: jax.Array,
) -> tuple[CBOWTables, jax.Array]:
    """Takes one gradient step on J₁, with h = mean(context vectors) + u.

    Returns the new tables and [summed loss, number of targets]. Tokens are assigned round-robin to
    the rows of `negatives`, so that neighbours get different ones. A row is weighted to count as
    `negatives_per_word`. As in word2vec, each context word gets the whole of h's update, and a
    target is never its own negative.
    """

    def grouped(per_token: jax.Array) -> jax.Array:
        return per_token.reshape(-1, len(negatives), *per_token.shape[2:]).swapaxes(0, 1)

    def ungrouped(by_group: jax.Array) -> jax.Array:
        return by_group.swapaxes(0, 1).reshape(*blocks.words.shape, *by_group.shape[2:])

    tokens, authors = jnp.maximum(blocks.words, 0), jnp.maximum(blocks.authors, 0)
    around, has_user = windows.widened(tokens), blocks.authors >= 0
    sizes = windows.over_contexts(jnp.ones(around.shape))
    is_target, sizes = sizes > 0, jnp.maximum(sizes, 1)
    h = windows.over_contexts(take_rows(tables.words, around)) / sizes[..., None]
    if tables.users is not None:
        h += take_rows(tables.users, authors) * has_user[..., None]

    target, noise = take_rows(tables.outputs, tokens), take_rows(tables.outputs, negatives)
    positive_error = is_target * sigmoid(-dots(h, target))
    predicted = grouped(jnp.where(is_target, tokens, -1))[..., None]
    negative_logits = jnp.einsum("gld,gkd->glk", grouped(h), noise)
    ignored = (predicted < 0) | (predicted == negatives[:, None])
    negative_error = sigmoid(jnp.where(ignored, -jnp.inf, negative_logits))
    pull, push = rate * positive_error, rate * negatives_per_word / negatives.shape[1]
    h_move = pull[..., None] * target - push * ungrouped(negative_error @ noise)

    # The error bounds the logistic loss's curvature along a vector. A word is in about one whole
    # context for each time that it occurs.
    h_squared, pushes = _mean_square(h), push * ungrouped(negative_error.sum(axis=2))
    h_curvature = pull * _mean_square(target) + pushes * _mean_square(noise)
    (of_context,) = _damping(tables.words, (tokens, h_curvature))
    words = add_to_rows(tables.words, tokens, of_context * windows.over_targets(h_move))
    of_target, of_noise = _damping(
        tables.outputs,
        (tokens, h_squared * pull),
        (negatives, h_squared * push * negative_error.sum(axis=1)),
    )
    outputs = add_to_rows(tables.outputs, tokens, of_target * pull[..., None] * h)
    # Damped before the product, or XLA would fold the transposition into a far slower one.
    noise_move = (-push * of_noise * negative_error.swapaxes(1, 2)) @ grouped(h)
    outputs, users = add_to_rows(outputs, negatives, noise_move), tables.users
    if users is not None:
        (of_author,) = _damping(users, (authors, h_curvature * has_user))
        users = add_to_rows(users, authors, of_author * has_user[..., None] * h_move)
    loss = _loss(positive_error, negative_error, negatives_per_word)
    return CBOWTables(words, outputs, users), jnp.stack([loss, is_target.sum()])


def _mean_square(vectors: jax.Array) -> jax.Array:
    """Estimates the mean squared norm. A sample will do: a damped row meets many vectors."""
    sample = vectors[:, ::_SAMPLE_STRIDE]
    return jnp.vdot(sample, sample) / math.prod(sample.shape[:2])


def _loss(
    positive_error: jax.Array, negative_error: jax.Array, negatives_per_word: int
) -> jax.Array:
    """Estimates J₁ from the errors, on only a few negatives, since logarithms are slow."""

    def probability_correct(error: jax.Array) -> jax.Array:
        return jnp.maximum(1 - error, _LEAST_PROBABILITY)

    rejected = math.prod(
        probability_correct(negative_error[..., negative]) for negative in range(_NEGATIVES_IN_LOSS)
    )
    of_noise = jnp.log(rejected).sum() * (negatives_per_word / _NEGATIVES_IN_LOSS)
    return -jnp.log(probability_correct(positive_error)).sum() - of_noise
