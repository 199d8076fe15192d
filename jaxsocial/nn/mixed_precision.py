"""A matrix product for fine-tuning: bfloat16 factors, summed in float32, forward and back."""

import jax
import jax.numpy as jnp

Factors = tuple[jax.Array, jax.Array]


@jax.custom_vjp
def mixed_product(rows: jax.Array, kernel: jax.Array) -> jax.Array:
    return _forward(rows, kernel)[0]


def _forward(rows: jax.Array, kernel: jax.Array) -> tuple[jax.Array, Factors]:
    factors = rows.astype(jnp.bfloat16), kernel.astype(jnp.bfloat16)
    return _product(*factors), factors


def _backward(factors: Factors, gradients: jax.Array) -> Factors:
    (rows, kernel), gradients = factors, gradients.astype(jnp.bfloat16)
    # On a CPU, XLA would otherwise fuse the transpose into the product, which is much slower.
    columns = jax.lax.optimization_barrier(rows.T)
    return _product(gradients, kernel.T), _product(columns, gradients)


def _product(left: jax.Array, right: jax.Array) -> jax.Array:
    return jnp.dot(left, right, precision="default", preferred_element_type=jnp.float32)


mixed_product.defvjp(_forward, _backward)
