import numpy as np
import pytest
from scipy import optimize, special

from jaxsocial.embeddings.probing import Probing
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.evaluation.probe import Examples, fit_classifier, head_and_tail
from tests.helpers import data_of, two_camps


@pytest.mark.parametrize(
    ("written", "head"), [([1, 4, 2, 1], [1]), ([1, 4, 2, 2], [1, 2]), ([3], [0])]
)
def test_head_users_are_the_fewest_who_hold_half_the_posts(written, head):
    authors = np.append(np.repeat(np.arange(len(written)), written), [-1] * 5)
    groups = head_and_tail(authors)
    assert groups["head"].tolist() == head
    assert sorted([*head, *groups["tail"]]) == list(range(len(written)))


def test_a_feature_is_the_mean_content_word_plus_the_author():
    posts = two_camps()[0]
    posts[0] |= {"text": "the w1 w1 w2 rare", "author": "a"}
    posts[1] |= {"text": "the", "author": None}
    data = data_of(posts)
    users = np.full((len(data.corpus.graph.users), 1), 7.0)
    users[data.corpus.graph.nodes_of(["a"])] = 100
    embedding = Embedding(np.array([[1000.0], [3], [9]]), None, users, None, [])
    probing = Probing(data.corpus, data.split, ["the", "w1", "w2"])
    features = probing.features(embedding, data.split.train)
    assert features.examples(1).features[:2, 0] == pytest.approx([105, 0])
    assert features.examples(3).features[:2, 0] == pytest.approx([305, 0])


def test_the_probe_finds_a_signal_in_short_user_vectors_that_the_papers_sum_drowns():
    data, rng = data_of(two_camps()[0]), np.random.default_rng(0)
    train, validation = data.split.train, data.split.validation
    users = np.zeros((len(data.corpus.graph.users), 1))
    for posts in (train, validation):
        users[data.corpus.authors[posts.rows], 0] = 0.01 * (2 * posts.labels - 1)
    words = [word for word in data.corpus.documents.words if word.startswith("w")]
    embedding = Embedding(10 * rng.normal(size=(len(words), 1)), None, users, None, [])
    papers, ours = (
        Probing(data.corpus, data.split, words, scale).fit(embedding) for scale in (1.0, None)
    )
    assert papers.user_scale == 1 and papers.validation < 0.75
    assert ours.user_scale > 100 and ours.validation == 1


@pytest.mark.parametrize("width", [5, 600])
def test_the_probe_minimises_the_papers_objective(width):
    rng = np.random.default_rng(0)
    features, labels, c = rng.normal(size=(90, width)), rng.integers(3, size=90), 10.0
    extended = np.hstack([features, np.ones((90, 1))])

    def objective(weights, signs):
        margins = signs * (extended @ weights)
        slope = weights - c * extended.T @ (signs * special.expit(-margins))
        return weights @ weights / 2 + c * np.logaddexp(0, -margins).sum(), slope

    expected = [
        optimize.minimize(
            objective, np.zeros(width + 1), np.where(labels == one, 1, -1), "L-BFGS-B", True
        ).x
        for one in range(3)
    ]
    found = fit_classifier(Examples(features, labels), c).decision_function(features)
    np.testing.assert_allclose(found, extended @ np.transpose(expected), atol=0.01)
