"""Ridge regression on all products of two features, solved through their kernel.

What is kept is a quadratic form for each class, and not the examples that a kernel would need.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import linalg

from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.ensemble.ridge import completed, duals_of, regressions

# With this beside a unit vector, the kernel (x·y + ½)² weighs single features as much as pairs.
_CONSTANT = 0.5**0.5
_PENALTY, _COMPONENTS, _BLOCK = 3.0, 512, 10_000
_STORED = "centre", "spread", "components", "forms"


class Quadratic(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray
    components: np.ndarray  # [features, components]
    forms: np.ndarray  # [classes, components + 1, components + 1]

    def scores(self, features: np.ndarray) -> np.ndarray:
        """How far each class's probability is from its usual share."""
        points = self.points(features.astype(float))
        return np.column_stack([np.sum(points @ form * points, axis=1) for form in self.forms])

    def points(self, features: np.ndarray) -> np.ndarray:
        projected = _unit((features - self.centre) / self.scale) @ self.components
        return np.pad(projected, ((0, 0), (0, 1)), constant_values=_CONSTANT)

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(zip(_STORED, self, strict=True))

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> "Quadratic":
        return cls(*(arrays[key] for key in _STORED))


def fit_quadratic(features: np.ndarray, split: FoldedSplit) -> tuple[Quadratic, np.ndarray]:
    """Also gives the out-of-fold scores. Many posts are fitted in blocks (Zhang et al., 2013)."""
    count, folds = -(-len(features) // _BLOCK), split.folds.own
    blocks = np.array_split(np.random.default_rng(0).permutation(len(features)), count)
    centre, scale = features.mean(axis=0), features.std(axis=0).clip(min=1e-4)
    sample = _unit((features[blocks[0]] - centre) / scale)
    components = linalg.eigh(sample.T @ sample, driver="evd")[1][:, -_COMPONENTS:]
    model = Quadratic(centre, scale, components, np.zeros(0))
    points, scores = model.points(features), np.zeros((len(features), len(split.classes)))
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
            left_out = points[folds == fit]
            scores[folds == fit, label] = np.sum(left_out @ form * left_out, axis=1)
    forms = np.ascontiguousarray(completed(forms, split).transpose(2, 0, 1))
    return model._replace(forms=forms), completed(scores, split)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-6)
