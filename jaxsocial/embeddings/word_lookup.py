"""The word vectors that a BiLSTM reads: those of a file, or else learned from the corpus."""

from pathlib import Path

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.embeddings.lookup import WORD_SCALE, Lookup, Scaling, half_whitened
from jaxsocial.embeddings.named_vectors import find_word_vectors
from jaxsocial.embeddings.text_vectors import learn_word_vectors
from jaxsocial.errors import InputError
from jaxsocial.store.cache import cache_of_this_host
from jaxsocial.training.batches import with_reserved_rows
from jaxsocial.training.context import Context
from jaxsocial.training.problem import EmbeddingTable

_LEARNED_DIMENSIONS, _MIN_COUNT = 100, 2


def learned_words(corpus: Corpus, split: Split, context: Context) -> Lookup:
    rows = split.learnable_rows(corpus)
    texts, shared = corpus.documents.select(rows), corpus.shared_words(rows)
    vocabulary = [word for word in texts.frequent_words(_MIN_COUNT) if word in shared]
    if not vocabulary:
        raise InputError("No word is in two authors' training posts. Give --word_vectors.")
    context.notes.add(
        f"No --word_vectors: vectors of {len(vocabulary):,} words are learned from the "
        "training text. Pretrained ones usually do better."
    )
    arguments = texts.in_vocabulary(vocabulary), _LEARNED_DIMENSIONS, context.data_seed
    (vectors,) = context.cached("word2vec", learn_word_vectors, *arguments)
    table = EmbeddingTable(with_reserved_rows(half_whitened(vectors)), trains=True)
    return Lookup(vocabulary, table)


def lexicon_of(word_vectors: str, cache_folder: str | None) -> Lexicon:
    cache = cache_of_this_host(cache_folder)
    return Lexicon.of(find_word_vectors(word_vectors), cache)


def given_words(word_vectors: str, corpus: Corpus, split: Split, context: Context) -> Lookup:
    """Looks words up in the file, and draws random vectors for training words that it lacks.

    A word of only one author is "borrowed": a saved model omits it, and reads it from the file.
    """
    texts = corpus.documents.select(corpus.post_rows)
    words = texts.frequent_words(1)
    lexicon = lexicon_of(word_vectors, context.cache_folder)
    given = lexicon.vectors_of(set(words), strict=True)
    shared = corpus.shared_words(split.train.rows)
    covered = texts.in_vocabulary(given).counts().sum() / len(texts.tokens)
    context.notes.add(
        f"{Path(word_vectors).name} covers {len(given):,} of {len(words):,} words "
        f"({len(given) / len(words):.1%}), and {covered:.1%} of tokens."
    )
    training, found = corpus.documents.select(split.train.rows), np.stack(list(given.values()))
    seen = training.in_vocabulary(given).counts() > 0
    scaling = Scaling.of(found[seen] if seen.any() else found, WORD_SCALE)
    unlisted = shared - given.keys()
    lacking = [word for word in training.frequent_words(_MIN_COUNT) if word in unlisted]
    rng = np.random.default_rng(context.data_seed)
    made = rng.normal(0, WORD_SCALE, (len(lacking), found.shape[1]))
    names, vectors = [*given, *lacking], np.concatenate([scaling.apply(found), made])
    is_borrowed = np.array([word not in shared for word in names])
    order = np.argsort(is_borrowed, kind="stable")
    table = EmbeddingTable(with_reserved_rows(vectors[order]))
    return Lookup([names[row] for row in order.tolist()], table, scaling, int(is_borrowed.sum()))
