"""Sparse features of posts: of their text, their author, or their author's contacts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.dataset import Arrival
from jaxsocial.data.tokens import names_in
from jaxsocial.estimators.tfidf import CHARACTER_RUNS, beginnings, words_and_pairs
from jaxsocial.graph.user_graph import UNKNOWN_USER

_MOST_TERMS, _SINGULAR_VECTORS = 300_000, (8, 32)


class View(NamedTuple):
    known: Any  # [labelled posts, features]
    test: Any


def text_views(known: Posts, test: Posts) -> Iterator[tuple[str, View]]:
    """Names have a view of their own, as contacts do, so that no edge gets a word's credit."""

    def names(posts: Posts) -> Iterator[list[str]]:
        return map(names_in, posts.texts or ())

    def words(posts: Posts) -> Iterator[list[str]]:
        pairs = zip(posts.documents.spelled(), names(posts), strict=True)
        return (words_and_pairs(tokens) + found for tokens, found in pairs)

    for name, read, analysis in (
        ("words", words, {"analyzer": list}),
        ("characters", beginnings, {**CHARACTER_RUNS, "min_df": 2}),
        ("names", names, {"analyzer": list}),
    ):
        vectorizer = TfidfVectorizer(
            **analysis, sublinear_tf=True, max_features=_MOST_TERMS, dtype=np.float32
        )
        try:
            matrix = vectorizer.fit_transform(read(known))
        except ValueError:  # no post has such a term
            continue
        yield name, View(matrix, vectorizer.transform(read(test)))


def author_view(corpus: Corpus, known: np.ndarray, test: np.ndarray) -> View:
    return View(
        *(_one_hot(corpus.authors[rows], len(corpus.graph.users)) for rows in (known, test))
    )


def graph_views(
    corpus: Corpus, known: np.ndarray, test: np.ndarray, arrivals: Sequence[Arrival]
) -> Iterator[tuple[str, View]]:
    """The author's contacts, and their place among the graph's leading singular vectors."""
    graph, authors = corpus.graph, author_view(corpus, known, test)
    adjacency = graph.adjacency.astype(np.float32)
    rows = View(
        authors.known @ adjacency, _with_arrivals(authors.test @ adjacency, corpus, test, arrivals)
    )
    # An author is their own contact, so that an edge between two authors is a shared feature.
    is_linked = sparse.diags_array((graph.degrees > 0).astype(np.float32))
    weighting = TfidfTransformer().fit(rows.known + authors.known @ is_linked)
    own = (contacts + one @ is_linked for contacts, one in zip(rows, authors, strict=True))
    yield "contacts", View(*map(weighting.transform, own))
    # Without the added mean degree, small detached groups would take the leading vectors.
    scale = sparse.diags_array((graph.degrees + graph.degrees.mean()).astype(np.float32) ** -0.5)
    count = min(max(_SINGULAR_VECTORS), len(graph.users))
    vectors = scale @ randomized_svd(scale @ adjacency @ scale, count, random_state=0)[0]
    for size in _SINGULAR_VECTORS:
        yield f"spectrum {size}", View(*(normalize(part @ vectors[:, :size]) for part in rows))


def _with_arrivals(
    contacts: sparse.csr_array, corpus: Corpus, test: np.ndarray, arrivals: Sequence[Arrival]
) -> sparse.csr_array:
    for posts, later, _ in arrivals:
        nodes = np.full(len(test), UNKNOWN_USER)
        nodes[posts] = later.nodes_of(corpus.author_ids(test[posts]))
        to_known = _one_hot(corpus.graph.nodes_of(later.users), len(corpus.graph.users))
        contacts = contacts.maximum(_one_hot(nodes, len(later.users)) @ later.adjacency @ to_known)
    return contacts


def _one_hot(nodes: np.ndarray, users: int) -> sparse.csr_array:
    rows = np.flatnonzero(nodes != UNKNOWN_USER)
    return sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, nodes[rows])), (len(nodes), users)
    )
