"""Word and user vectors in gensim, as the benchmarks' peers train them."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
from gensim.models import Word2Vec

from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.graph.user_graph import UserGraph


def gensim_cbow(stream: TokenStream, config: SocializedConfig, epochs: int) -> Callable[[], object]:
    """Training on the very tokens that the `stream` draws from, with a worker on every core."""
    texts = stream.documents.select(np.arange(len(stream.documents)))
    words = np.array(stream.documents.words, object)
    sentences = [
        words[one[one >= 0]].tolist() for one in np.split(texts.tokens, texts.offsets[1:-1])
    ]
    model = Word2Vec(
        vector_size=config.dimensions,
        window=config.window,
        negative=config.negatives,
        sample=stream.subsampling,
        min_count=1,
        workers=os.cpu_count(),
    )
    model.build_vocab(sentences)
    assert model.corpus_total_words == stream.counts.sum()
    return partial(model.train, sentences, total_examples=len(sentences), epochs=epochs)


def gensim_node2vec(
    graph: UserGraph, dimensions: int, config: Node2VecConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Users and their vectors, with p = q = 1, whose walks NumPy draws all at once."""
    rng, connected = np.random.default_rng(0), np.flatnonzero(graph.degrees)
    steps = [rng.permutation(np.tile(connected, config.n2v_walks))]
    while len(steps) < config.n2v_length:
        chosen = graph.offsets[steps[-1]] + rng.integers(graph.degrees[steps[-1]])
        steps.append(graph.neighbours[chosen])
    model = Word2Vec(
        np.transpose(steps).tolist(),
        vector_size=dimensions,
        window=config.n2v_window,
        sg=1,
        min_count=1,
        epochs=config.epochs,
        workers=os.cpu_count(),
    )
    return np.array(model.wv.index_to_key), model.wv.vectors
