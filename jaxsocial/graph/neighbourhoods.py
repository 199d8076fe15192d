"""The one-hop neighbourhoods of a batch's authors, as one jraph graph."""

import jraph
import numpy as np

from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph, concatenated_ranges


def neighbourhoods(graph: UserGraph, authors: np.ndarray) -> jraph.GraphsTuple:
    """Builds the edges into each of the distinct `authors`: a self-loop, and one per neighbour.

    `nodes` holds users of `graph`: the authors first, in their order, then the other neighbours.
    An unknown author has only its self-loop. The cost does not depend on the size of `graph`.
    """
    known = np.flatnonzero(authors != UNKNOWN_USER)
    degrees = graph.degrees[authors[known]]
    friends = graph.neighbours[concatenated_ranges(graph.offsets[authors[known]], degrees)]
    users, senders = np.unique(np.append(authors, friends), return_inverse=True)
    loops, ranks = np.arange(len(authors)), senders[: len(authors)]
    order = np.append(ranks, np.delete(np.arange(len(users)), ranks))
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    nodes, senders = users[order], places[senders]
    return jraph.GraphsTuple(
        nodes=nodes,
        edges=None,
        senders=senders,
        receivers=np.concatenate([loops, np.repeat(known, degrees)]),
        globals=None,
        n_node=np.array([len(nodes)]),
        n_edge=np.array([len(senders)]),
    )
