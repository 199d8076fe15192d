"""Temperature scaling on the validation posts, so that probabilities mean what they say."""

import numpy as np

from jaxsocial.data.split import Split
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.stacked_model import Member, StackedModel
from jaxsocial.estimators.estimator import Fit, HeldOut
from jaxsocial.evaluation.pooling import fit_pool, log_probabilities, post_weights_for

_PENALTY = np.full((1, 1), 0.1)
_LEAST_INVERSE_TEMPERATURE = 0.01


def calibrated(fit: Fit, split: Split, settings: ModelsConfig) -> Fit:
    """Fits a temperature and a bias for each class. No seed's predicted labels change."""
    if settings.extensions.calibrate is False:
        return fit
    model, (logs, covered, *_), record = fit
    labels = split.validation.labels
    post_weights = post_weights_for(labels, split.class_shares)
    mean = logs.mean(axis=0, keepdims=True)
    pool = fit_pool(mean, labels, post_weights, _PENALTY, _LEAST_INVERSE_TEMPERATURE)
    undoing_bias = np.exp(pool.bias.min() - pool.bias)
    scaled = StackedModel(model.seeds, [Member(model.kind, model)], pool, undoing_bias)
    return Fit(scaled, HeldOut(log_probabilities(pool.probabilities(logs[None])), covered), record)
