"""Random walks, sampled on the fly from compressed sparse rows.

One sampler serves node2vec and paper B's Eq. 4 to 10. From v, having come from t, it moves to a
neighbour x with probability proportional to φ(x)·π(x), where π(x) is 1/p if x = t, 1 if x is a
neighbour of t, and 1/q otherwise. Memory is linear in the edges: there are no second-order tables.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxsocial.graph.user_graph import UserGraph

_NO_PREVIOUS = -1


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class WalkGraph:
    offsets: jax.Array
    neighbours: jax.Array
    halvings: int = field(metadata={"static": True})  # enough to search the longest row

    @classmethod
    def of(cls, graph: UserGraph) -> "WalkGraph":
        # A spare last entry keeps the reads of users with no neighbours inside the array.
        return cls(
            offsets=jnp.asarray(graph.offsets),
            neighbours=jnp.asarray(np.append(graph.neighbours, np.int32(0))),
            halvings=int(graph.degrees.max(initial=0)).bit_length(),
        )


class Bias(NamedTuple):
    """A weight φ for each user, laid out for sampling neighbours in proportion to it."""

    weight: jax.Array  # [users]
    total: jax.Array  # [users]: the summed weight of the user's neighbours
    cumulative: jax.Array  # beside `neighbours`: the running share of that sum

    @classmethod
    def of(cls, graph: UserGraph, weight: np.ndarray) -> "Bias":
        running = np.append(0.0, np.cumsum(weight[graph.neighbours], dtype=np.float64))
        total = np.diff(running[graph.offsets])
        owners, _ = graph.directed_edges()
        cumulative = (running[1:] - running[graph.offsets[owners]]) / total[owners]
        return cls(
            *(jnp.asarray(x, jnp.float32) for x in (weight, total, np.append(cumulative, 1)))
        )


def random_walks(
    key: jax.Array,
    graph: WalkGraph,
    starts: jax.Array,
    length: int,
    p: ArrayLike = 1.0,
    q: ArrayLike = 1.0,
    bias: Bias | None = None,
    restart: ArrayLike = 0.0,
) -> jax.Array:
    """[walks, length] users, each walk beginning at its start. A user with no neighbours stays put.

    Before each move a walk jumps back to its start with probability `restart` (one number, or one
    for each walk). The move after a jump, like the first, has no previous user.
    """

    def move(state: tuple[jax.Array, jax.Array], key: jax.Array) -> tuple[tuple, jax.Array]:
        previous, current = state
        step_key, restart_key = jax.random.split(key)
        jumps = jax.random.uniform(restart_key, starts.shape) < restart
        following = jnp.where(jumps, starts, _step(step_key, graph, previous, current, p, q, bias))
        return (jnp.where(jumps, _NO_PREVIOUS, current), following), following

    first = (jnp.full_like(starts, _NO_PREVIOUS), starts)
    _, rest = jax.lax.scan(move, first, jax.random.split(key, length - 1))
    return jnp.concatenate([starts[None], rest]).T


def _step(
    key: jax.Array,
    graph: WalkGraph,
    previous: jax.Array,
    current: jax.Array,
    p: ArrayLike,
    q: ArrayLike,
    bias: Bias | None,
) -> jax.Array:
    """One second-order move of every walk, by rejection from the first-order distribution.

    Whatever 1/p has above the other weights is drawn apart, so that a small p rejects nothing.
    """
    begin, end = graph.offsets[current], graph.offsets[current + 1]
    degree = end - begin
    back, away = 1 / jnp.asarray(p), 1 / jnp.asarray(q)
    envelope = jnp.maximum(1.0, away)
    has_previous = previous != _NO_PREVIOUS
    surplus = has_previous * jnp.maximum(back - envelope, 0.0)
    surplus *= 1.0 if bias is None else bias.weight[previous]
    mass = envelope * (degree if bias is None else bias.total[current]) + surplus

    def attempt(state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        key, chosen, settled = state
        key, draw_key = jax.random.split(key)
        pick, dart = jax.random.uniform(draw_key, (2, *current.shape))
        if bias is None:
            position = begin + (pick * degree).astype(jnp.int32)
        else:
            position = _search(bias.cumulative, begin, end, pick, graph.halvings)
        proposal = graph.neighbours[jnp.minimum(position, end - 1)]
        onward = jax.lax.cond(
            away == 1,
            lambda: jnp.ones(current.shape),
            lambda: jnp.where(_adjacent(graph, previous, proposal), 1.0, away),
        )
        pi = jnp.where(proposal == previous, back, onward)
        # One dart, thrown over the surplus and the envelope together, decides both questions.
        returns = dart * mass < surplus
        accepted = (dart * mass - surplus) * envelope <= pi * (mass - surplus)
        chosen = jnp.where(settled, chosen, jnp.where(returns, previous, proposal))
        return key, chosen, settled | returns | accepted | ~has_previous | (degree == 1)

    start: tuple[jax.Array, ...] = (key, current, degree == 0)
    return jax.lax.while_loop(lambda state: ~state[2].all(), attempt, start)[1]


def _adjacent(graph: WalkGraph, users: jax.Array, others: jax.Array) -> jax.Array:
    begin, end = graph.offsets[users], graph.offsets[users + 1]
    position = _search(graph.neighbours, begin, end, others, graph.halvings)
    return (position < end) & (graph.neighbours[position] == others)


def _search(
    values: jax.Array, begin: jax.Array, end: jax.Array, wanted: jax.Array, halvings: int
) -> jax.Array:
    """For each row begin:end of ascending `values`, the first position not below `wanted`."""

    def halve(_: int, bounds: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        low, high = bounds
        middle = low + (high - low) // 2
        right = (low < high) & (values[middle] < wanted)
        return jnp.where(right, middle + 1, low), jnp.where(right, high, middle)

    return jax.lax.fori_loop(0, halvings, halve, (begin, end))[0]
