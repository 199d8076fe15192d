"""The paper's GAT's attention weights. Eq. 2 ignores the post, so they are computed per author."""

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
    """Returns each node's attention, from the `users` table and each seed's Wᵃ in `vectors`."""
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
        """Averages the entropy over heads, since sharp heads that disagree would look uniform."""
        found = Attention.ranked(graph, around.nodes[around.senders[edges]], weights[edges], most)
        if not found.neighbours:
            return found
        return found._replace(entropy=entropies[edges].sum() / np.log(len(edges)))

    # An author's self-loop comes before their other edges.
    order = np.argsort(around.receivers, kind="stable")
    ends = np.bincount(around.receivers).cumsum()
    by_author = [of_author(edges) for edges in np.split(order, ends[:-1])]
    return [by_author[author] for author in of_post.tolist()]
