"""Reads and changes rows of a table, in the one form that XLA does not copy first.

Under vmap the runs' tables count as one long table. A gather or scatter with an axis of runs would
transpose all that it moves. Rows must exist, and none of this can be differentiated.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax


def _joining_runs(
    function: Callable[..., jax.Array], gives_table: bool
) -> Callable[..., jax.Array]:
    joined = jax.custom_batching.custom_vmap(function)

    @joined.def_vmap
    def for_runs(runs: int, batched: list[bool], *arguments: jax.Array) -> tuple[jax.Array, bool]:
        table, rows, *values = (
            argument if has_runs else lax.broadcast(argument, (runs,))
            for argument, has_runs in zip(arguments, batched, strict=True)
        )
        rows += table.shape[1] * lax.broadcasted_iota(rows.dtype, rows.shape, 0)
        result = joined(lax.collapse(table, 0, 2), rows, *values)
        return result.reshape(table.shape) if gives_table else result, True

    return joined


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


take_rows = _joining_runs(_take, gives_table=False)
add_to_rows = _joining_runs(partial(_scatter, lax.scatter_add), gives_table=True)
set_rows = _joining_runs(partial(_scatter, lax.scatter), gives_table=True)


def dots(left: jax.Array, right: jax.Array) -> jax.Array:
    """Of each pair of rows. On a CPU, a product with ones is several times quicker than a sum."""
    products = lax.collapse(left * right, 0, -1)
    return (products @ jnp.ones(products.shape[1])).reshape(left.shape[:-1])
