"""The rows that need no network: label frequencies, and TF-IDF with logistic regression."""

import itertools

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.trained import Fit, TrainedModel
from jaxsocial.runtime.progress import progress_bar

_LINEAR_GRID = list(itertools.product((None, "balanced"), (0.3, 1.0, 3.0, 10.0, 30.0)))
MOST_TERMS = 200_000


def fit_frequency(features: Features) -> Fit:
    inputs, seeds = features.inputs, features.config.seed_numbers
    counts = np.bincount(inputs.labels("train"), minlength=len(inputs.corpus.classes))
    model = TrainedModel({"seeds": seeds}, {"counts": counts})
    guesses = apply_frequency(model, inputs.posts("validation")).argmax(axis=2)
    scores = [inputs.metric(inputs.labels("validation"), run) for run in guesses]
    return Fit(model, {"validation": scores, "epochs": [0] * len(seeds)})


def apply_frequency(model: TrainedModel, posts: Posts) -> np.ndarray:
    """Each seed draws labels by their frequency in training, and is sure of them."""
    shares = model.arrays["counts"] / model.arrays["counts"].sum()
    return np.stack(
        [
            np.random.default_rng(seed).multinomial(1, shares, len(posts.authors))
            for seed in model.description["seeds"]
        ]
    )


def fit_linear(features: Features) -> Fit:
    """Chooses the penalty and the class weights on validation. Every seed gets the same model."""
    inputs, seeds = features.inputs, features.config.seeds
    vectorizer = tfidf_of_words(max_features=MOST_TERMS)
    train = vectorizer.fit_transform(inputs.posts("train").documents.spelled())
    validation = vectorizer.transform(inputs.posts("validation").documents.spelled())
    trials = []
    # The solver's products are too small for threads, which only spin against each other.
    with progress_bar("linear", len(_LINEAR_GRID), "fit") as bar, threadpool_limits(1):
        for class_weight, c in _LINEAR_GRID:
            regression = LogisticRegression(C=c, class_weight=class_weight, max_iter=1000)
            regression.fit(train, inputs.labels("train"))
            score = inputs.metric(inputs.labels("validation"), regression.predict(validation))
            trials.append((score, regression))
            bar.update()
    score, best = max(trials, key=lambda trial: trial[0])

    model = TrainedModel(
        {"terms": vectorizer.get_feature_names_out().tolist()},
        {"idf": vectorizer.idf_, **coefficients_of(best, len(inputs.corpus.classes))},
    )
    chosen = {"C": best.C, "class_weight": best.class_weight}
    return Fit(model, {"validation": [score] * seeds, "epochs": [0] * seeds, "chosen": chosen})


def apply_linear(model: TrainedModel, posts: Posts) -> np.ndarray:
    vectorizer = tfidf_of_words(vocabulary=model.description["terms"])
    vectorizer.idf_ = model.arrays["idf"]
    tfidf = vectorizer.transform(posts.documents.spelled())
    probabilities = softmax(tfidf @ model.arrays["weights"] + model.arrays["bias"], axis=1)
    return np.broadcast_to(probabilities, (len(model.description["seeds"]), *probabilities.shape))


def coefficients_of(regression: LogisticRegression, classes: int) -> dict[str, np.ndarray]:
    """With two classes scikit-learn keeps only the second one's weights."""
    scored = regression.classes_[-len(regression.coef_) :]
    weights, bias = np.zeros((regression.coef_.shape[1], classes)), np.full(classes, -np.inf)
    bias[regression.classes_] = 0
    weights[:, scored], bias[scored] = regression.coef_.T, regression.intercept_
    return {"weights": weights, "bias": bias}


def tfidf_of_words(**vocabulary: object) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=_words_and_pairs, sublinear_tf=True, **vocabulary)


def _words_and_pairs(words: list[str]) -> list[str]:
    return words + [" ".join(pair) for pair in itertools.pairwise(words)]
