import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

from jaxsocial.data.tokens import names_in
from jaxsocial.estimators.ensemble import ridge
from jaxsocial.estimators.ensemble.folds import Folds
from jaxsocial.estimators.ensemble.rungs import fit_rungs
from jaxsocial.estimators.ensemble.stacker import fit_stacker
from jaxsocial.estimators.estimator import Fit
from tests.helpers import folded_split


@pytest.mark.parametrize(("classes", "variant"), [(3, (True, False)), (2, (False, True))])
def test_out_of_fold_scores_are_scikit_learns_ridge_without_the_fold(monkeypatch, classes, variant):
    monkeypatch.setattr(ridge, "_TOLERANCE", 1e-5)
    monkeypatch.setattr(ridge, "_NUMBERS_AT_ONCE", 300)
    rng, variant = np.random.default_rng(0), ridge.Variant(0.7, *variant)
    features = rng.random((65, 30)) * (rng.random((65, 30)) < 0.3)
    labels, own = rng.integers(classes, size=60), np.arange(60) % 5
    folds = Folds(own, np.append(own[:-1], 0))
    weights = compute_sample_weight("balanced" if variant.is_balanced else None, labels)
    targets = np.eye(classes)[labels] - np.average(np.eye(classes)[labels], 0, weights)

    def predicted(rows):
        counts = np.stack([np.sum(features[:60][rows & (labels == k)] > 0, 0) for k in (0, 1)])
        ratios = np.diff(np.log(counts / counts.sum(1)[:, None] * counts.sum() + 4), axis=0)[0]
        scales = ratios / np.average(ratios**2, weights=counts.sum(0)) ** 0.5
        scaled = features * (scales if variant.is_scaled else 1)
        return (
            Ridge(0.7, fit_intercept=False)
            .fit(scaled[:60][rows], targets[rows], weights[rows])
            .predict(scaled)
        )

    labelled = folded_split(labels, folds=folds)
    found = ridge.cross_fitted(sparse.csr_array(features[:60]), labelled, variant)
    np.testing.assert_allclose(features @ found.coefficients, predicted(own >= 0), atol=1e-3)
    for fold in range(5):
        expected = predicted((own != fold) & (folds.of_text != fold))[:60]
        np.testing.assert_allclose(found.scores[own == fold], expected[own == fold], atol=1e-3)


def test_folds_share_authors_only_if_the_test_does_and_a_text_has_one():
    authors, texts = np.arange(400) // 4, np.arange(400) % 300
    apart, mixed = (Folds.grouped(authors, texts, seen, 400, seed=0) for seen in (0, 1))
    assert not np.ptp(apart.own.reshape(-1, 4), axis=1).any() and {*np.bincount(apart.own)} == {80}
    assert np.ptp(mixed.own.reshape(-1, 4), axis=1).mean() > 2
    assert np.array_equal(apart.of_text[:100], apart.of_text[300:])
    assert np.array_equal(apart.of_text[100:300], apart.own[100:300])


def test_an_authors_consecutive_posts_share_a_fold_if_the_author_comes_back():
    posts = np.arange(600)
    own = Folds.grouped(posts // 3 % 40, posts, 1, 500, seed=0).own
    assert not np.ptp(own.reshape(-1, 3), axis=1).any()
    assert np.ptp(own.reshape(5, -1), axis=0).mean() > 2


def noisy_fit(labels, signal, rng, covered=None):
    scores = np.outer(signal * (2 * labels - 1) + rng.normal(size=len(labels)), [-1, 1])
    return Fit.cross_validated(None, scores, covered)


def test_a_stack_weighs_quick_and_slow_members_that_tell_something_and_no_others():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=3000)
    labelled = folded_split(labels, validation=1000)
    members = {
        "quick": noisy_fit(labels, 1, rng),
        "slow": noisy_fit(labels[-1000:], 1, rng),
        "wrong": noisy_fit(labels, -1, rng),
        "idle": noisy_fit(labels[-1000:], -0.2, rng),
    }
    stack = fit_rungs({"text": members}, None, labelled)["text"]
    assert stack.model.member_weights == pytest.approx({"quick": 0.5, "slow": 0.5}, abs=0.12)
    assert stack.score_and_loss(labelled, 1000)["score"] == pytest.approx(0.92, abs=0.025)  # Φ(√2)


def test_a_post_of_which_the_network_knows_nothing_keeps_the_texts_answer():
    rng = np.random.default_rng(0)
    labels, is_linked = rng.integers(2, size=1000), np.arange(1000) % 4 > 0
    labelled = folded_split(labels)
    text = fit_stacker(None, {"words": noisy_fit(labels, 0.5, rng)}, labelled)
    both = fit_stacker(
        text, {"contacts": noisy_fit(labels, 2, rng, is_linked)}, labelled, is_social=True
    )
    np.testing.assert_array_equal(both.logs[~is_linked], text.logs[~is_linked])
    assert np.mean(both.logs[is_linked].argmax(axis=1) == labels[is_linked]) > 0.95


def test_names_are_hashtags_handles_and_hosts():
    text = "RT @A.bsky.social: #Tag a@b.c https://www.Example.org/x?y &#35;amp"
    assert names_in(text) == ["@a.bsky.social", "#tag", "example.org", "#amp"]


def test_a_solve_that_stops_early_shifts_no_score(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(600, 60)) / np.arange(1, 61) ** 0.5
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    kernel = ((points @ points.T + 0.5) ** 2).astype(np.float32)
    targets = (rng.random((600, 1)) < 0.2).astype(np.float32) - 0.5
    exact = kernel @ np.linalg.solve(kernel + 0.02 * np.eye(600), targets)
    for steps in range(12, 30):
        monkeypatch.setattr(ridge, "_MOST_STEPS", steps)
        found = kernel @ ridge.duals_of(kernel.__matmul__, np.ones_like(targets), targets, 0.02)
        assert abs(found.mean() - exact.mean()) < 0.03
