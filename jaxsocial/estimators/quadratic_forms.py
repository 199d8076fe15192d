"""Ridge regression on all products of two features, solved through their kernel.

What is kept is a quadratic form for each class, and not the examples that a kernel would need.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import linalg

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


def fit_quadratic(features: np.ndarray, labels: np.ndarray, classes: int) -> Quadratic:
    """Many examples are fitted in blocks, whose forms are averaged (Zhang et al., 2013)."""
    count = -(-len(labels) // _BLOCK)
    blocks = np.array_split(np.random.default_rng(0).permutation(len(labels)), count)
    centre, scale = features.mean(axis=0), features.std(axis=0).clip(min=1e-4)
    sample = _unit((features[blocks[0]] - centre) / scale)
    components = linalg.eigh(sample.T @ sample, driver="evd")[1][:, -_COMPONENTS:]
    size = components.shape[1] + 1
    model = Quadratic(centre, scale, components, np.zeros((classes, size, size), np.float32))
    usual = np.bincount(labels, minlength=classes) / len(labels)
    for block in blocks:
        points, targets = model.points(features[block]), np.eye(classes)[labels[block]] - usual
        kernel = points @ points.T
        kernel *= kernel
        kernel[np.diag_indices(len(block))] += _PENALTY / count
        factor = linalg.cho_factor(kernel.T, overwrite_a=True)
        shares = linalg.cho_solve(factor, targets.astype(kernel.dtype) / count)
        for form, share in zip(model.forms, shares.T, strict=True):
            form += points.T * share @ points
    return model


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-6)
