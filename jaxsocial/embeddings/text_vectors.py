"""word2vec and Paragraph Vector through gensim, on one thread so that a seed repeats."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from tqdm import tqdm

from jaxsocial.data.documents import Documents
from jaxsocial.embeddings.config import epochs_for, subsampling_for
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.runtime.threads import stop_if_abandoned

PARAGRAPH_MIN_COUNT = 5
_PAPER_PARAGRAPH_EPOCHS, _SUBSAMPLING = 30, 1e-3
# The classifier trains its word vectors further, so they need fewer epochs.
_WORD_TOKEN_BUDGET = 5_000_000


def word_epochs(documents: Documents) -> int:
    return epochs_for(len(documents.tokens), 1, _WORD_TOKEN_BUDGET)


def learn_word_vectors(documents: Documents, dimensions: int, seed: int) -> np.ndarray:
    """Learns CBOW vectors for `documents.words`, which must all occur."""
    sentences = [piece for words in documents.spelled() for piece in _pieces(words)]
    model = partial(Word2Vec, sentences, vector_size=dimensions, seed=seed)
    return _train(model, "word2vec", documents, word_epochs(documents)).wv[documents.words]


def paragraph_epochs(documents: Documents) -> int:
    return epochs_for(len(documents.tokens), _PAPER_PARAGRAPH_EPOCHS)


def paragraph_vectors(
    documents: Documents, authors: np.ndarray, dimensions: int, epochs: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the distinct `authors`, and for each a PV-DBOW vector of all their documents."""
    users, tags = np.unique(authors, return_inverse=True)
    tagged = [
        TaggedDocument(piece, [tag])
        for words, tag in zip(documents.spelled(), tags.tolist(), strict=True)
        for piece in _pieces(words)
    ]
    model = partial(Doc2Vec, tagged, dm=0, vector_size=dimensions, seed=seed)
    return users, _train(model, "Paragraph Vector", documents, epochs).dv.vectors


def _train(model: Callable[..., Any], title: str, documents: Documents, epochs: int) -> Any:
    sample = subsampling_for(len(documents.tokens), _SUBSAMPLING)
    with progress_bar(title, epochs, "epoch") as bar:
        callbacks = [_EpochProgress(bar)]
        return model(min_count=1, sample=sample, epochs=epochs, workers=1, callbacks=callbacks)


def _pieces(words: list[str]) -> Iterator[list[str]]:
    """Splits a long document, since gensim silently ignores words beyond its limit."""
    for start in range(0, max(len(words), 1), MAX_WORDS_IN_BATCH):
        yield words[start : start + MAX_WORDS_IN_BATCH]


class _EpochProgress(CallbackAny2Vec):
    def __init__(self, bar: tqdm) -> None:
        self._bar = bar

    def on_epoch_end(self, model: Word2Vec) -> None:
        self._bar.update()
        stop_if_abandoned()
