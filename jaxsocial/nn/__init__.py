"""The papers' layers, losses and walks, for use in your own JAX or Flax model.

Each is pure, works under `jit` and `vmap`, and needs no corpus, flag or workdir. The layers and
losses also work under `grad`. The names here are public, and the submodules are internal.
"""

from jaxsocial.nn.bilstm import BiLSTM, Encoding
from jaxsocial.nn.cbow import CBOWBatch, CBOWTables, cbow_loss, cbow_step
from jaxsocial.nn.gat import GATParams, GraphAttention, gat
from jaxsocial.nn.regulariser import bound_norms, social_regulariser
from jaxsocial.nn.walks import (
    Bias,
    WalkGraph,
    biased_walks,
    first_order_walks,
    second_order_walks,
)

__all__ = [
    "BiLSTM",
    "Bias",
    "CBOWBatch",
    "CBOWTables",
    "Encoding",
    "GATParams",
    "GraphAttention",
    "WalkGraph",
    "biased_walks",
    "bound_norms",
    "cbow_loss",
    "cbow_step",
    "first_order_walks",
    "gat",
    "second_order_walks",
    "social_regulariser",
]
