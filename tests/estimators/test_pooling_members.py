"""The members that pool an author's posts and their neighbours', against plain loops."""

import numpy as np
import pytest

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.estimators.beliefs import LABELLED, Beliefs
from jaxsocial.estimators.network.collective import CollectiveModel
from jaxsocial.graph.arcs import Arcs, arc_weights_of
from jaxsocial.graph.removal import rows_of
from tests.helpers import graph_of


def posts_of(authors, topics, texts):
    words = Documents.from_texts(["word" if text else "" for text in texts], Tokenizer())
    return Posts(words, list(authors), topics=list(topics), fingerprints=np.array(texts, np.uint64))


@pytest.mark.parametrize("seed", range(3))
def test_other_posts_leave_out_the_post_and_count_copies_once(seed):
    rng = np.random.default_rng(seed)
    authors = rng.choice(np.array(["a", "b", "c", None]), 60)
    topics, texts = rng.choice(["x", "y"], 60), rng.integers(12, size=60)
    of_text = rng.dirichlet([1, 1, 1], 12)
    posts = posts_of(authors, topics, texts)
    beliefs = Beliefs.of(posts, of_text[texts])
    distinct = {row for row in zip(authors, topics, texts, strict=True) if row[0] and row[2]}
    for model in (beliefs, Beliefs.restore(beliefs.state()), Beliefs.joined([beliefs, beliefs])):
        overall, within = model.of_all_other_posts(posts), model.of_other_posts(posts)
        for post, own in enumerate(zip(authors, topics, texts, strict=True)):
            others = [row for row in distinct - {own} if row[0] == own[0]]
            expected = sum(of_text[text] for text in {row[2] for row in others} - {own[2]})
            np.testing.assert_allclose(overall[post, 1], expected, atol=1e-12)
            expected = sum(of_text[text] for _, topic, text in others if topic == own[1])
            np.testing.assert_allclose(within[post, 1], expected, atol=1e-12)


def test_a_label_outranks_a_prediction_for_its_copy():
    post = posts_of("a", "x", [1])
    both = [
        Beliefs.of(post, np.array([[0.0, 1]]), LABELLED),
        Beliefs.of(post, np.full((1, 2), 0.5)),
    ]
    beliefs, other = Beliefs.joined(both), posts_of("a", "y", [2])
    assert beliefs.of_all_other_posts(other).tolist() == [[[0, 1], [0, 0]]]
    assert not beliefs.of_other_posts(other).any()


def test_collective_features_are_weighted_means_that_never_return_to_the_author():
    rng, users = np.random.default_rng(0), 12
    dense = rng.integers(1, 4, (users, users)) * (rng.random((users, users)) < 0.25)
    np.fill_diagonal(dense, 0)
    graph = graph_of(np.argwhere(dense), users)
    weights = arc_weights_of(graph, Arcs(*np.nonzero(dense), dense[dense > 0].astype(float)))
    labels = rng.integers(2, size=8)
    known = Beliefs.of(posts_of(graph.users[:8], "x" * 8, range(8)), np.eye(2)[labels], LABELLED)
    model = CollectiveModel([0], graph, weights, 1.0, known, np.full(2, 0.5), graph.types, [], None)
    nodes = np.arange(users)
    found = model.features(nodes, 0 * nodes, rows_of(graph, nodes))

    leaning, is_known = np.append((labels - 0.5) / 2, np.zeros(4)), (nodes < 8) * 1.0
    both = dense + dense.T
    for user in nodes:
        near = [w @ leaning / (w @ is_known + 4) for w in (dense[user], dense[:, user], both[user])]
        onward = both * (nodes != user)
        far, mass = (onward @ one / (onward @ is_known + 4) for one in (leaning, is_known))
        expected = [*near, both[user] @ far / (both[user] @ mass + 4)]
        np.testing.assert_allclose(found[user, 1::4], expected, atol=1e-12)
