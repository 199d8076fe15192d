"""Paper A's LING+PV: Paragraph Vector, with all that an author has written as one paragraph."""

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.text_vectors import (
    PARAGRAPH_MIN_COUNT,
    paragraph_epochs,
    paragraph_vectors,
)
from jaxsocial.training.context import Context
from jaxsocial.users.source import UserSource, UserVectors


class ParagraphUsers(UserSource):
    title, reads = "Paragraph Vector", Reads.TIMELINES
    flags = frozenset({"user_dimensions", "pv_epochs"})

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        """Learns from each author's timeline, or from their training posts if they have none."""
        train, timelines, authors = split.train.rows, corpus.timeline_rows, corpus.authors
        without_timeline = train[~np.isin(authors[train], authors[timelines])]
        rows = corpus.with_author(np.append(timelines, without_timeline))
        texts = corpus.documents.select(rows)
        # A tiny corpus falls back on all words, or it would have no vocabulary at all.
        vocabulary = texts.frequent_words(PARAGRAPH_MIN_COUNT) or texts.frequent_words(1)
        source = "timelines, or else training posts" if len(timelines) else "training posts"
        context.notes.add(f"{self.title} reads the authors' {source}.")
        epochs = self.settings.pv_epochs or paragraph_epochs(texts)
        settings = self.settings.user_dimensions, epochs, context.data_seed
        arguments = texts.in_vocabulary(vocabulary), authors[rows], *settings
        return UserVectors(*context.cached(self.title, paragraph_vectors, *arguments))
