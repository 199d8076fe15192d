"""Measures whether linked authors agree or oppose each other, by type of edge and within topics."""

from typing import Any

import numpy as np
from scipy import sparse

from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.graph.removal import rows_of
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph

_PERMUTATIONS, _MOST_PAIRS, _MOST_POSITIONS = 399, 100_000, 50_000


def agreement_by_type(
    graph: UserGraph,
    arc_weights: np.ndarray,
    authors: np.ndarray,
    topics: np.ndarray,
    labels: np.ndarray,
) -> dict[str, dict[str, Any]]:
    """Gives the weighted share of linked authors whose usual labels on a shared topic agree.

    `authors`, `topics` and `labels` number each post's. The chance level and p come from dealing
    the labels out again among each topic's authors. Very many authors or pairs are sampled.
    """
    rng, signed, users = np.random.default_rng(0), authors != UNKNOWN_USER, len(graph.users)
    # A position is an author's usual label on one topic. They are sorted by topic.
    keys, of_post = np.unique(topics[signed] * users + authors[signed], return_inverse=True)
    if not len(keys):
        return {}
    usual = sparse.csr_array((np.ones(len(of_post)), (of_post, labels[signed]))).argmax(axis=1)
    sample = np.sort(rng.permutation(len(keys))[:_MOST_POSITIONS])
    keys, usual = keys[sample], usual[sample]
    of_topic, nodes = np.divmod(keys, users)
    first, entries, relations = rows_of(graph, nodes)
    wanted = of_topic[first] * users + graph.neighbours[entries]
    second = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    is_pair = (keys[second] == wanted) & (first < second)
    orders = (np.argsort(of_topic + rng.random(len(keys))) for _ in range(_PERMUTATIONS))
    dealt = [usual.astype(np.int16), *(usual[order].astype(np.int16) for order in orders)]
    found = {}
    for name in graph.types:
        every = np.flatnonzero(is_pair & (relations & graph.bits_of(name) > 0))
        if len(pairs := rng.permutation(every)[:_MOST_PAIRS]):
            weights, ends = (
                edge_weights_of(arc_weights[entries[pairs]]),
                (first[pairs], second[pairs]),
            )
            real, *chance = (
                np.average(one[ends[0]] == one[ends[1]], weights=weights) for one in dealt
            )
            as_extreme = min(np.sum(np.array(chance) >= real), np.sum(np.array(chance) <= real))
            found[name] = {
                "pairs": len(every),
                "agreement": float(real),
                "chance": float(np.mean(chance)),
                "p": min(2 * (int(as_extreme) + 1) / (_PERMUTATIONS + 1), 1),
            }
    return found
