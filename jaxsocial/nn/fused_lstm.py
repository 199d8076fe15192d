"""The LSTM's loop over time, for both directions at once, and its gradient written out.

Autodiff would multiply out the kernel's gradient at every step. Here the backward loop only carries
the gradient through time, and that gradient is one large product after it.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxsocial.nn.rows import add_to_rows, take_rows

_COLUMNS_IN_TILE = 64  # of XLA's products on a CPU, where part of a tile is slower than all of it


class Trace(NamedTuple):
    """Each is [directions, steps, sequences, ...]. The states are those before each step."""

    activations: jax.Array
    cells: jax.Array
    hidden: jax.Array


def gate_scales(units: int) -> np.ndarray:
    """σ(x) = ½·tanh(x/2) + ½, so with i, f and o halved one tanh squashes all four gates."""
    return np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), units)


def _update(activations: jax.Array, cell: jax.Array) -> tuple[jax.Array, jax.Array]:
    """c′ = σ(f)·c + σ(i)·tanh(g) and h′ = σ(o)·tanh(c′), from tanh of the scaled gates."""
    i, f, g, o = jnp.split(activations, 4, axis=-1)
    cell = (0.5 * f + 0.5) * cell + (0.5 * i + 0.5) * g
    return cell, (0.5 * o + 0.5) * jnp.tanh(cell)


def _update_gradients(
    activations: jax.Array, cell: jax.Array, cell_gradient: jax.Array, hidden_gradient: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The gradients of the scaled gates and of c, from those of c′ and h′."""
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
    """The last hidden state, and the one before each step, where gates = inputs[rows] + h·kernel.

    `rows` is [directions, steps, sequences]. A state stays 0 for as long as its inputs are 0, so
    padding on the left needs no mask. The steps before `first` must be such, and are skipped.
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
        # vectorise it. The gates' gradients take the place of the gates.
        *this_step, gates = state
        step = last - done
        gate_gradient, cell_gradient = _update_gradients(*this_step)
        hidden_gradient = (gate_gradient @ transposed)[..., :units] + _read(state_gradients, step)
        gates, earlier = _write(gates, gate_gradient, step), jnp.maximum(step - 1, 0)
        return (
            _read(gates, earlier),
            _read(trace.cells, earlier),
            cell_gradient,
            hidden_gradient,
            gates,
        )

    start = (
        trace.activations[:, last],
        trace.cells[:, last],
        jnp.zeros_like(last_gradient),
        last_gradient,
    )
    gate_gradients = lax.fori_loop(0, last + 1 - first, step_back, (*start, trace.activations))[-1]
    input_gradient = add_to_rows(jnp.zeros_like(inputs), rows, gate_gradients)
    hidden, gate_gradients = (lax.collapse(array, 1, 3) for array in (trace.hidden, gate_gradients))
    return input_gradient, hidden.swapaxes(1, 2) @ gate_gradients, None, None


fused_lstm.defvjp(_forward, _backward)


def _read(by_step: jax.Array, step: jax.Array) -> jax.Array:
    return lax.dynamic_index_in_dim(by_step, step, 1, keepdims=False, allow_negative_indices=False)


def _write(by_step: jax.Array, value: jax.Array, step: jax.Array) -> jax.Array:
    return lax.dynamic_update_index_in_dim(by_step, value, step, 1, allow_negative_indices=False)
