"""Whom the paper's GAT attends to. Eq. 2 does not read the post, so each author is asked once."""

from functools import partial

import jax
import numpy as np
from scipy.special import entr

from jaxsocial.estimators.model import Attention
from jaxsocial.graph.neighbourhoods import neighbourhoods
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn.gat import attention_weights
from jaxsocial.training.batches import RESERVED_ROWS


def attention_on_neighbours(
    graph: UserGraph, users: np.ndarray, vectors: np.ndarray, nodes: np.ndarray, most: int
) -> list[Attention]:
    """For each of the `nodes`. `users` is the table that it reads, and `vectors` each seed's Wᵃ."""
    authors, of_post = np.unique(nodes, return_inverse=True)
    around = neighbourhoods(graph, authors)
    attending = jax.device_put(around._replace(nodes=users[around.nodes + RESERVED_ROWS]))
    # Compiled anew, since each part of a long stream has shapes of its own.
    attend = jax.jit(partial(attention_weights, targets=len(authors)))
    weights, entropies = np.zeros((2, len(around.senders)))
    for vector in vectors:
        alpha = np.asarray(attend(vector, attending), float)
        weights += alpha.mean(axis=1) / len(vectors)
        entropies += entr(alpha).mean(axis=1) / len(vectors)

    def of_author(edges: np.ndarray) -> Attention:
        """Its entropy is the mean of each head's, since heads that disagree are not undecided."""
        found = Attention.ranked(graph, around.nodes[around.senders[edges]], weights[edges], most)
        if not found.neighbours:
            return found
        return found._replace(entropy=entropies[edges].sum() / np.log(len(edges)))

    # An author's self-loop comes before their other edges.
    order, ends = (
        np.argsort(around.receivers, kind="stable"),
        np.bincount(around.receivers).cumsum(),
    )
    by_author = [of_author(edges) for edges in np.split(order, ends[:-1])]
    return [by_author[author] for author in of_post.tolist()]
