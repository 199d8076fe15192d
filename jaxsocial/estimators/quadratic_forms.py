"""Kernel ridge regression with a polynomial kernel of degree 2.

The model keeps a quadratic form for each class, and not the training examples that a kernel needs.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import linalg

from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.ensemble.ridge import duals_of, mirrored, regressions

# Appended to unit vectors, this gives the kernel (x·y + ½)², which weighs features and pairs alike.
_CONSTANT = 0.5**0.5
_PENALTY, _COMPONENTS, _BLOCK = 3.0, 512, 10_000
_STORED = "centre", "spread", "components", "forms"


class Quadratic(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray
    components: np.ndarray  # [features, components]
    forms: np.ndarray  # [classes, components + 1, components + 1]

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Predicts how far each class's probability is from its prior, as [posts, classes]."""
        points = self.points(features.astype(float))
        return np.column_stack([np.sum(points @ form * points, axis=1) for form in self.forms])

    def points(self, features: np.ndarray) -> np.ndarray:
        """Standardises and normalises the features, applies PCA, and appends the constant."""
        projected = _unit((features - self.centre) / self.scale) @ self.components
        return np.pad(projected, ((0, 0), (0, 1)), constant_values=_CONSTANT)

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(zip(_STORED, self, strict=True))

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> "Quadratic":
        return cls(*(arrays[key] for key in _STORED))


def fit_quadratic(features: np.ndarray, split: FoldedSplit) -> tuple[Quadratic, np.ndarray]:
    """Returns the forms and out-of-fold scores. Blocks' fits are averaged (Zhang et al., 2013)."""
    count = -(-len(features) // _BLOCK)
    blocks = np.array_split(np.random.default_rng(0).permutation(len(features)), count)
    centre, scale = features.mean(axis=0), features.std(axis=0).clip(min=1e-4)
    sample = _unit((features[blocks[0]] - centre) / scale)
    components = linalg.eigh(sample.T @ sample, driver="evd")[1][:, -_COMPONENTS:]
    model = Quadratic(centre, scale, components, np.zeros(0))
    points = model.points(features)
    scores = np.zeros((len(features), len(split.classes)))
    size = points.shape[1]
    forms = np.zeros((size, size, len(split.classes)), np.float32)
    for part in regressions(split, is_balanced=True, features=size**2 // 8):
        duals = np.zeros_like(part.targets)
        for block in blocks:
            kernel = np.square(products := points[block] @ points[block].T, out=products)
            problem = part.weights[block], part.targets[block], _PENALTY / count
            duals[block] = duals_of(kernel.__matmul__, *problem) / count
        for fit, label, shares in zip(part.fits, part.classes, duals.T, strict=True):
            form = points.T * shares @ points
            if fit == FOLDS:
                forms[..., label] = form
            left_out = points[split.folds.own == fit]
            scores[split.folds.own == fit, label] = np.sum(left_out @ form * left_out, axis=1)
    forms = np.ascontiguousarray(mirrored(forms, split).transpose(2, 0, 1))
    return model._replace(forms=forms), mirrored(scores, split)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-6)
