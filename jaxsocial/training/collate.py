"""Gathers what paper A's classifier reads of a batch of posts."""

import jraph
import numpy as np

from jaxsocial.data.documents import Documents
from jaxsocial.graph.neighbourhoods import neighbourhoods
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.training.batches import table_rows

_FEW_USERS = 1024


def distinct_rows(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the table rows of the distinct words or users, and each item's index among them."""
    distinct, positions = np.unique(items, return_inverse=True)
    return table_rows(distinct), positions + 1


def ragged_to_padded(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Lays consecutive runs of `values` out as rows, padded on the right with zeros."""
    padded = np.zeros((len(lengths), lengths.max(initial=0)), np.int32)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = values
    return padded


def collate_tokens(documents: Documents) -> tuple[np.ndarray, np.ndarray]:
    """Returns the words' table rows, and each token's index among them as [documents, steps]."""
    words, tokens = distinct_rows(documents.tokens)
    return words, ragged_to_padded(tokens, documents.lengths)


def collate_authors(
    authors: np.ndarray, graph: UserGraph | None
) -> tuple[np.ndarray, np.ndarray, jraph.GraphsTuple | None]:
    """Returns the users' table rows, each author's index among them, and the edges to authors."""
    users, positions = distinct_rows(authors)
    if graph is None:
        return users, positions, None
    around = neighbourhoods(graph, np.unique(authors))
    edges = around._replace(nodes=None, senders=around.senders + 1, receivers=around.receivers + 1)
    # Small batches are padded to a size set by the degrees, so the control needs no recompile.
    rows, most = table_rows(around.nodes), min(len(edges.senders), len(graph.users) + 1, _FEW_USERS)
    return np.pad(rows, (0, max(most + 1 - len(rows), 0))), positions, edges
