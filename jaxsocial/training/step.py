"""One run's pure functions: initialise, train on a chunk, predict a chunk."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from jaxsocial.nn.dropout import Noise
from jaxsocial.nn.recipe import ENCODER, Recipe
from jaxsocial.nn.rows import set_rows, take_rows
from jaxsocial.training.batches import RESERVED_ROWS, Batch

# {"layers": the model's flax parameters, "tables": {name: [rows, dimensions]} of tables that train}
Params = dict[str, Any]
Tables = Mapping[str, Any]

_ADAM = optax.scale_by_adam(b1=0.9, b2=0.999)
# Most rows of a table are in a few batches an epoch. At the layers' rate they would hardly move.
TABLE_SPEED = 10


class Trial(NamedTuple):
    """What may differ between the runs of one vmap: the seed, and settings that keep shapes."""

    seed: Any
    learning_rate: Any
    dropout: Any
    word_dropout: Any
    l2: Any


class TrainState(NamedTuple):
    trial: Trial
    params: Params
    adam: optax.ScaleByAdamState


def initial_state(model: nn.Module, trial: Trial, shared: tuple) -> TrainState:
    """Each table that trains starts at its given values, plus this seed's own noise."""
    frozen, trained, noise_scales, example, pretrained = shared
    layer_key, table_key, _ = _keys(trial.seed)
    tables = {}
    for number, name in enumerate(sorted(trained)):
        tables[name] = trained[name]
        if name in noise_scales:
            noise = jax.random.normal(jax.random.fold_in(table_key, number), trained[name].shape)
            tables[name] += noise_scales[name] * noise.at[:RESERVED_ROWS].set(0)
    vectors = _look_up({**frozen, **tables}, example)
    layers = {**model.init(layer_key, vectors, example.inputs)["params"], **pretrained}
    params = {"layers": layers, "tables": tables}
    return TrainState(trial, params, _ADAM.init(params))


def train_step(
    model: nn.Module, state: TrainState, frozen: Tables, labels: jax.Array, batch: Batch
) -> TrainState:
    """Adam on the cross-entropy with L2. Of a table, only the batch's rows and moments move."""
    (trial, params, adam), recipe = state, getattr(model, "recipe", Recipe())
    key = jax.random.fold_in(_keys(trial.seed)[2], adam.count)
    noise = Noise(key, trial.dropout, trial.word_dropout)

    def loss(touched: Params) -> jax.Array:
        vectors = _look_up(frozen, batch) | touched["tables"]
        logits = _logits(model, touched["layers"], vectors, batch.inputs, noise)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels[batch.posts])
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
    loss_gradients = jax.grad(loss)(touched)
    gradients = optax.tree.add_scale(loss_gradients, trial.l2, touched)
    if recipe.steps:
        # L2 would erase what pretraining taught about all that this corpus does not use.
        gradients["layers"][ENCODER] = loss_gradients["layers"][ENCODER]
    moves, moments = _ADAM.update(gradients, adam._replace(mu=take(adam.mu), nu=take(adam.nu)))
    moves["tables"] = optax.tree.scale(TABLE_SPEED, moves["tables"])
    rate = trial.learning_rate
    if recipe.steps:
        slower = recipe.encoder_rate / jnp.maximum(rate, 1e-8)
        moves["layers"][ENCODER] = optax.tree.scale(slower, moves["layers"][ENCODER])
        rate *= recipe.schedule(adam.count)
    touched = optax.tree.add_scale(touched, -rate, moves)
    adam = moments._replace(mu=put(adam.mu, moments.mu), nu=put(adam.nu, moments.nu))
    return TrainState(trial, put(params, touched), adam)


def train_chunk(model: nn.Module, state: TrainState, shared: tuple) -> TrainState:
    frozen, labels, chunk = shared

    def step(state: TrainState, batch: Batch) -> tuple[TrainState, None]:
        return train_step(model, state, frozen, labels, batch), None

    return jax.lax.scan(step, state, chunk)[0]


def predict_chunk(model: nn.Module, params: Params, shared: tuple) -> jax.Array:
    """Log-probabilities, as [steps, posts, classes]."""
    frozen, chunk = shared

    def predict(batch: Batch) -> jax.Array:
        vectors = _look_up({**frozen, **params.get("tables", {})}, batch)
        return jax.nn.log_softmax(_logits(model, params["layers"], vectors, batch.inputs))

    return jax.lax.map(predict, chunk)


def _logits(model: nn.Module, layers: Any, *inputs: Any) -> jax.Array:
    output: Any = model.apply({"params": layers}, *inputs)
    return output.logits


def _look_up(tables: Tables, batch: Batch) -> dict[str, jax.Array]:
    return {name: table[batch.rows[name]] for name, table in tables.items()}


def _keys(seed: jax.Array) -> jax.Array:
    """For the layers, the tables and dropout. They depend on nothing but the seed's number."""
    return jax.random.split(jax.random.key(seed), 3)
