"""Selects the part of a graph near the authors, whose size is proportional to their number."""

import numpy as np

from jaxsocial.graph.user_graph import UserGraph

_USERS_PER_AUTHOR, _MIN_USERS = 10, 2000


def near(graph: UserGraph, authors: np.ndarray) -> np.ndarray:
    """Marks the authors, and the other users with the most links to authors.

    A user linked to just one author is kept only if also linked to another contact of an author.
    """
    is_author = np.zeros(len(graph.users), bool)
    is_author[authors] = True
    links = graph.adjacency @ is_author.astype(np.int32)
    degrees = graph.adjacency @ (is_author | (links > 0)).astype(np.int32)
    others = np.flatnonzero(~is_author & (links > 0) & (degrees > 1))
    ranked = others[np.lexsort((-degrees[others], -links[others]))]
    kept = is_author.copy()
    kept[ranked[: max(_USERS_PER_AUTHOR * int(is_author.sum()), _MIN_USERS)]] = True
    return kept
