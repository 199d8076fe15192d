"""Times the quick text models beside scikit-learn's TF-IDF and ridge regression, on the same folds.

Each program reads the texts, and fits five folds and then all posts. Ours blends three regressions,
so the peer is timed with one and with three.
"""

import argparse
from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from timing import in_turns, titled

from jaxsocial.data.config import DataConfig
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.table import estimator_of
from jaxsocial.estimators.tfidf import CHARACTERS_READ
from jaxsocial.report.text import table
from jaxsocial.study.data import StudyData
from jaxsocial.training.context import Context

_TERMS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2)},
    "characters": {
        "analyzer": "char_wb",
        "ngram_range": (2, 5),
        "preprocessor": lambda text: text[:CHARACTERS_READ].lower(),
    },
}
_PENALTIES, _TOLERANCE, _ROUNDS = (0.7, 1.5, 2.0), 1e-2, 3
_HEADER = ("Corpus", "Model", "Seconds", "Ratio to one regression", "Ratio to three")


def ours(model: str, corpus: Corpus, split: FoldedSplit) -> None:
    if model == "words":  # the corpus has its tokens already, but the peer's time includes them
        Documents.from_texts(corpus.posts(split.rows).texts or (), Tokenizer())
    estimator_of(model, ModelsConfig()).fit(corpus, split, Context())


def peer(model: str, corpus: Corpus, split: FoldedSplit, regressions: int) -> None:
    vectoriser = TfidfVectorizer(min_df=2, sublinear_tf=True, dtype=np.float32, **_TERMS[model])
    features = vectoriser.fit_transform(corpus.posts(split.rows).texts)
    for penalty in _PENALTIES[:regressions]:
        for trains in split.folds.trains.T:
            ridge = RidgeClassifier(penalty, tol=_TOLERANCE)
            ridge.fit(features[trains], split.labels[trains]).decision_function(features)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="corpus folders")
    rows = []
    for folder in parser.parse_args().corpora:
        data = StudyData.load(DataConfig(task="custom", data=folder), reads=Reads.RAW_TEXT)
        split = FoldedSplit.of(data.corpus, data.split, Context())
        for model in _TERMS:
            job = model, data.corpus, split
            works = partial(ours, *job), partial(peer, *job, 1), partial(peer, *job, 3)
            own, *peers = in_turns(works, _ROUNDS)
            ratios = (f"{seconds / own:.2f}" for seconds in peers)
            rows.append((data.dataset.name, model, f"{own:.2f}", *ratios))
    print(table(titled("The quick text models", "scikit-learn"), rows, _HEADER))


if __name__ == "__main__":
    main()
