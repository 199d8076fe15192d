"""The one-hop neighbourhoods of a batch's authors, as one jraph graph."""

import jraph
import numpy as np

from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph, concatenated_ranges


def neighbourhoods(graph: UserGraph, authors: np.ndarray) -> jraph.GraphsTuple:
    """Edges into each of the distinct `authors`: its self-loop, and one from every neighbour.

    `nodes` holds users of `graph`: the authors first, in their order, then the other neighbours.
    An unknown author has only its self-loop. The cost does not depend on the size of `graph`.
    """
    known = np.flatnonzero(authors != UNKNOWN_USER)
    degrees = graph.degrees[authors[known]]
    friends = graph.neighbours[concatenated_ranges(graph.offsets[authors[known]], degrees)]
    nodes = np.concatenate([authors, np.setdiff1d(friends, authors)])
    by_user = np.argsort(nodes)
    loops = np.arange(len(authors))
    senders = np.concatenate([loops, by_user[np.searchsorted(nodes, friends, sorter=by_user)]])
    return jraph.GraphsTuple(
        nodes=nodes,
        edges=None,
        senders=senders,
        receivers=np.concatenate([loops, np.repeat(known, degrees)]),
        globals=None,
        n_node=np.array([len(nodes)]),
        n_edge=np.array([len(senders)]),
    )
