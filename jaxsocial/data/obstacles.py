"""Explains why a model that needs authors, timelines or a graph cannot run on a corpus."""

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split


def missing_input(reads: Reads, corpus: Corpus, split: Split) -> str | None:
    graph, authors = corpus.graph, corpus.authors[corpus.with_author(corpus.post_rows)]
    if Reads.GRAPH in reads and not graph.edge_count:
        return "the corpus has no edges"
    if Reads.GRAPH in reads and len(authors) and not graph.degrees[authors].any():
        author, linked = graph.users[authors[0]], graph.users[graph.neighbours[0]]
        return f"no author (such as {author!r}) is among the edges' ids (such as {linked!r})"
    authored = corpus.with_author(split.learnable_rows(corpus))
    if Reads.TIMELINES in reads and not corpus.documents.lengths[authored].any():
        return "no training or timeline post has both an author and text"
    if Reads.AUTHOR in reads and not len(corpus.with_author(split.train.rows)):
        return "no training post has an author"
    return None
