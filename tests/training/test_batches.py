import jax
import numpy as np
import pytest

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.estimators.classifier.authors import AuthorInput
from jaxsocial.estimators.classifier.inputs import ClassifierInputs
from jaxsocial.estimators.classifier.text import Words
from jaxsocial.training.batches import RESERVED_ROWS, Collated, plan_chunks
from jaxsocial.training.stopping import History, Validation, patience_in_epochs
from tests.helpers import graph_of


@pytest.mark.parametrize(("count", "batch_size"), [(1, 32), (33, 32), (700, 7), (5000, 32)])
def test_every_post_is_batched_once_with_its_own_words_and_author(count, batch_size):
    rng = np.random.default_rng(count)
    offsets = np.append(0, np.cumsum(rng.geometric(0.05, count) - 1))
    documents = Documents([f"w{n}" for n in range(50)], rng.integers(-1, 50, offsets[-1]), offsets)
    graph = graph_of([(0, leaf) for leaf in range(1, 5000)])
    authors = np.append(0, rng.integers(1, 5000, count - 1))
    authors[1::9] = -1
    posts = Posts(documents, [graph.users[node] if node >= 0 else None for node in authors])
    sides = Words(documents.words, 10**6, None), [], AuthorInput(graph, attends=True)

    chunks = ClassifierInputs(2, *sides, {}).training_chunks(posts, batch_size, seed=0)

    seen = []
    for chunk in chunks:
        assert chunk.posts.shape[1] <= batch_size
        for step, slot in zip(*np.nonzero(chunk.present), strict=True):
            post, inputs = chunk.posts[step, slot], chunk.inputs
            tokens = inputs.tokens[step, slot, : inputs.lengths[step, slot]]
            assert np.array_equal(
                chunk.rows["words"][step, tokens] - RESERVED_ROWS, documents[post]
            )
            author = chunk.rows["users"][step, inputs.authors[step, slot]] - RESERVED_ROWS
            assert author == authors[post]
            seen.append(post)
    assert sorted(seen) == list(range(count))
    assert len({str(jax.tree.map(np.shape, chunk)) for chunk in chunks}) <= 6
    if len(chunks) > 2:
        assert sum(chunk.inputs.graph.senders.shape[1] > 5000 for chunk in chunks) == 1


def test_a_batch_has_posts_of_nearly_one_length():
    lengths = np.random.default_rng(0).geometric(0.05, 5000).clip(max=100)
    chunks = plan_chunks(lengths, lambda posts: Collated({}, lengths[posts]), 32, seed=0)
    stepped = sum(chunk.inputs.max(axis=1) @ chunk.present.sum(axis=1) for chunk in chunks)
    assert lengths.sum() <= stepped < 1.03 * lengths.sum()


def test_patience_is_counted_in_steps():
    assert patience_in_epochs(400, steps_per_epoch=32) == 13
    assert patience_in_epochs(400, steps_per_epoch=1500) == 2


def test_falling_loss_is_progress_while_the_score_is_flat():
    history = History(scores=[0.0] * 4, losses=[0.9, 0.8, 0.7, 0.75])
    assert history.best_epoch == 3
    assert history.epochs_left(patience=2, max_epochs=50) == 1
    assert history.epochs_left(patience=1, max_epochs=50) == 0
    assert history.epochs_left(patience=2, max_epochs=4) == 0


def test_training_goes_on_while_the_text_gains_more_than_the_authors_lose():
    history = History()
    for score, hidden in [(0.8, 0.4), (0.78, 0.6), (0.7, 0.62)]:
        history.add(Validation(score, 1.0, hidden))
    assert (history.best_epoch, history.best_score) == (2, 0.78)
    assert history.best_hidden_author_score == 0.6
