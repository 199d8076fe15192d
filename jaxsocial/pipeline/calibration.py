"""--calibrate: makes a model's probabilities mean what they say, and changes no seed's answer."""

import numpy as np

from jaxsocial.evaluation.pooling import Pool, fit_pool, logs_of
from jaxsocial.pipeline.trained import TrainedModel

_PENALTY, _LEAST_SHARPNESS = np.full((1, 1), 0.1), 0.01


def calibrate(model: TrainedModel, validation: np.ndarray, labels: np.ndarray) -> None:
    """A temperature and a bias for each class. The leanings take that bias out of decisions."""
    logs = logs_of(validation).mean(axis=0, keepdims=True)
    pool = fit_pool(logs, labels, np.ones(len(labels)), _PENALTY, _LEAST_SHARPNESS)
    model.arrays["calibration"] = pool._asdict()
    model.description["leanings"] = np.exp(pool.bias.min() - pool.bias).tolist()


def calibrated(model: TrainedModel, probabilities: np.ndarray) -> np.ndarray:
    if "calibration" not in model.arrays:
        return probabilities
    return Pool(**model.arrays["calibration"]).probabilities(logs_of(probabilities)[None])
