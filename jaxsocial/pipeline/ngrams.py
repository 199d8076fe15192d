"""`linear` with --characters, --topic or --class_weights."""

import copy
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from jaxsocial.pipeline.baselines import (
    MOST_TERMS,
    apply_linear,
    coefficients_of,
    fit_linear,
    tfidf_of_words,
)
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.trained import Fit, TrainedModel
from jaxsocial.runtime.progress import progress_bar

_PENALTIES = (0.3, 1.0, 3.0, 10.0)  # C. Each fit starts from the one before
_CHARACTERS_READ = 1000


def fit_any_linear(features: Features) -> Fit:
    asked = features.config.extensions
    is_extended = asked.characters or asked.topic or asked.class_weights
    return _fit(features) if is_extended else fit_linear(features)


def apply_any_linear(model: TrainedModel, posts: Posts) -> np.ndarray:
    return (_apply if "ngrams" in model.description else apply_linear)(model, posts)


def _fit(features: Features) -> Fit:
    inputs, asked, seeds = features.inputs, features.config.extensions, features.config.seeds
    posts, kinds = inputs.posts("train"), ["words", *["characters"] * asked.characters]
    vectorizers = {kind: _vectorizer(kind, max_features=MOST_TERMS) for kind in kinds}
    train = sparse.hstack(
        [one.fit_transform(_read(kind, posts)) for kind, one in vectorizers.items()]
    )
    description = {
        "ngrams": {kind: one.get_feature_names_out().tolist() for kind, one in vectorizers.items()},
        "topics": sorted(set(filter(None, posts.topics or ()))) if asked.topic else [],
        "reads_topic": asked.topic,
    }
    model = TrainedModel(
        description, {"idf": {kind: one.idf_ for kind, one in vectorizers.items()}}
    )
    if description["topics"]:
        model.arrays["crossed"] = np.unique(_crossed(model, train, posts)[1][1])
    train, validation = (
        _with_topics(model, train, posts),
        _matrix(model, inputs.posts("validation")),
    )

    balance, trials = "balanced" if asked.class_weights else None, []
    regression = LogisticRegression(class_weight=balance, max_iter=1000, tol=3e-4, warm_start=True)
    with progress_bar("linear", len(_PENALTIES), "fit", _PENALTIES) as grid, threadpool_limits(1):
        for c in grid:
            regression.set_params(C=c).fit(train, inputs.labels("train"))
            score = inputs.metric(inputs.labels("validation"), regression.predict(validation))
            trials.append((score, copy.deepcopy(regression)))
    score, best = max(trials, key=lambda trial: trial[0])
    model.arrays.update(coefficients_of(best, len(inputs.corpus.classes)))
    chosen = {"C": best.C, "class_weight": balance}
    return Fit(model, {"validation": [score] * seeds, "epochs": [0] * seeds, "chosen": chosen})


def _apply(model: TrainedModel, posts: Posts) -> np.ndarray:
    logits = _matrix(model, posts) @ model.arrays["weights"] + model.arrays["bias"]
    return np.broadcast_to(
        softmax(logits, axis=1), (len(model.description["seeds"]), *logits.shape)
    )


def _vectorizer(kind: str, **vocabulary: object) -> Any:
    vectorizer = tfidf_of_words(**vocabulary)
    if kind == "characters":
        vectorizer.set_params(analyzer="char_wb", ngram_range=(2, 5))
    return vectorizer


def _read(kind: str, posts: Posts) -> Any:
    if kind == "words":
        return posts.documents.spelled()
    return (text[:_CHARACTERS_READ] for text in posts.texts or ())


def _matrix(model: TrainedModel, posts: Posts) -> sparse.csr_array:
    parts = []
    for kind in sorted(model.description["ngrams"], reverse=True):
        vectorizer = _vectorizer(kind, vocabulary=model.description["ngrams"][kind])
        vectorizer.idf_ = model.arrays["idf"][kind]
        parts.append(vectorizer.transform(_read(kind, posts)))
    return _with_topics(model, sparse.hstack(parts), posts)


def _with_topics(model: TrainedModel, terms: Any, posts: Posts) -> sparse.csr_array:
    """Each term counts again within its topic, if training had it there (Daumé, 2007)."""
    if "crossed" not in model.arrays:
        return sparse.csr_array(terms)
    known, (values, (rows, keys)) = model.arrays["crossed"], _crossed(model, terms, posts)
    columns = np.searchsorted(known, keys).clip(max=len(known) - 1)
    kept = known[columns] == keys
    crossed = (values[kept], (rows[kept], columns[kept]))
    return sparse.hstack([terms, sparse.csr_array(crossed, (terms.shape[0], len(known)))], "csr")


def _crossed(model: TrainedModel, terms: Any, posts: Posts) -> tuple[np.ndarray, tuple]:
    """Values, rows, and a number for each pair of topic and term. One term is in every post."""
    numbers = {topic: number for number, topic in enumerate(model.description["topics"])}
    topics = np.array([numbers.get(one, -1) for one in posts.topics or [None] * terms.shape[0]])
    entries = sparse.hstack([terms, np.ones((terms.shape[0], 1))], "coo")
    kept = topics[entries.row] >= 0
    keys = topics[entries.row] * entries.shape[1] + entries.col
    return entries.data[kept], (entries.row[kept], keys[kept])
