"""What every estimator in the table, and every model that one fits, must do."""

import dataclasses
import json

import numpy as np
import pytest

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import ON_REQUEST, Reads
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.candidates import fit_alone
from jaxsocial.estimators.table import ESTIMATORS, estimator_of, restore_model
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.store.checkpoints import load_checkpoint, save_checkpoint
from jaxsocial.store.records import ModelRecord
from jaxsocial.store.steps import digest_of
from jaxsocial.training.context import Context
from jaxsocial.users.config import UsersConfig
from jaxsocial.users.newcomers import NewEdges
from jaxsocial.users.source import UserSource, UserVectors
from tests.helpers import data_of, flipped
from tests.jobs import EDGES, POSTS, SMALL_SOCIALIZED, hurried, settings_of
from tests.tiny_encoder import write_encoder

SEEDS, FRIENDS = [0, 1, 2, 3, 4, 5], ["u1", "u3", "u5"]
# Each estimator at its defaults, and some with options that give another kind of model or state.
CASES = [
    *ESTIMATORS,
    "linear --characters --nocalibrate",
    "gat --without_text --directed --hops=2",
]


@pytest.fixture(scope="module")
def data():
    return data_of(POSTS, EDGES, ON_REQUEST)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("contract"), np.random.default_rng(0)
    write_encoder(folder / "tiny")
    write_vectors(folder / "users.txt", [f"u{n}" for n in range(100)], rng.normal(size=(100, 16)))
    return folder


def estimator_for(case, folder):
    name, *flags = case.split()
    flags += ["--max_epochs=1", "--pv_epochs=2"]
    flags += SMALL_SOCIALIZED
    flags += [f"--user_vectors={folder / 'users.txt'}"] * (name == "vectors")
    flags += [f"--text_encoder={folder / 'tiny'}"] * (name == "quadratic")
    return estimator_of(name, settings_of(*flags))


@pytest.fixture(scope="module", params=CASES)
def fitted(request, data, folder):
    estimator = estimator_for(request.param, folder)
    assert estimator.obstacle(data.corpus, data.split) is None
    posts = data.corpus.posts(data.test.rows)._replace(memo=None)
    with hurried():
        fit = fit_alone(estimator, data.corpus, data.split, Context(SEEDS))
        model = fit.model
        yield estimator, model, fit, posts, model.probabilities(posts)


def test_it_gives_probabilities_for_each_seed_and_a_record(fitted, data):
    estimator, model, (_, held_out, record), posts, found = fitted
    assert list(model.seeds) == SEEDS and found.shape == (len(SEEDS), len(data.test), 2)
    np.testing.assert_allclose(found.sum(axis=2), 1, atol=1e-5)
    assert found.min() >= 0 and model.decision_weights(posts).min() > 0
    assert len(record.validation) == len(record.epochs) == len(SEEDS)
    assert ModelRecord.from_json(json.loads(json.dumps(record.to_json()))) == record
    validation = model.probabilities(data.corpus.posts(data.split.validation.rows))
    assert held_out.log_probabilities.shape == validation.shape
    assert record.out_of_fold or np.allclose(
        np.exp(held_out.log_probabilities), validation, atol=1e-5
    )
    assert estimator.flags <= ModelsConfig.flags() and model.reads in estimator.reads
    alone = model.of_seed(3)
    assert alone.seeds == [3]
    np.testing.assert_allclose(alone.probabilities(posts)[0], found[3], atol=1e-5)


def test_a_restored_model_is_the_saved_one(fitted, tmp_path):
    _, model, _, posts, found = fitted
    save_checkpoint(tmp_path / "model", model.checkpoint())
    restored = restore_model(load_checkpoint(tmp_path / "model"))
    np.testing.assert_array_equal(restored.probabilities(posts), found)
    np.testing.assert_array_equal(restored.decision_weights(posts), model.decision_weights(posts))
    assert (restored.reads, restored.explains) == (model.reads, model.explains)
    assert restored.checkpoint().description == model.checkpoint().description


def test_it_reads_and_holds_only_what_it_says(fitted):
    _, model, _, posts, found = fitted
    knows_authors = Reads.AUTHOR in model.reads
    anonymous = model.probabilities(posts._replace(authors=[None] * len(posts.authors)))
    assert knows_authors or np.array_equal(anonymous, found)
    strangers = posts._replace(authors=["stranger"] * len(posts.authors))
    assert {*model.covers(strangers)} == {not knows_authors}
    assert bool(model.contents.users) == knows_authors == ("u1" in str(model.state().description))
    assert bool(model.contents.graph) == bool(model.explains)
    if not model.reads & (Reads.TEXT | Reads.RAW_TEXT):
        blank = Documents.from_texts([""] * len(posts.authors), Tokenizer())
        np.testing.assert_array_equal(model.probabilities(Posts(blank, posts.authors)), found)


def test_new_edges_place_a_newcomer_if_it_reads_the_graph(fitted, data):
    _, model, _, posts, found = fitted
    users = ["new", *data.corpus.graph.users]
    pairs = np.array([(0, users.index(friend)) for friend in FRIENDS])
    wider, placed = model.with_edges(NewEdges(UserGraph.from_pairs(users, pairs)))
    posts = posts._replace(authors=["new", *posts.authors[1:]])
    before, after = model.probabilities(posts), wider.probabilities(posts)
    reads_graph = Reads.GRAPH in model.reads
    assert (
        (not np.allclose(before[:, 0], after[:, 0]))
        == ("new" in wider.contents.users)
        == reads_graph
    )
    assert placed <= reads_graph and np.mean(np.abs(after - found)[:, 1:]) < 0.01
    attention = wider.attention(posts, most=5)
    assert len(attention) == len(posts.authors)
    assert sorted(attention[0].neighbours) == (FRIENDS if model.explains else [])
    assert attention[0].own + sum(attention[0].weights) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_it_says_why_it_cannot_run(name, folder):
    estimator = estimator_for(name, folder)
    bare = data_of([post | {"author": None} for post in POSTS])
    needs_authors = Reads.AUTHOR in estimator.reads
    assert bool(estimator.obstacle(bare.corpus, bare.split)) == needs_authors


def test_nothing_that_a_fit_is_handed_changes_with_the_test_labels(data):
    def content(value):
        if dataclasses.is_dataclass(value):
            names = (field.name for field in dataclasses.fields(value))
            return [content(getattr(value, n)) for n in names if n not in ("digest", "_memos")]
        return digest_of(value)

    other = data_of(flipped(POSTS, lambda post: post["split"] == "test"), EDGES, ON_REQUEST)
    assert not np.array_equal(other.test.labels, data.test.labels)
    assert content(other.corpus) == content(data.corpus) and content(other.split) == content(
        data.split
    )


def test_a_user_source_gets_labels_only_if_it_says_that_it_reads_them(data):
    class Peeking(UserSource):
        title, reads = "peeking", Reads.GRAPH

        def vectors(self, corpus, split, context):
            return UserVectors(np.arange(2), split.train.labels[:2, None])

    with pytest.raises(LookupError, match="LABELS"):
        Peeking(UsersConfig()).lookup(data.corpus, data.split, Context())
    Peeking.reads |= Reads.LABELS
    assert Peeking(UsersConfig()).lookup(data.corpus, data.split, Context()).table.values.any()
