"""The labelled authors' labels, spread over the graph, out of fold."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import Arrival
from jaxsocial.data.split import Subset
from jaxsocial.estimators.stacking.folds import FOLDS, Folds
from jaxsocial.estimators.stacking.ridge import Scores, of_one_spread
from jaxsocial.graph.propagation import propagated_labels
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.users.newcomers import NewEdges

_MOST_WORK = 50_000_000  # users and edges, times classes


def spreading_members(
    corpus: Corpus,
    known: Subset,
    test: np.ndarray,
    arrivals: Sequence[Arrival],
    classes: int,
    folds: Folds,
) -> dict[str, Scores]:
    """The spread labels, and their direction alone, since they fade with the distance."""
    graph, authors = corpus.graph, corpus.authors[known.rows]
    if (len(graph.users) + graph.edge_count) * classes > _MOST_WORK:
        return {}

    def counts(among: np.ndarray) -> np.ndarray:
        found, among = np.zeros((len(graph.users), classes)), among & (authors != UNKNOWN_USER)
        np.add.at(found, (authors[among], known.labels[among]), 1)
        return found

    def scores(graph: UserGraph, counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        spread = propagated_labels(graph, counts) if counts.any() else counts
        return np.pad(spread, ((0, 1), (0, 0)))[graph.nodes_of(corpus.author_ids(rows))]

    out_of_fold, whole = np.zeros((len(known), classes)), counts(folds.own >= 0)
    for inside in folds.own == np.arange(FOLDS)[:, None]:
        out_of_fold[inside] = scores(graph, counts(~inside), known.rows[inside])
    on_test = scores(graph, whole, test)
    for posts, later, _ in arrivals:
        edges = NewEdges(later)
        on_test[posts] = scores(
            edges.joined_to(graph).graph, edges.widened(graph.users, whole), test[posts]
        )
    plain = Scores(out_of_fold, on_test)
    return of_one_spread(
        {"spreading": plain, "spreading, direction": Scores(*map(normalize, plain))}
    )
