"""Gathers what paper B's hierarchical models read of a batch of posts."""

from collections.abc import Sequence

import numpy as np

from jaxsocial.data.documents import Documents
from jaxsocial.graph.user_graph import concatenated_ranges
from jaxsocial.nn.hierarchical import DocumentInputs
from jaxsocial.training.batches import Collate, Collated
from jaxsocial.training.collate import collate_tokens, distinct_rows, ragged_to_padded

_ENDS = {".", "!", "?", "...", "。", "！", "？"}
# A longer sentence is read in pieces, so that it does not widen every batch.
LONGEST_SENTENCE = 32


def split_sentences(documents: Documents) -> tuple[Documents, np.ndarray]:
    """Returns all sentences, and [documents + 1] offsets of the documents among them."""
    ends = np.array([word in _ENDS for word in documents.words] + [False])[documents.tokens]
    after_an_end = np.flatnonzero(ends[:-1] & ~ends[1:]) + 1
    bounds = np.union1d(after_an_end, documents.offsets)
    pieces = -(-np.diff(bounds) // LONGEST_SENTENCE)
    within = concatenated_ranges(np.zeros_like(pieces), pieces)
    offsets = np.append(np.repeat(bounds[:-1], pieces) + within * LONGEST_SENTENCE, bounds[-1])
    sentences = Documents(documents.words, documents.tokens, offsets)
    return sentences, np.searchsorted(offsets, documents.offsets)


def sentence_collate(
    documents: Documents, vocabulary: Sequence[str], authors: np.ndarray | None
) -> Collate:
    sentences, offsets = split_sentences(documents)
    sentences = sentences.in_vocabulary(vocabulary)

    def collate(posts: np.ndarray) -> Collated:
        counts = offsets[posts + 1] - offsets[posts]
        texts = sentences.select(concatenated_ranges(offsets[posts], counts))
        words, tokens = collate_tokens(texts)
        inputs = DocumentInputs(
            tokens=tokens,
            lengths=texts.lengths,
            sentences=ragged_to_padded(np.arange(len(texts)), counts),
            sentence_counts=counts,
            owners=np.repeat(np.arange(len(posts)), counts),
        )
        if authors is None:
            return Collated({"words": words}, inputs)
        users, positions = distinct_rows(authors[posts])
        return Collated({"words": words, "users": users}, inputs._replace(authors=positions))

    return collate
