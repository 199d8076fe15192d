"""Paper B's Eq. 1: CBOW with negative sampling, with the author's vector added to the context."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int


class CBOWTables(NamedTuple):
    words: Float[Array, "vocabulary dimensions"]
    outputs: Float[Array, "vocabulary dimensions"]
    users: Float[Array, "users dimensions"] | None = None  # None for plain word2vec


class CBOWBatch(NamedTuple):
    """Examples as row indices into the tables. -1 pads a context, or marks an unknown author."""

    contexts: Int[Array, "examples window"]
    targets: Int[Array, " examples"]
    negatives: Int[Array, "examples negatives"]
    authors: Int[Array, " examples"] | None = None


def cbow_loss(tables: CBOWTables, batch: CBOWBatch) -> Float[Array, ""]:
    """Computes the CBOW loss J₁ with negative sampling, summed over the examples.

    J₁ = −Σ (log σ(h·o_target) + Σ_negatives log σ(−h·o_n)), with h = mean(context) + u.
    As in word2vec, a target is never its own negative.
    """
    (words, outputs, users), batch = jax.tree.map(jnp.asarray, (tables, batch))
    present = batch.contexts[..., None] >= 0
    h = jnp.sum(words[batch.contexts] * present, axis=1) / jnp.maximum(present.sum(axis=1), 1)
    if users is not None and batch.authors is not None:
        h += users[batch.authors] * (batch.authors[:, None] >= 0)
    positive = jax.nn.log_sigmoid(jnp.vecdot(outputs[batch.targets], h))
    negative = jax.nn.log_sigmoid(-jnp.matvec(outputs[batch.negatives], h))
    return -positive.sum() - negative.sum(where=batch.negatives != batch.targets[:, None])


def cbow_step(
    tables: CBOWTables, batch: CBOWBatch, learning_rate: ArrayLike
) -> tuple[CBOWTables, Float[Array, ""]]:
    """Takes one gradient step on `cbow_loss`. Returns the new tables and the loss before it."""
    loss, gradients = jax.value_and_grad(cbow_loss)(tables, batch)
    return jax.tree.map(lambda table, grad: table - learning_rate * grad, tables, gradients), loss
