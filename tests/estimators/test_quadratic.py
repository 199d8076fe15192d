import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler, normalize

from jaxsocial.estimators import quadratic_forms
from jaxsocial.estimators.quadratic_forms import fit_quadratic

FEATURES = np.random.default_rng(0).normal(2, 3, (900, 6)).astype(np.float32)
# No linear model can tell these.
LABELS = ((FEATURES[:, 0] > 2) ^ (FEATURES[:, 1] > 2)).astype(int)
TRAIN, TEST = slice(600), slice(600, None)


def test_the_forms_give_what_the_kernel_does():
    points = normalize(StandardScaler().fit(FEATURES[TRAIN]).transform(FEATURES))
    targets = np.eye(3)[LABELS[TRAIN]]
    reference = KernelRidge(alpha=3, kernel="poly", degree=2, gamma=1, coef0=0.5)
    reference.fit(points[TRAIN], targets - targets.mean(axis=0))
    scores = fit_quadratic(FEATURES[TRAIN], LABELS[TRAIN], 3).scores(FEATURES[TEST])
    np.testing.assert_allclose(scores, reference.predict(points[TEST]), atol=1e-3)


def test_blocks_come_close_to_the_whole(monkeypatch):
    whole = fit_quadratic(FEATURES[TRAIN], LABELS[TRAIN], 2).scores(FEATURES[TEST])
    monkeypatch.setattr(quadratic_forms, "_BLOCK", 200)
    scores = fit_quadratic(FEATURES[TRAIN], LABELS[TRAIN], 2).scores(FEATURES[TEST])
    assert 0 < np.abs(scores - whole).mean() < 0.15 * np.abs(whole).mean()
    assert np.mean(scores.argmax(axis=1) == LABELS[TEST]) > 0.85
