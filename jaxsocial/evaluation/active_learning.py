"""Chooses the posts whose labels would teach a model most."""

import numpy as np
from scipy import sparse

SHARE_AT_RANDOM = 0.2
_SHORTLIST, _LEAST_SHORTLIST = 20, 2000
_SAME_AUTHOR = 0.5  # scales a post's merit for each chosen post of its author
_SAME_CONTACTS = 0.5  # scales it if all of the author's contacts are those of chosen authors


def uncertainty(probabilities: np.ndarray, decision_weights: np.ndarray) -> np.ndarray:
    """Returns 1 minus the margin between the two leading classes."""
    scores = probabilities * decision_weights
    second, first = np.sort(scores / scores.sum(axis=1, keepdims=True), axis=1)[:, -2:].T
    return 1 - (first - second)


def spread_choice(
    merits: np.ndarray, authors: np.ndarray, contacts: sparse.csr_array, count: int
) -> np.ndarray:
    """Greedily picks the posts of most merit, discounting those with similar authors.

    Returns positions. `contacts` is [authors, users], and marks each author and their neighbours.
    """
    by_merit = np.argsort(-merits, kind="stable")
    ranks = _ranks_within(authors[by_merit])
    first_merits = merits[by_merit] * _SAME_AUTHOR**ranks
    size = max(_SHORTLIST * count, _LEAST_SHORTLIST)
    shortlist = np.argsort(-first_merits, kind="stable")[:size]
    posts, left = by_merit[shortlist], first_merits[shortlist] + 1e-12
    listed, author_of = np.unique(authors[posts], return_inverse=True)
    near = contacts[listed]
    authors_near, sizes = near.T.tocsr(), np.maximum(np.diff(near.indptr), 1)
    is_covered, covered, chosen = np.zeros(near.shape[1], bool), np.zeros(len(listed)), []
    for _ in range(min(count, len(posts))):
        best = int(np.argmax(left * (1 - (1 - _SAME_CONTACTS) * covered / sizes)[author_of]))
        chosen.append(best)
        left[best] = -1
        users = near.indices[near.indptr[author_of[best]] : near.indptr[author_of[best] + 1]]
        if len(new := users[~is_covered[users]]):
            is_covered[new] = True
            covered += np.bincount(authors_near[new].indices, minlength=len(listed))
    return posts[chosen]


def _ranks_within(groups: np.ndarray) -> np.ndarray:
    """Counts, for each item, the earlier items of its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
