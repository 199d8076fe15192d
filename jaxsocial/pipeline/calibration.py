"""Makes a model's probabilities mean what they say."""

import numpy as np
from scipy.special import softmax

from jaxsocial.evaluation.pooling import Pool, fit_pool, log_probabilities
from jaxsocial.pipeline.trained import TrainedModel

_PENALTY, _LEAST_SHARPNESS = np.full((1, 1), 0.1), 0.01
# Any but the first must raise the log-likelihood by so much, which luck seldom does.
_POWERS_OF_LENGTH, _LEAST_GAIN = (0.0, 0.25, 0.5), 2.0


def calibrate(model: TrainedModel, validation: np.ndarray, labels: np.ndarray) -> None:
    """--calibrate: a temperature and class biases. The leanings keep each seed's answers."""
    logs = log_probabilities(validation).mean(axis=0, keepdims=True)
    pool = fit_pool(logs, labels, np.ones(len(labels)), _PENALTY, _LEAST_SHARPNESS)
    model.arrays["calibration"] = pool._asdict()
    model.description["leanings"] = np.exp(pool.bias.min() - pool.bias).tolist()


def calibrated(model: TrainedModel, probabilities: np.ndarray) -> np.ndarray:
    if "calibration" not in model.arrays:
        return probabilities
    return Pool(**model.arrays["calibration"]).probabilities(log_probabilities(probabilities)[None])


def weigh_by_length(
    model: TrainedModel, validation: np.ndarray, labels: np.ndarray, lengths: np.ndarray
) -> None:
    """TF-IDF makes all posts equally long, though a long one may be far better evidence."""
    centre, ones = log_probabilities(validation).mean(axis=(0, 1)), np.ones(len(labels))

    def tried(power: float) -> tuple[float, dict]:
        sizes = np.array([power, np.median(lengths), lengths.max()])
        weighing = {"by_length": {"centre": centre, "sizes": sizes}}
        logs = log_probabilities(
            weighed_by_length(TrainedModel({}, weighing), validation[:1], lengths)
        )
        chances = fit_pool(logs, labels, ones, _PENALTY).probabilities(logs)
        likelihood = log_probabilities(chances)[np.arange(len(labels)), labels].sum()
        return likelihood - _LEAST_GAIN * (power > 0), weighing

    model.arrays.update(max(map(tried, _POWERS_OF_LENGTH), key=lambda trial: trial[0])[1])


def weighed_by_length(
    model: TrainedModel, probabilities: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Departures from the usual logits grow as a power of the length, as far as validation went."""
    if not (weighing := model.arrays.get("by_length")):
        return probabilities
    centre, (power, usual, longest) = weighing["centre"], weighing["sizes"]
    factors = ((np.minimum(lengths, longest) + 1) / (usual + 1)) ** power
    return softmax(centre + (log_probabilities(probabilities) - centre) * factors[:, None], axis=-1)
