"""Whole runs of the batched trainer."""

from dataclasses import replace

import numpy as np
import pytest

from jaxsocial.data.documents import Documents
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import _lambda_for, trial_of
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import epoch_chunks, train_socialized
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.evaluation.similarity import similarity
from jaxsocial.store.steps import Store
from jaxsocial.training.groups import Runner
from tests.embeddings import sequential
from tests.helpers import dense_adjacency, graph_of

CONFIG = SocializedConfig(epochs=5, dimensions=16, subsampling=0, walks=3, walk_length=8)
USERS, WORDS, LENGTH = 60, 120, 20
RNG = np.random.default_rng(0)
# Three circles of friends, each with favourite words.
GRAPH = graph_of([(u, (u + 3 * k) % USERS) for u in range(USERS) for k in RNG.integers(1, 20, 2)])
AUTHORS = RNG.permutation(np.arange(400) % USERS).astype(np.int32)
TEXTS = np.where(
    RNG.random((400, LENGTH)) < 0.4,
    AUTHORS[:, None] % 3 * 20 + RNG.integers(20, size=(400, LENGTH)),
    60 + RNG.integers(6, size=(400, 1)) * 10 + RNG.integers(10, size=(400, LENGTH)),
).astype(np.int32)
DOCUMENTS = Documents(range(WORDS), TEXTS.ravel(), np.arange(401) * LENGTH)
STREAM = TokenStream(DOCUMENTS, DOCUMENTS.counts(), 0)


def pairs_of(method, graph=GRAPH, authors=AUTHORS, config=CONFIG):
    return SocialPairs(METHODS[method], config, graph, np.ones(len(graph.users), bool), authors)


def train(pairs, lambdas, seeds=(0,)):
    trials = [trial_of(pairs.config, seed, x) for x in lambdas for seed in seeds]
    return train_socialized(STREAM, pairs, trials, 0, "test", Runner(Store()))


def assert_within_bounds(users):
    norms = np.linalg.norm(users[users.any(axis=1)], axis=1)
    assert len(norms) and norms.min() > CONFIG.lower_bound - 1e-6 and norms.max() < 0.25 + 1e-6


@pytest.mark.parametrize(("method", "lambdas"), [("swe", (0, 1, 8)), ("brw", (0, 0.1, 1))])
def test_a_run_ends_as_the_sequential_one_and_lambda_draws_friends_together(method, lambdas):
    runs = train(pairs_of(method), lambdas)
    measured = [similarity(run.users, GRAPH.adjacency) for run in runs]
    assert measured[0].friends < measured[1].friends < measured[2].friends
    for run, (friends, strangers) in zip(runs, measured, strict=True):
        assert friends > strangers
        assert_within_bounds(run.users)

    friends = [np.flatnonzero(row).tolist() for row in dense_adjacency(GRAPH)]
    reference = sequential.train(TEXTS, AUTHORS, friends, method, CONFIG, lambdas[1])
    ours, theirs = (sequential.final_loss(one, TEXTS, AUTHORS) for one in (runs[1], reference))
    assert ours == pytest.approx(theirs, rel=0.02)
    np.testing.assert_allclose(measured[1], similarity(reference.users, GRAPH.adjacency), atol=0.06)


def test_a_share_of_the_walks_pulls_as_hard_as_all_of_them():
    pairs = [pairs_of("brw", config=replace(CONFIG, walks=12, walk_share=x)) for x in (1, 0.1)]
    (weak, whole), (_, part) = (train(one, (0.0025, 0.025)) for one in pairs)
    assert part.visits.sum() == pytest.approx(whole.visits.sum() / 10, rel=0.01)
    weak, whole, part = (similarity(run.users, GRAPH.adjacency) for run in (weak, whole, part))
    np.testing.assert_allclose(part, whole, atol=0.02)
    assert whole.friends > weak.friends + 0.1  # which is what a tenth alone would give


@pytest.mark.parametrize(
    ("method", "posts", "lambdas", "share"),
    [
        ("frw", 1000, None, 1),
        ("frw", 5000, None, 1 / 3),
        ("frw", 100_000, None, 0.1),
        ("frw", 100_000, (0.01, 1), 0.5),
        ("frw", 100_000, (8,), 1),
        ("swe", 100_000, None, 1),
    ],
)
def test_fewer_walks_are_drawn_for_many_posts_and_a_weak_pull(method, posts, lambdas, share):
    config = SocializedConfig(epochs=5, lambda_=lambdas)
    pairs = pairs_of(method, authors=np.resize(AUTHORS, posts), config=config)
    drawn = pairs.schedule(np.arange(posts)).offsets[-1]
    assert drawn == pytest.approx(share * pairs.per_document.sum(), abs=1)
    if lambdas is None:  # naming the strongest λ that is tried changes nothing
        strongest = _lambda_for(np.inf, pairs)
        assert strongest == {1: 8, 1 / 3: 0.6, 0.1: 0.2}[share]
        assert replace(pairs, config=replace(config, lambda_=(strongest,))).drawn == pairs.drawn


@pytest.mark.parametrize("method", ["swe", "srw"])
def test_a_hub_who_wrote_half_the_posts_does_not_diverge(method):
    star = graph_of([(0, leaf) for leaf in range(1, 10_001)])
    authors = np.where(np.arange(400) % 2, AUTHORS, np.int32(0))
    config = SocializedConfig(dimensions=8, subsampling=0, epochs=2, walks=3, walk_length=8)
    for run in train(pairs_of(method, star, authors, config), (0.01, 8, 1000)):
        assert run.losses[1] < run.losses[0] < 6 * np.log(2)
        assert np.abs(run.words).max() < 10
        assert_within_bounds(run.users)


def test_a_seed_alone_is_that_seed_in_a_sweep():
    sweep, (alone,) = train(pairs_of("brw"), [0.1], range(3)), train(pairs_of("brw"), [0.1], [2])
    np.testing.assert_allclose(alone.users, sweep[2].users, atol=1e-4)
    assert np.abs(alone.users - sweep[0].users).max() > 0.01


def test_an_epoch_holds_every_token_and_every_walk_once():
    pairs = pairs_of("brw")
    chunks = list(epoch_chunks(STREAM, pairs, epoch=1, seed=0))
    words, documents, authors = np.concatenate([chunk.blocks for chunk in chunks], axis=1)
    read = documents >= 0
    assert np.array_equal(words[read][np.argsort(documents[read], kind="stable")], TEXTS.ravel())
    assert np.array_equal(authors[read], AUTHORS[documents[read]])
    starts = np.concatenate([chunk.pairs.ravel() for chunk in chunks])
    assert sorted(starts[starts >= 0]) == sorted(np.repeat(AUTHORS, pairs.per_document))
    rates = np.concatenate([chunk.rates for chunk in chunks])
    assert (rates[0], rates[-1]) == pytest.approx((0.04, 0.03))


def test_similarity_is_the_mean_cosine_over_all_pairs():
    users = np.random.default_rng(1).normal(size=(USERS, 4)) * (np.arange(USERS) > 4)[:, None]
    units = users[5:] / np.linalg.norm(users[5:], axis=1, keepdims=True)
    cosines, friends = units @ units.T, dense_adjacency(GRAPH)[5:, 5:]
    expected = cosines[friends].mean(), cosines[~friends & ~np.eye(55, dtype=bool)].mean()
    assert similarity(users, GRAPH.adjacency) == pytest.approx(expected)
