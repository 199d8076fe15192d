import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.class_weight import compute_sample_weight

from jaxsocial.estimators import quadratic_forms
from jaxsocial.estimators.ensemble import ridge
from jaxsocial.estimators.quadratic_forms import fit_quadratic
from tests.helpers import folded_split

FEATURES = np.random.default_rng(0).normal(2, 3, (900, 6)).astype(np.float32)
# No linear model can tell these.
LABELS = ((FEATURES[:, 0] > 2) ^ (FEATURES[:, 1] > 2)).astype(int)
TRAIN, TEST = slice(600), slice(600, None)


def test_the_forms_give_what_the_kernel_does(monkeypatch):
    monkeypatch.setattr(ridge, "_TOLERANCE", 1e-5)
    points = normalize(StandardScaler().fit(FEATURES[TRAIN]).transform(FEATURES))
    weights = compute_sample_weight("balanced", LABELS[TRAIN])
    targets, kept = np.eye(2)[LABELS[TRAIN]] - 0.5, np.arange(600) % 5 > 0
    reference = KernelRidge(alpha=3, kernel="poly", degree=2, gamma=1, coef0=0.5)
    forms, out_of_fold = fit_quadratic(FEATURES[TRAIN], folded_split(LABELS[TRAIN]))
    expected = reference.fit(points[TRAIN], targets, weights).predict(points[TEST])
    np.testing.assert_allclose(forms.scores(FEATURES[TEST]), expected, atol=1e-3)
    reference.fit(points[TRAIN][kept], targets[kept], weights[kept])
    expected = reference.predict(points[TRAIN][~kept])
    np.testing.assert_allclose(out_of_fold[~kept], expected, atol=1e-3)


def test_blocks_come_close_to_the_whole(monkeypatch):
    def scores():
        return fit_quadratic(FEATURES[TRAIN], folded_split(LABELS[TRAIN]))[0].scores(FEATURES[TEST])

    whole = scores()
    monkeypatch.setattr(quadratic_forms, "_BLOCK", 200)
    assert 0 < np.abs(scores() - whole).mean() < 0.15 * np.abs(whole).mean()
    assert np.mean(scores().argmax(axis=1) == LABELS[TEST]) > 0.85
