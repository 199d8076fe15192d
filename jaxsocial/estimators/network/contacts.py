"""`contacts`: a ridge regression on whom the author is linked to, by type and direction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.ridge import MOST_COEFFICIENTS, Variant, blended, cross_fitted
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.network.linked import LinkedModel, is_linked, matrix_of
from jaxsocial.estimators.tfidf import MOST_TERMS
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.graph.removal import Rows, rows_of
from jaxsocial.graph.user_graph import INWARD, OUTWARD, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context
from jaxsocial.users.newcomers import NewEdges

_PENALTY = 0.7
_SECONDS_PER_EDGE_AND_CLASS = 4e-6
_READS = Reads.AUTHOR | Reads.GRAPH | Reads.TYPES


class Block(NamedTuple):
    """A TF-IDF vector of an author's contacts: all, or those of the type and direction `bits`."""

    bits: int = 0
    is_weighted: bool = False


@dataclass(frozen=True)
class ContactsModel(LinkedModel):
    kind = "contacts"

    blocks: Sequence[Block]
    arc_weights: np.ndarray | None  # if a block is weighted
    unit: float  # the median edge weight
    contacts: np.ndarray  # [features, 2]: each feature's block and user, in the order of blocks
    idf: np.ndarray  # [features + 1]. The last is for a contact whom no labelled author has
    weights: np.ndarray  # [features, classes]

    @property
    def reads(self) -> Reads:
        return _READS | Reads.where(weights=self.arc_weights is not None)

    def probabilities(self, posts: Posts) -> np.ndarray:
        nodes, rows, of_post = self.rows(posts)
        scores = self.features(nodes, rows) @ self.weights
        return self.for_each_seed(softmax(scores.astype(float), axis=1)[of_post])

    def counts(self, block: Block, nodes: np.ndarray, rows: Rows) -> sparse.csr_array:
        """Returns a block's [nodes, users] counts of contacts.

        An untyped block has self-loops, so that the two ends of an edge share their features.
        """
        values = rows.relations & np.uint32(block.bits) > 0 if block.bits else np.ones(1)
        if block.is_weighted and self.arc_weights is not None:
            values = np.log1p(edge_weights_of(self.arc_weights[rows.entries]) / self.unit)
        matrix, linked = matrix_of(self.graph, rows, len(nodes), values), np.unique(rows.owners)
        own = (np.ones(len(linked), np.float32), (linked, nodes[linked]))
        return matrix if block.bits else matrix + sparse.csr_array(own, matrix.shape)

    def features(self, nodes: np.ndarray, rows: Rows) -> sparse.csr_array:
        parts = []
        for block, (users, idf) in zip(self.blocks, self._vocabularies, strict=True):
            counts = self.counts(block, nodes, rows)
            counts.data *= idf[counts.indices]
            inplace_csr_row_normalize_l2(counts)
            parts.append(counts[:, users])
        return sparse.hstack(parts, "csr")

    @cached_property
    def _vocabularies(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each block, the users who are its features, and the IDF of every user."""
        vocabularies = []
        for number in range(len(self.blocks)):
            own = self.contacts[:, 0] == number
            idf = np.full(len(self.graph.users), self.idf[-1])
            idf[users := self.contacts[own, 1]] = self.idf[:-1][own]
            vocabularies.append((users, idf))
        return vocabularies

    def influences(self, nodes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.linalg.norm(self.weights, axis=1)
        places = np.arange(len(sizes)), self.contacts[:, 1]
        by_user = sparse.csr_array((sizes, places), (len(sizes), len(self.graph.users)))
        terms = self.features(nodes, rows) @ by_user
        owners = np.append(np.arange(len(nodes)), rows.owners)
        found = terms[owners, np.append(nodes, self.graph.neighbours[rows.entries])]
        return found[: len(nodes)], found[len(nodes) :]

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        graph, arc_weights, _ = edges.joined_to(self.graph, self.arc_weights)
        blocks, users = self.contacts.T
        contacts = np.column_stack([blocks, graph.nodes_of(self.graph.users)[users]])
        wider = replace(self, graph=graph, arc_weights=arc_weights, contacts=contacts)
        return wider, self.count_placed(graph)

    def state(self) -> Checkpoint:
        described = {"blocks": list(map(list, self.blocks)), "unit": self.unit}
        arrays = {"contacts": self.contacts, "idf": self.idf, "weights": self.weights}
        arrays |= {} if self.arc_weights is None else {"ties": self.arc_weights}
        return self.graph.state() | Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        blocks = [Block(*block) for block in described["blocks"]]
        edges = UserGraph.restore(state), blocks, arrays.get("ties"), described["unit"]
        return cls(described["seeds"], *edges, *(arrays[k] for k in ("contacts", "idf", "weights")))


class ContactsEstimator(Estimator):
    """Blends regressions on all contacts, on contacts by type and direction, and by weight."""

    is_cross_validated = True
    flags = frozenset({"edge_weights"})

    @property
    def reads(self) -> Reads:
        return _READS | Reads.where(weights=self.settings.users.edge_weights)

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        authors = np.unique(corpus.authors[corpus.with_author(corpus.post_rows)])
        edges = float(corpus.graph.degrees[authors].sum())
        return edges * len(split.classes) * _SECONDS_PER_EDGE_AND_CLASS

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        nodes, owners = np.unique(folded.nodes, return_inverse=True)
        rows = rows_of(corpus.graph, nodes)
        most = MOST_COEFFICIENTS // len(folded.classes)
        model = _with_contacts(_unfitted(corpus, Reads.WEIGHTS in self.reads), nodes, rows, most)
        features, of_feature = model.features(nodes, rows), model.contacts[:, 0]
        variants = [[0], *([n] for n, block in enumerate(model.blocks) if block.is_weighted)]
        if typed := [n for n, block in enumerate(model.blocks) if block.bits]:
            variants.append([0, *typed])
        found = []
        for blocks in variants:
            is_read = np.isin(of_feature, blocks)
            size = np.sum(features.power(2) @ is_read) / max(len(np.unique(rows.owners)), 1)
            variant = Variant(_PENALTY, variances=is_read / max(size, 1))
            found.append(cross_fitted(features, folded, variant, owners))
        scores, weights, _ = blended(found, folded, is_social=True)
        model = replace(model, weights=weights.astype(np.float32))
        return Fit.cross_validated(model, scores, is_linked(corpus, folded))


def contact_features(corpus: Corpus, nodes: np.ndarray) -> sparse.csr_array:
    """Returns these users' contacts of all types and directions, as unit vectors."""
    rows = rows_of(corpus.graph, nodes)
    model = _with_contacts(_unfitted(corpus, is_weighted=False), nodes, rows, MOST_TERMS)
    return normalize(model.features(nodes, rows))


def _unfitted(corpus: Corpus, is_weighted: bool) -> ContactsModel:
    graph, blocks, arc_weights, unit = corpus.graph, [Block()], None, 1.0
    for name in graph.types:
        both = graph.bits_of(name)
        if np.any(~np.isin(graph.relations & both, [0, int(both)])):
            blocks += [Block(int(graph.bits_of(name, way))) for way in (OUTWARD, INWARD)]
        elif len(graph.types) > 1:
            blocks.append(Block(int(both)))
    if is_weighted and graph.edge_count:
        arc_weights = corpus.arc_weights_or_ones
        unit = float(np.median(edge_weights_of(arc_weights)))
        blocks.append(Block(is_weighted=True))
    return ContactsModel([0], graph, blocks, arc_weights, unit, *np.zeros((3, 0)))


def _with_contacts(model: ContactsModel, nodes: np.ndarray, rows: Rows, most: int) -> ContactsModel:
    """Makes these authors' contacts the model's features, up to the `most` commonest."""
    users = len(model.graph.users)
    keys = [
        model.counts(block, nodes, rows).indices + np.int64(n) * users
        for n, block in enumerate(model.blocks)
    ]
    distinct, authors = np.unique(np.concatenate([*keys, [0]]), return_counts=True)
    kept = np.sort(np.argsort(-authors, kind="stable")[:most])
    idf = 1 + np.log((1 + len(nodes)) / (1 + np.concatenate([authors[kept], [0]])))
    contacts = np.column_stack(np.divmod(distinct[kept], users)).astype(np.int32)
    return replace(model, contacts=contacts, idf=idf.astype(np.float32))
