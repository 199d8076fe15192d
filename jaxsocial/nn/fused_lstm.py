"""The LSTM's loop over time, for both directions at once, with an explicit gradient.

The loop runs only to a batch's longest sequence, and autodiff cannot reverse a loop of unknown
length. All work for a token is inside it, so no step of padding is computed.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxsocial.nn.rows import add_to_rows, take_rows

_COLUMNS_IN_TILE = 64  # XLA's CPU matmul is slower on a partial tile than on a full one


class Trace(NamedTuple):
    """The gates, and the states before each step, as [directions, steps, sequences, ...]."""

    activations: jax.Array
    cells: jax.Array
    hidden: jax.Array


def gate_scales(units: int) -> np.ndarray:
    """Returns factors that halve i, f and o. As σ(x) = ½·tanh(x/2) + ½, one tanh serves all."""
    return np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), units)


def _update(activations: jax.Array, cell: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Computes c′ = σ(f)·c + σ(i)·tanh(g) and h′ = σ(o)·tanh(c′) from tanh(scaled gates)."""
    i, f, g, o = jnp.split(activations, 4, axis=-1)
    cell = (0.5 * f + 0.5) * cell + (0.5 * i + 0.5) * g
    return cell, (0.5 * o + 0.5) * jnp.tanh(cell)


def _update_gradients(
    activations: jax.Array, cell: jax.Array, cell_gradient: jax.Array, hidden_gradient: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Computes the gradients of the scaled gates and of c from those of c′ and h′."""
    i, f, g, o = jnp.split(activations, 4, axis=-1)
    cell_output = jnp.tanh(_update(activations, cell)[0])
    cell_gradient += hidden_gradient * (0.5 * o + 0.5) * (1 - cell_output * cell_output)
    gate_gradients = (
        0.5 * cell_gradient * g * (1 - i * i),
        0.5 * cell_gradient * cell * (1 - f * f),
        cell_gradient * (0.5 * i + 0.5) * (1 - g * g),
        0.5 * hidden_gradient * cell_output * (1 - o * o),
    )
    return jnp.concatenate(gate_gradients, axis=-1), cell_gradient * (0.5 * f + 0.5)


@jax.custom_vjp
def fused_lstm(
    inputs: jax.Array, kernel: jax.Array, rows: jax.Array, first: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Returns the last hidden state and the one before each step. Gates = inputs[rows] + h·kernel.

    `rows` is [directions, steps, sequences]. A state stays 0 for as long as its inputs are 0, so
    padding on the left needs no mask. The steps before `first` must be padding, and are skipped.
    """
    return _forward(inputs, kernel, rows, first)[0]


def _forward(
    inputs: jax.Array, kernel: jax.Array, rows: jax.Array, first: jax.Array
) -> tuple[tuple[jax.Array, jax.Array], tuple]:
    directions, steps, sequences = rows.shape
    units = kernel.shape[1]

    def step_forward(step: jax.Array, state: tuple) -> tuple:
        cell, hidden, trace = state
        activations = jnp.tanh(take_rows(inputs, _read(rows, step)) + hidden @ kernel)
        written = map(_write, trace, (activations, cell, hidden), [step] * 3)
        return *_update(activations, cell), Trace(*written)

    zeros = jnp.zeros((directions, sequences, units))
    blank = Trace(*(jnp.zeros((*rows.shape, size)) for size in (4 * units, units, units)))
    _, last, trace = lax.fori_loop(first, steps, step_forward, (zeros, zeros, blank))
    return (last, trace.hidden), (inputs, kernel, rows, first, trace)


def _backward(saved: tuple, gradients: tuple[jax.Array, jax.Array]) -> tuple:
    (inputs, kernel, rows, first, trace), (last_gradient, state_gradients) = saved, gradients
    last, units = rows.shape[1] - 1, kernel.shape[1]
    transposed = jnp.pad(kernel.swapaxes(1, 2), ((0, 0), (0, 0), (0, -units % _COLUMNS_IN_TILE)))

    def step_back(done: jax.Array, state: tuple) -> tuple:
        # A step's slices are read one step ahead: fused with the arithmetic, XLA would not
        # vectorise it.
        *this_step, input_gradient, kernel_gradient = state
        step = last - done
        earlier = jnp.maximum(step - 1, 0)
        gate_gradient, cell_gradient = _update_gradients(*this_step)
        of_step = _read(trace.hidden, step).swapaxes(1, 2) @ gate_gradient
        return (
            _read(trace.activations, earlier),
            _read(trace.cells, earlier),
            cell_gradient,
            (gate_gradient @ transposed)[..., :units] + _read(state_gradients, step),
            add_to_rows(input_gradient, _read(rows, step), gate_gradient),
            # One long row for each direction, since XLA's plain sum is slow on short ones.
            add_to_rows(kernel_gradient, jnp.arange(len(kernel)), of_step),
        )

    start = (
        trace.activations[:, last],
        trace.cells[:, last],
        jnp.zeros_like(last_gradient),
        last_gradient,
        jnp.zeros_like(inputs),
        jnp.zeros_like(lax.collapse(kernel, 1)),
    )
    *_, input_gradient, kernel_gradient = lax.fori_loop(0, last + 1 - first, step_back, start)
    return input_gradient, kernel_gradient.reshape(kernel.shape), None, None


fused_lstm.defvjp(_forward, _backward)


def _read(by_step: jax.Array, step: jax.Array) -> jax.Array:
    return lax.dynamic_index_in_dim(by_step, step, 1, keepdims=False, allow_negative_indices=False)


def _write(by_step: jax.Array, value: jax.Array, step: jax.Array) -> jax.Array:
    return lax.dynamic_update_index_in_dim(by_step, value, step, 1, allow_negative_indices=False)
