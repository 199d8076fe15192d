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
from jaxsocial.training.problem import Table

_LEARNED_DIMENSIONS, _MIN_COUNT = 100, 2


def learned_words(corpus: Corpus, split: Split, context: Context) -> Lookup:
    texts = corpus.documents.select(split.learnable_rows(corpus))
    vocabulary = texts.frequent_words(_MIN_COUNT)
    if not vocabulary:
        raise InputError("No word occurs twice in the training posts. Give --word_vectors.")
    context.notes.add(
        f"No --word_vectors: vectors of {len(vocabulary):,} words are learned from the "
        "training text. Pretrained ones usually do better."
    )
    arguments = texts.in_vocabulary(vocabulary), _LEARNED_DIMENSIONS, context.data_seed
    (vectors,) = context.cached("word2vec", learn_word_vectors, *arguments)
    return Lookup(vocabulary, Table(with_reserved_rows(half_whitened(vectors)), trains=True))


def lexicon_of(word_vectors: str, cache_folder: str | None) -> Lexicon:
    cache = cache_of_this_host(cache_folder)
    return Lexicon.of(find_word_vectors(word_vectors), cache)


def given_words(word_vectors: str, corpus: Corpus, split: Split, context: Context) -> Lookup:
    """Words of the file, and random vectors for training words that it lacks."""
    texts = corpus.documents.select(corpus.post_rows)
    words = texts.frequent_words(1)
    given = lexicon_of(word_vectors, context.cache_folder).vectors_of(set(words), strict=True)
    covered = texts.in_vocabulary(given).counts().sum() / len(texts.tokens)
    context.notes.add(
        f"{Path(word_vectors).name} covers {len(given):,} of {len(words):,} words "
        f"({len(given) / len(words):.1%}), and {covered:.1%} of tokens."
    )
    training, found = corpus.documents.select(split.train.rows), np.stack(list(given.values()))
    seen = training.in_vocabulary(given).counts() > 0
    scaling = Scaling.of(found[seen] if seen.any() else found, WORD_SCALE)
    lacking = [word for word in training.frequent_words(_MIN_COUNT) if word not in given]
    rng = np.random.default_rng(context.data_seed)
    made = rng.normal(0, WORD_SCALE, (len(lacking), found.shape[1]))
    vectors = with_reserved_rows(np.concatenate([scaling.apply(found), made]))
    return Lookup([*given, *lacking], Table(vectors), scaling)
