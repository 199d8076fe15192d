"""One run's pure functions: initialise, train on a chunk, predict a chunk."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from jaxsocial.nn.dropout import Noise
from jaxsocial.nn.rows import set_rows, take_rows
from jaxsocial.training.batches import RESERVED_ROWS, Batch
from jaxsocial.training.optimiser import ADAM, Finetuning, Params, descend, with_attention_scaled

Tables = Mapping[str, Any]


class Trial(NamedTuple):
    """The seed and the hyperparameters that may differ between the runs of one vmap."""

    seed: Any
    learning_rate: Any
    dropout: Any
    word_dropout: Any
    l2: Any


class Recipe(NamedTuple):
    """The training options that go beyond paper A."""

    class_weights: tuple[float, ...] = ()
    finetuning: Finetuning | None = None
    attention_speed: float = 1.0
    hidden_author_weight: float = 0.0  # the share of the loss that is taken with authors hidden


class TrainState(NamedTuple):
    trial: Trial
    params: Params
    adam: optax.ScaleByAdamState


def initial_state(model: nn.Module, trial: Trial, shared: tuple) -> TrainState:
    """Initialises a run. A trainable table starts at its given values, plus the seed's noise."""
    frozen, trained, noise_scales, example, pretrained, attends = shared
    layer_key, table_key, _ = _keys(trial.seed)
    tables = {}
    for number, name in enumerate(sorted(trained)):
        tables[name] = trained[name]
        if name in noise_scales:
            noise = jax.random.normal(jax.random.fold_in(table_key, number), trained[name].shape)
            tables[name] += noise_scales[name] * noise.at[:RESERVED_ROWS].set(0)
    vectors = _look_up({**frozen, **tables}, example)
    layers = {**model.init(layer_key, vectors, example.inputs)["params"], **pretrained}
    params = {"layers": with_attention_scaled(layers, attends), "tables": tables}
    return TrainState(trial, params, ADAM.init(params))


def train_step(
    model: nn.Module,
    recipe: Recipe,
    state: TrainState,
    frozen: Tables,
    labels: jax.Array,
    batch: Batch,
) -> tuple[TrainState, jax.Array]:
    """Takes an Adam step on the cross-entropy with L2, updating only the batch's table rows.

    Returns the new state, and the loss before the step, summed over the batch's posts.
    """
    trial, params, adam = state
    key = jax.random.fold_in(_keys(trial.seed)[2], adam.count)
    noise = Noise(key, trial.dropout, trial.word_dropout)

    def loss(touched: Params) -> jax.Array:
        vectors = _look_up(frozen, batch) | touched["tables"]
        output = _apply(model, touched["layers"], vectors, batch.inputs, noise)
        loss_of = partial(
            optax.softmax_cross_entropy_with_integer_labels, labels=labels[batch.posts]
        )
        losses = loss_of(output.logits)
        if weight := recipe.hidden_author_weight:
            losses = (1 - weight) * losses + weight * loss_of(output.hidden_author_logits)
        if recipe.class_weights:
            losses *= jnp.array(recipe.class_weights)[labels[batch.posts]]
        return jnp.sum(losses * batch.present) / jnp.maximum(batch.present.sum(), 1)

    def take(whole: Any) -> Params:
        rows = {name: take_rows(t, batch.rows[name]) for name, t in whole["tables"].items()}
        return {"layers": whole["layers"], "tables": rows}

    def put(whole: Any, part: Any) -> Params:
        tables = whole["tables"].items()
        merged = {name: set_rows(t, batch.rows[name], part["tables"][name]) for name, t in tables}
        return {"layers": part["layers"], "tables": merged}

    touched = take(params)
    moments = adam._replace(mu=take(adam.mu), nu=take(adam.nu))
    mean_loss, gradients = jax.value_and_grad(loss)(touched)
    rates = trial.learning_rate, trial.l2, recipe.finetuning, recipe.attention_speed
    touched, moments = descend(touched, gradients, moments, *rates)
    adam = moments._replace(mu=put(adam.mu, moments.mu), nu=put(adam.nu, moments.nu))
    return TrainState(trial, put(params, touched), adam), mean_loss * batch.present.sum()


def train_chunk(
    model: nn.Module, recipe: Recipe, state: TrainState, shared: tuple
) -> tuple[TrainState, jax.Array]:
    frozen, labels, chunk = shared

    def step(state: TrainState, batch: Batch) -> tuple[TrainState, jax.Array]:
        return train_step(model, recipe, state, frozen, labels, batch)

    state, losses = jax.lax.scan(step, state, chunk)
    return state, losses.sum()


def keep_better(run: tuple[jax.Array, Params, Params], _: None) -> Params:
    has_improved, latest, best = run
    return jax.tree.map(lambda new, old: jnp.where(has_improved, new, old), latest, best)


def predict_chunk(model: nn.Module, params: Params, shared: tuple) -> jax.Array:
    """Returns log-probabilities, as [steps, posts, classes]."""
    return jax.nn.log_softmax(_outputs(model, params, *shared).logits)


def validate_chunk(model: nn.Module, params: Params, shared: tuple) -> jax.Array:
    """Like `predict_chunk`, followed on the last axis by any answers with the authors hidden."""
    output = _outputs(model, params, *shared)
    kinds = jax.tree.leaves([output.logits, output.hidden_author_logits])
    return jnp.concatenate([jax.nn.log_softmax(logits) for logits in kinds], axis=-1)


def attend_chunk(model: nn.Module, params: Params, shared: tuple) -> jax.Array:
    """Returns attention on each post's contacts, averaged over heads: [steps, posts, contacts]."""
    return _outputs(model, params, *shared).attention.mean(axis=-1)


def _outputs(model: nn.Module, params: Params, frozen: Tables, chunk: Batch) -> Any:
    def output(batch: Batch) -> Any:
        vectors = _look_up({**frozen, **params.get("tables", {})}, batch)
        return _apply(model, params["layers"], vectors, batch.inputs)

    return jax.lax.map(output, chunk)


def _apply(model: nn.Module, layers: Any, *inputs: Any) -> Any:
    return model.apply({"params": layers}, *inputs)


def _look_up(tables: Tables, batch: Batch) -> dict[str, jax.Array]:
    return {name: table[batch.rows[name]] for name, table in tables.items()}


def _keys(seed: jax.Array) -> jax.Array:
    """Returns the keys for the layers, the tables and dropout, which depend only on the seed."""
    return jax.random.split(jax.random.key(seed), 3)
