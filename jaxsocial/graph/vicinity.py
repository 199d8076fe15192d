"""The part of a graph that can tell authors apart. Its size follows their number."""

import numpy as np

from jaxsocial.graph.user_graph import UserGraph

_USERS_PER_AUTHOR, _LEAST_USERS = 10, 2000


def near(graph: UserGraph, authors: np.ndarray) -> np.ndarray:
    """For each user: whether they are an author, or among those most linked to authors.

    A contact of one author stays only if they are linked to another such contact too.
    """
    is_author = np.zeros(len(graph.users), bool)
    is_author[authors] = True
    links = graph.adjacency @ is_author.astype(np.int32)
    degrees = graph.adjacency @ (is_author | (links > 0)).astype(np.int32)
    others = np.flatnonzero(~is_author & (links > 0) & (degrees > 1))
    ranked = others[np.lexsort((-degrees[others], -links[others]))]
    kept = is_author.copy()
    kept[ranked[: max(_USERS_PER_AUTHOR * int(is_author.sum()), _LEAST_USERS)]] = True
    return kept
