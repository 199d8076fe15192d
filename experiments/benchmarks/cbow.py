"""Times an epoch of CBOW, and of SR-BRW at the paper's n and l, beside gensim's CBOW."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from timing import in_turns, timed, titled

from jaxsocial.data.config import DataConfig
from jaxsocial.data.documents import Documents
from jaxsocial.data.simulate import community_edges, zipf_ranks
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import trial_of
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import Trainer
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.study.data import StudyData

_EPOCHS, _SUBSAMPLING, _LAMBDA = 5, 1e-4, 0.01
_CONFIG = SocializedConfig(epochs=_EPOCHS, subsampling=_SUBSAMPLING)
_METHODS, _ROUNDS = ("w2v", "brw"), 3
# Yelp's proportions, at a two-hundredth of its size.
_USERS, _MEAN_DEGREE, _REVIEWS, _REVIEW_LENGTH, _WORDS = 5000, 30, 20_000, 118, 50_000
_HEADER = ("Corpus", "Method", "Compiling, s", "Epoch, s", "gensim's CBOW, s", "Ratio of speeds")

Texts = tuple[Documents, np.ndarray, UserGraph]  # with each document's author


def corpus_texts(folder: str) -> Texts:
    data = StudyData.load(DataConfig(task="custom", data=folder))
    corpus, rows = data.corpus, data.split.learnable_rows(data.corpus)
    return corpus.documents.select(rows), corpus.authors[rows], corpus.graph


def yelp_like_texts() -> Texts:
    rng = np.random.default_rng(0)
    popularity = 1 + rng.pareto(1.6, _USERS)
    pairs = community_edges(rng, np.zeros(_USERS), popularity, _MEAN_DEGREE, homophily=0)
    authors = rng.choice(_USERS, _REVIEWS, p=popularity / popularity.sum()).astype(np.int32)
    documents = Documents(
        words=[f"w{rank}" for rank in range(_WORDS)],
        tokens=zipf_ranks(rng, _WORDS, _REVIEWS * _REVIEW_LENGTH).astype(np.int32),
        offsets=np.arange(_REVIEWS + 1) * _REVIEW_LENGTH,
    )
    return documents, authors, UserGraph.from_pairs([f"{n:05}" for n in range(_USERS)], pairs)


def our_training(method: str, texts: Texts) -> Callable[[], object]:
    """One seed from start to end, with the preparation of its batches."""
    documents, authors, graph = texts
    everyone = np.ones(len(graph.users), bool)
    pairs = SocialPairs(METHODS[method], _CONFIG, graph, everyone, authors)
    stream = TokenStream(documents, documents.counts(), _SUBSAMPLING)
    trainer = Trainer(stream, pairs, order_seed=0, title=method, q_is_one=_CONFIG.q == 1)
    return partial(trainer.train, [trial_of(_CONFIG, 0, _LAMBDA)], None, lambda _: None)


def peer_training(documents: Documents) -> Callable[[], object]:
    sentences = list(documents.spelled())
    model = Word2Vec(
        vector_size=_CONFIG.dimensions,
        window=_CONFIG.window,
        negative=_CONFIG.negatives,
        sample=_SUBSAMPLING,
        min_count=1,
        workers=os.cpu_count(),
    )
    model.build_vocab(sentences)
    return partial(model.train, sentences, total_examples=len(sentences), epochs=_EPOCHS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", help="corpus folders with edges")
    folders = parser.parse_args().corpora
    prepare_cpu()
    corpora = {Path(folder).name: corpus_texts(folder) for folder in folders}
    corpora["Yelp-like (SIMULATED DATA)"] = yelp_like_texts()
    rows = []
    for name, (documents, authors, graph) in corpora.items():
        documents = documents.in_vocabulary(documents.frequent_words(_CONFIG.min_count))
        ours = {method: our_training(method, (documents, authors, graph)) for method in _METHODS}
        firsts = [timed(train)[0] for train in ours.values()]
        peer, *steady = in_turns([peer_training(documents), *ours.values()], _ROUNDS)
        for method, first, seconds in zip(ours, firsts, steady, strict=True):
            figures = seconds / _EPOCHS, peer / _EPOCHS, peer / seconds
            rows.append((name, method, f"{first - seconds:.0f}", *(f"{x:.2f}" for x in figures)))
    print(table(titled("An epoch of word embeddings", "gensim"), rows, _HEADER))


if __name__ == "__main__":
    main()
