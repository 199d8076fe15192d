import jax
import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import cosine_similarity

from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.node2vec import node2vec
from jaxsocial.embeddings.text_vectors import paragraph_vectors
from jaxsocial.nn.skipgram import SkipGramTables, merged_moves, skipgram_update
from jaxsocial.store.steps import Store
from tests.helpers import graph_of


def test_skipgram_update_is_the_sum_of_its_pairs():
    rng = np.random.default_rng(0)
    x, y = rng.normal(0, 0.3, (2, 6, 4))
    walk, negatives, window, rate = [0, 1, 2, 1, 3], [4, 5], 2, 0.01
    expected_x, expected_y = x.copy(), y.copy()
    for i, centre in enumerate(walk[:4]):
        for j, context in enumerate(walk[:4]):
            if 0 < abs(i - j) <= window:
                chance = (window + 1 - abs(i - j)) / window
                for target, label, count in [(context, 1, 1), *((n, 0, 2.5) for n in negatives)]:
                    error = rate * chance * count * (label - expit(x[centre] @ y[target]))
                    expected_x[centre] += error * y[target]
                    expected_y[target] += error * x[centre]

    present = np.array([[1, 1, 1, 1, 0]], bool)
    moved = jax.jit(skipgram_update, static_argnums=4)(
        SkipGramTables(x, y), np.array([walk]), present, np.array([negatives]), window, rate
    )
    np.testing.assert_allclose(moved.inputs, expected_x, atol=1e-6)
    np.testing.assert_allclose(moved.outputs, expected_y, atol=1e-6)


def test_merged_moves_add_up_at_right_angles_and_count_once_if_equal():
    first = [[2, 0], [1, 1], [3, 4], [0, 0], [2, 0]]
    second = [[0, 3], [1, 1], [0, 0], [0, 0], [1, 1]]
    moves = np.array([first, second], np.float32)
    np.testing.assert_allclose(merged_moves(moves), [[2, 3], [1, 1], [3, 4], [0, 0], [2, 0.5]])
    np.testing.assert_array_equal(merged_moves(moves[:1]), first)


def test_node2vec_finds_communities_despite_a_hub_and_skips_the_isolated():
    rng = np.random.default_rng(0)
    inside = np.concatenate([rng.integers(50, size=(300, 2)) + 50 * camp for camp in range(2)])
    graph = graph_of([*inside, *((100, user) for user in range(100))], users=102)
    nodes, vectors = node2vec(graph, 16, Node2VecConfig(n2v_length=20, n2v_epochs=5), 0, Store())
    assert nodes.tolist() == list(range(101)) and np.isfinite(vectors).all()
    nearest = np.argsort(-cosine_similarity(vectors[:100]), axis=1)[:, 1]
    assert np.mean(nearest // 50 == np.arange(100) // 50) > 0.95


def test_every_word_of_a_very_long_timeline_counts():
    filler = " ".join(f"w{i % 2000}" for i in range(10_000))
    endings = [" ".join(f"{topic}{i % 300}" for i in range(3000)) for topic in "aabb"]
    documents = Documents.from_texts([f"{filler} {ending}" for ending in endings], Tokenizer())
    first, again = (paragraph_vectors(documents, np.arange(4), 16, 10, seed=0)[1] for _ in range(2))
    similarity = cosine_similarity(first - first.mean(axis=0))
    assert min(similarity[0, 1], similarity[2, 3]) > 0.5 > similarity[:2, 2:].max()
    assert np.array_equal(first, again)
