"""Gathers and scatters a table's rows, in the one form for which XLA makes no copy first.

Under vmap, the tables of all runs are flattened into one long table, since a batched gather or
scatter would transpose all that it moves. Rows must be in bounds. None of this is differentiable.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax


def _with_flat_vmap(
    function: Callable[..., jax.Array], returns_table: bool
) -> Callable[..., jax.Array]:
    wrapped = jax.custom_batching.custom_vmap(function)

    @wrapped.def_vmap
    def vmap_rule(runs: int, batched: list[bool], *arguments: jax.Array) -> tuple[jax.Array, bool]:
        table, rows, *values = (
            argument if has_runs else lax.broadcast(argument, (runs,))
            for argument, has_runs in zip(arguments, batched, strict=True)
        )
        rows += table.shape[1] * lax.broadcasted_iota(rows.dtype, rows.shape, 0)
        result = wrapped(lax.collapse(table, 0, 2), rows, *values)
        return result.reshape(table.shape) if returns_table else result, True

    return wrapped


def _take(table: jax.Array, rows: jax.Array) -> jax.Array:
    layout = lax.GatherDimensionNumbers((1, 2), (), (0,))
    taken = lax.gather(
        table, rows.reshape(-1, 1), layout, (1, table.shape[1]), mode="promise_in_bounds"
    )
    return taken.reshape(*rows.shape, table.shape[1])


def _scatter(scatter: Callable, table: jax.Array, rows: jax.Array, values: jax.Array) -> jax.Array:
    layout = lax.ScatterDimensionNumbers((1, 2), (), (0,))
    values = jnp.reshape(values, (rows.size, 1, table.shape[1]))
    return scatter(table, rows.reshape(-1, 1), values, layout, mode="promise_in_bounds")


take_rows = _with_flat_vmap(_take, returns_table=False)
add_to_rows = _with_flat_vmap(partial(_scatter, lax.scatter_add), returns_table=True)
set_rows = _with_flat_vmap(partial(_scatter, lax.scatter), returns_table=True)


def dots(left: jax.Array, right: jax.Array) -> jax.Array:
    """Returns row-wise dot products. On a CPU, a product with ones is much faster than a sum."""
    products = lax.collapse(left * right, 0, -1)
    return (products @ jnp.ones(products.shape[1])).reshape(left.shape[:-1])
