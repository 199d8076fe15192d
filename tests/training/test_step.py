"""A whole training step against a plain one: the public layers, dense tables, and optax."""

from functools import partial

import jax
import jax.numpy as jnp
import jraph
import numpy as np
import optax
import pytest

from jaxsocial.estimators.table import estimator_of
from jaxsocial.nn import BiLSTM, GATParams, gat
from jaxsocial.training import step
from jaxsocial.training.context import Context
from jaxsocial.training.optimiser import Finetuning
from tests.helpers import data_of
from tests.jobs import EDGES, POSTS, settings_of

RATE, L2, CLASS_WEIGHTS = 0.01, 0.1, (0.5, 2.0)


def plain_loss(params, users, documents, graph, authors, labels, hidden_weight):
    """Eq. 1 to 3 on the whole graph, in which the unknown user is the last."""
    layers, rows = params["layers"], np.zeros((len(documents), documents.lengths.max()), int)
    for post in range(len(documents)):
        rows[post, : documents.lengths[post]] = documents[post] + 2
    words = params["tables"]["words"][rows]
    text = BiLSTM(6).apply({"params": layers["bilstm"]}, words, documents.lengths).final
    loops, nodes = np.arange(len(graph.users) + 1), np.vstack([users[2:], users[1]])
    senders, receivers = (np.append(loops, ends) for ends in graph.directed_edges())
    whole = jraph.GraphsTuple(nodes, None, receivers, senders, None, None, None)
    social = gat(GATParams(**layers["gat"]), whole)[0][authors]
    social *= (authors >= 0)[:, None] | (not hidden_weight)

    def losses_with(social):
        features = jnp.hstack([text, social])
        hidden = jax.nn.relu(features @ layers["hidden"]["kernel"] + layers["hidden"]["bias"])
        logits = hidden @ layers["output"]["kernel"] + layers["output"]["bias"]
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels)

    losses = (1 - hidden_weight) * losses_with(social) + hidden_weight * losses_with(0 * social)
    return jnp.mean(losses * jnp.array(CLASS_WEIGHTS)[labels])


@pytest.mark.parametrize("hidden_weight", [0, 0.3])
def test_three_steps_are_those_of_adam_with_l2_on_the_rows_that_the_batch_reads(hidden_weight):
    data = data_of(POSTS, EDGES)
    settings = settings_of(
        "--gat_vectors=pv",
        "--pv_epochs=1",
        "--batch_size=4",
        f"--hidden_author_weight={hidden_weight}",
    )
    setup = estimator_of("gat", settings).set_up(data.corpus, data.split, Context())
    problem = setup.problem(settings)
    batch = jax.tree.map(lambda steps: steps[0], problem.train.chunks[0])
    state = jax.jit(partial(step.initial_state, problem.model))(
        step.Trial(0, RATE, 0, 0, L2), problem.start
    )
    start = params = state.params
    recipe = problem.recipe._replace(class_weights=CLASS_WEIGHTS)
    ours = jax.jit(partial(step.train_step, problem.model, recipe))

    posts = batch.posts[batch.present == 1]
    rows = data.split.train.rows[posts]
    documents = data.corpus.documents.select(rows).in_vocabulary(setup.inputs.text.vocabulary)
    given = documents, data.corpus.graph, data.corpus.authors[rows], problem.train.labels[posts]
    gradient = jax.jit(
        jax.grad(lambda params: plain_loss(params, problem.frozen["users"], *given, hidden_weight))
    )
    adams = {"layers": optax.adam(RATE), "tables": optax.adam(10 * RATE)}
    plain = optax.chain(
        optax.add_decayed_weights(L2), optax.partition(adams, {n: n for n in adams})
    )
    moments = plain.init(params)
    for _ in range(3):
        state, _ = ours(state, problem.frozen, problem.train.labels, batch)
        updates, moments = jax.jit(plain.update)(gradient(params), moments, params)
        updates["layers"]["gat"]["attention"] *= 5
        params = optax.apply_updates(params, updates)

    close = partial(np.testing.assert_allclose, atol=2e-5, rtol=1e-3)
    jax.tree.map(close, state.params["layers"], params["layers"])
    read = np.isin(np.arange(len(start["tables"]["words"])), documents.tokens + 2)
    before, after, expected = (one["tables"]["words"] for one in (start, state.params, params))
    close(after[read], expected[read])
    assert np.array_equal(after[~read], before[~read]) and before[~read].any()


def test_fine_tuning_warms_up_for_a_tenth_and_then_falls_to_zero():
    shares = [
        Finetuning(1e-4, steps=100).schedule(jnp.array(n)) for n in (0, 4, 9, 10, 54, 99, 120)
    ]
    assert shares == pytest.approx([0.05, 0.45, 0.95, 89.5 / 90, 45.5 / 90, 0.5 / 90, 0], abs=1e-6)
