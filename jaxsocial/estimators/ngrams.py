"""`linear`: logistic regression on TF-IDF. Every seed gets the same model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.errors import InputError
from jaxsocial.estimators.ensemble.calibration import calibrated
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.ngram_model import NgramModel
from jaxsocial.estimators.terms import TermsEstimator
from jaxsocial.estimators.tfidf import CHARACTERS, WORDS, Tfidf
from jaxsocial.evaluation.logistic import penalty
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.training.context import Context

_INVERSE_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)  # scikit-learn's C
# L-BFGS holds some thirty copies of the coefficients. Past this many, ridge regression is used.
_MOST_FOR_LOGISTIC = 3_000_000


class NgramEstimator(Estimator):
    """A logistic regression whose penalty and class weighting are chosen on validation."""

    flags = frozenset({"characters", "topic", "class_weights", "calibrate"})

    @property
    def reads(self) -> Reads:
        asked = self.settings.extensions
        return Reads.TEXT | Reads.where(raw_text=asked.characters, topic=asked.topic)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        asked = self.settings.extensions
        posts, writers = corpus.posts(split.train.rows), corpus.writers_of(split.train.rows)
        kinds = WORDS, *[CHARACTERS] * asked.characters
        tfidf, train = Tfidf.fit(posts, writers, kinds, asked.topic)
        if len(tfidf.terms) < len(kinds):
            raise InputError("No word is in two authors' training posts.")
        if train.shape[1] * np.count_nonzero(split.class_counts) > _MOST_FOR_LOGISTIC:
            context.notes.add(f"With so many terms and classes, {self.name} is a ridge regression.")
            return TermsEstimator(self.name, self.settings, kinds).fit(corpus, split, context)
        validation = tfidf.matrix(corpus.posts(split.validation.rows))
        grid, regression = self._search()
        trials = []
        # The solver's products are too small for threads, which only spin against each other.
        with progress_bar(context.title, len(grid), "fit", grid) as cells, threadpool_limits(1):
            for cell in cells:
                regression.set_params(**penalty(cell["C"]), class_weight=cell["class_weight"])
                regression.fit(train, split.train.labels)
                score = split.metric(split.validation.labels, regression.predict(validation))
                trials.append((score, cell, _coefficients(regression, len(split.classes))))
        _, chosen, coefficients = max(trials, key=lambda trial: trial[0])
        model = NgramModel(context.seeds, tfidf, *coefficients)
        fit = Fit.validated(model, corpus, split)
        fit.record.chosen = chosen
        return calibrated(fit, split, self.settings)

    def _search(self) -> tuple[list[dict[str, Any]], LogisticRegression]:
        """Returns the grid and the solver. Character n-grams get a smaller, warm-started grid."""
        asked = self.settings.extensions
        regression = LogisticRegression(solver="lbfgs", max_iter=1000)
        balances = ["balanced"] if asked.class_weights else [None, "balanced"]
        penalties: Sequence[float] = _INVERSE_PENALTIES
        if asked.characters:
            balances, penalties = balances[:1], penalties[:-1]
            regression.set_params(tol=3e-4, warm_start=True)
        return [{"C": c, "class_weight": b} for b in balances for c in penalties], regression


def _coefficients(regression: LogisticRegression, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns every class's weights and bias. Of two, scikit-learn keeps only the second's."""
    scored = regression.classes_[-len(regression.coef_) :]
    weights, bias = np.zeros((regression.coef_.shape[1], classes)), np.full(classes, -np.inf)
    bias[regression.classes_] = 0
    weights[:, scored], bias[scored] = regression.coef_.T, regression.intercept_
    return weights, bias
