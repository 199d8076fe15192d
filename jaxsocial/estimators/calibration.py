"""Makes probabilities mean what they say, by the validation posts."""

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.pool import Member, PoolModel
from jaxsocial.evaluation.pooling import fit_pool, importance_of, log_probabilities

_PENALTY, _LEAST_SHARPNESS = np.full((1, 1), 0.1), 0.01


def calibrated(fit: Fit, corpus: Corpus, split: Split, settings: ModelsConfig) -> Fit:
    """By a temperature and class biases. Decision weights keep each seed's answers."""
    if settings.extensions.calibrate is False:
        return fit
    model, labels = fit.model, split.validation.labels
    found = model.probabilities(corpus.posts(split.validation.rows))
    logs = log_probabilities(found).mean(axis=0, keepdims=True)
    importance = importance_of(labels, split.class_shares)
    pool = fit_pool(logs, labels, importance, _PENALTY, _LEAST_SHARPNESS)
    factors = np.exp(pool.bias.min() - pool.bias)
    return Fit(PoolModel(model.seeds, [Member(model.kind, model)], pool, factors), fit.record)
