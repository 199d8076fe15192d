"""Adam with L2, on a model's layers and on the rows of its tables that a batch has read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import optax

from jaxsocial.nn.classifier import ENCODER

# {"layers": the model's flax parameters, "tables": {name: [rows, dimensions]} of tables that train}
Params = dict[str, Any]

ADAM = optax.scale_by_adam(b1=0.9, b2=0.999)
# Most rows of a table are in a few batches an epoch. At the layers' rate they would hardly move.
TABLE_SPEED = 10
# At the layers' rate, training stops before the small attention scores have grown.
# At a much higher rate, they memorise a few hundred authors.
ATTENTION_SPEED = 5.0
_ATTENTION = "attention"
_ATTENTION_PARAMS = (_ATTENTION, "asking", "answering", "kinds", "type_scores", "type_gains")
_WARM_UP = 0.1


class Finetuning(NamedTuple):
    rate: float  # the pretrained encoder's peak learning rate
    steps: int

    def schedule(self, step: jax.Array) -> Any:
        """Rises to 1 over the first tenth of the steps, and falls to 0 at their end."""
        warm_up: Any = _WARM_UP * self.steps
        rise = optax.linear_schedule(0.0, 1.0, warm_up)
        fall = optax.linear_schedule(1.0, 0.0, self.steps - warm_up)
        return optax.join_schedules([rise, fall], [warm_up])(step + 0.5)


def descend(
    params: Params,
    gradients: Params,
    adam: optax.ScaleByAdamState,
    learning_rate: jax.Array,
    l2: jax.Array,
    finetuning: Finetuning | None,
    attention_speed: float,
) -> tuple[Any, Any]:
    """Returns the parameters and Adam's state after one step. No other transform has a state."""
    share = finetuning.schedule(adam.count) if finetuning else 1
    decay, step = optax.add_decayed_weights(l2), optax.scale_by_learning_rate(share * learning_rate)
    # L2 would erase what pretraining taught about all that this corpus does not use.
    penalties = {"layers": decay, "tables": decay, ENCODER: optax.identity()}
    steps = {"layers": step, "tables": optax.chain(optax.scale(TABLE_SPEED), step)}
    penalties[_ATTENTION] = decay
    steps[_ATTENTION] = optax.chain(optax.scale(attention_speed), step)
    if finetuning:
        steps[ENCODER] = optax.scale_by_learning_rate(share * finetuning.rate)
    directions, moments = ADAM.update(_by_part(penalties, gradients, params), adam)
    return optax.apply_updates(params, _by_part(steps, directions, params)), moments


def with_attention_scaled(layers: Params, factor: Any) -> Params:
    return jax.tree.map_with_path(
        lambda path, array: factor * array if _part(path) == _ATTENTION else array, layers
    )


def _part(path: Any) -> str:
    if path[0].key == ENCODER:
        return ENCODER
    return _ATTENTION if path[-1].key in _ATTENTION_PARAMS else "layers"


def _by_part(transforms: Mapping[Any, Any], updates: Any, params: Params) -> Any:
    layers = jax.tree.map_with_path(lambda path, _: _part(path), params["layers"])
    transform = optax.partition(transforms, {"layers": layers, "tables": "tables"})
    return transform.update(updates, transform.init(params), params)[0]
