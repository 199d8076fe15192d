import jax
import numpy as np
import pytest
from scipy.special import softmax

from jaxsocial.graph.arcs import Arcs, arc_weights_of, mutual_arcs
from jaxsocial.graph.sampling import (
    ABSENT,
    INCOMING,
    MUTUAL,
    OUTGOING,
    SELF,
    NeighbourSampler,
    edge_draws,
)
from jaxsocial.nn.classifier import PostInputs, SocialClassifier
from jaxsocial.nn.contact_attention import ContactAttention, ContactEdges
from jaxsocial.training.collate_contacts import sample_neighbourhoods
from tests.helpers import dense_adjacency, graph_of

RNG = np.random.default_rng(0)
NODES, POSTS = RNG.normal(size=(6, 5)).astype("f"), RNG.normal(size=(2, 3)).astype("f")
LINKS = ContactEdges(
    np.array([[1, 2, 3, 4], [5, 2, 0, 0]]),
    np.array([[SELF, MUTUAL, OUTGOING, INCOMING], [SELF, MUTUAL, ABSENT, ABSENT]]),
    np.log([[1, 2, 0.5, 0.5], [1, 1, 1, 1]]).astype("f"),
    np.array([[0, 1, 2, 3], [0, 3, 0, 0]]),
)


def random_params(module, *inputs):
    shapes, rng = jax.eval_shape(module.init, jax.random.key(0), *inputs), np.random.default_rng(1)
    return jax.tree.map(lambda array: rng.normal(size=array.shape).astype("f"), shapes)


def leaky(x):
    return np.where(x > 0, x, 0.2 * x)


@pytest.mark.parametrize(("dynamic", "types"), [(False, 0), (True, 2)])
def test_attention_follows_its_equations(dynamic, types):
    layer = ContactAttention(4, 2, dynamic, types)
    params = random_params(layer, NODES, LINKS, POSTS)
    updated, alpha = layer.apply(params, NODES, LINKS, POSTS)
    p = params["params"]
    for receiver, head in np.ndindex(2, 2):
        w, q, t = (
            x @ p[name]["kernel"][:, head] + p[name]["bias"][head]
            for name, x in (("values", NODES), ("queries", NODES), ("post", POSTS[receiver]))
        )
        present = LINKS.kinds[receiver] != ABSENT
        positions, kinds, logs, bits = (one[receiver, present] for one in LINKS)
        has_type, gains = np.column_stack([bits % 2, bits // 2]), 1
        if types:
            logs = logs + has_type @ p["type_scores"][:, head]
            gains = 1 + has_type @ p["type_gains"][:, head]
        w, q, b = w[positions], q[positions[0]], p["answering"][head]
        scores = leaky(q + w) @ b if dynamic else leaky(q @ p["asking"][head] + w @ b)
        weights = softmax(scores + w @ t / 2 + p["kinds"][kinds, head] + logs)
        np.testing.assert_allclose(alpha[receiver, : len(w), head], weights, atol=1e-5)
        found = updated[receiver].reshape(2, 4)[head]
        np.testing.assert_allclose(found, np.maximum(weights @ (w * gains), 0), atol=1e-4)


def test_with_a_fallback_an_uninformed_post_gets_the_texts_own_answer():
    model, vectors = SocialClassifier(2, 1, 9, 4, 2, fallback=True), {"users": NODES}
    text = PostInputs(None, np.ones(2), features=POSTS)
    inputs = text._replace(authors=LINKS.positions[:, 0], near=LINKS, informed=np.array([1, 0]))
    params = random_params(model, vectors, inputs)
    of_text = {name: params["params"][f"text_{name}"] for name in ("hidden", "output")}
    both = model.apply(params, vectors, inputs).logits
    alone = model.apply({"params": of_text}, vectors, text).logits
    assert np.array_equal(both[1], alone[1]) and not np.array_equal(both[0], alone[0])


def contacts_in(graph, arc_weights=None, preferred=None):
    preferred = np.zeros(len(graph.users), bool) if preferred is None else preferred
    return NeighbourSampler.of(
        graph,
        mutual_arcs(graph) if arc_weights is None else arc_weights,
        True,
        True,
        preferred,
        edge_draws(graph, graph.users),
    )


def test_samples_prefer_favoured_users_and_then_follow_the_weights():
    pairs = np.array([(user, 2000 + friend) for user in range(2000) for friend in range(3)])
    graph = graph_of(pairs)
    arc_weights = arc_weights_of(graph, Arcs(*pairs.T, np.tile([1.0, 3.0, 1e-9], 2000)))
    listed = contacts_in(graph, arc_weights, np.arange(2003) == 2002).around(np.arange(2000), 2)
    assert (listed.users[:, 1] == 2002).all() and (listed.kinds[:, 1:] == OUTGOING).all()
    assert np.mean(listed.users[:, 2] == 2001) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_two_hops_reach_real_neighbours_and_never_the_authors_history(seed):
    rng = np.random.default_rng(seed)
    graph, authors = graph_of(rng.integers(12, size=(30, 2)), 13), rng.integers(-1, 13, size=20)
    users, history_users, near, far = sample_neighbourhoods(contacts_in(graph), authors, (4, 3))
    adjacent = dense_adjacency(graph)
    for author, slots, kinds in zip(authors, near.positions, near.kinds, strict=True):
        assert np.sum(kinds != ABSENT) == 1 + min([*graph.degrees, 0][author], 4)
        for number, slot in enumerate(slots[kinds != ABSENT]):
            nodes = far.positions[slot, far.kinds[slot] != ABSENT] - 1
            assert adjacent[author, users[nodes[0]]] if number else users[nodes[0]] == author
            assert adjacent[users[nodes[0]], users[nodes[1:]]].all()
            assert author == -1 or author not in history_users[nodes]
