"""Random walks, sampled on the fly from compressed sparse rows.

One sampler serves node2vec and paper B's Eq. 4 to 10. From v, having come from t, it moves to a
neighbour x with probability proportional to φ(x)·π(x), where π(x) is 1/p if x = t, 1 if x is a
neighbour of t, and 1/q otherwise. Memory is linear in the edges: there are no second-order tables.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from jaxtyping import Array, Int, PRNGKeyArray

from jaxsocial.graph.alias import alias_tables
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn.regulariser import bias_coefficient, restart_probability
from jaxsocial.nn.uniform import uniform

_NO_PREVIOUS = -1


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class WalkGraph:
    """An undirected graph in compressed sparse rows. Build it outside `jit`, and pass it in."""

    offsets: Int[Array, " nodes+1"]
    neighbours: Int[Array, " 2*edges+1"]
    halvings: int = field(metadata={"static": True})  # steps of a binary search of the longest row

    @classmethod
    def from_edges(cls, senders: ArrayLike, receivers: ArrayLike, nodes: int) -> "WalkGraph":
        """Builds a graph of nodes numbered from 0, ignoring direction, repeats and self-loops."""
        pairs = np.stack([senders, receivers], axis=1).astype(np.int64)
        if pairs.size and not 0 <= pairs.min() <= pairs.max() < nodes:
            raise ValueError(f"senders and receivers must be between 0 and {nodes - 1}.")
        return cls.of(UserGraph.from_pairs(cast(Any, range(nodes)), pairs))

    @classmethod
    def of(cls, graph: UserGraph) -> "WalkGraph":
        # A spare last entry keeps the reads of users with no neighbours inside the array.
        return cls(
            offsets=jnp.asarray(graph.offsets),
            neighbours=jnp.asarray(np.append(graph.neighbours, np.int32(0))),
            halvings=int(graph.degrees.max(initial=0)).bit_length(),
        )


class Bias(NamedTuple):
    """Alias tables for sampling neighbours in proportion to a weight φ of each user or edge."""

    weight: jax.Array | None  # [users]; None where the edges have the weights
    total: jax.Array  # [users]: the summed weight of the user's neighbours
    # Aligned with `neighbours`: the probability of keeping a uniform draw, and its alias if not.
    acceptance: jax.Array
    aliases: jax.Array

    @classmethod
    def by_degree(cls, graph: WalkGraph, beta: float = 0.5) -> "Bias":
        """Builds Eq. 8's φ, which favours users with few friends. Call it outside `jit`."""
        offsets, neighbours = np.asarray(graph.offsets), np.asarray(graph.neighbours)[:-1]
        users = UserGraph(cast(Any, range(len(offsets) - 1)), offsets, neighbours)
        return cls.of(users, bias_coefficient(users.degrees, users.degrees.mean() or 1, beta))

    @classmethod
    def of(cls, graph: UserGraph, weight: np.ndarray) -> "Bias":
        by_edge = cls.of_edges(graph, weight[graph.neighbours], graph.adjacency @ weight)
        return by_edge._replace(weight=jnp.asarray(weight, jnp.float32))

    @classmethod
    def of_edges(cls, graph: UserGraph, weights: np.ndarray, total: np.ndarray) -> "Bias":
        """Takes `weights` aligned with `graph.neighbours`, and their `total` for each user."""
        means = np.repeat(total / graph.degrees.clip(min=1), graph.degrees)
        acceptance, aliases = alias_tables(graph.offsets, weights / means)
        return cls(
            weight=None,
            total=jnp.asarray(total, jnp.float32),
            acceptance=jnp.asarray(np.append(acceptance, np.float32(1))),
            aliases=jnp.asarray(np.append(graph.neighbours[aliases], np.int32(0))),
        )


def first_order_walks(
    key: PRNGKeyArray, graph: WalkGraph, starts: Int[Array, " walks"], length: int
) -> Int[Array, "walks length"]:
    """Draws first-order walks (FRW, Eq. 5): each move is to a uniformly drawn neighbour."""
    return random_walks(key, graph, starts, length)


def second_order_walks(
    key: PRNGKeyArray,
    graph: WalkGraph,
    starts: Int[Array, " walks"],
    length: int,
    p: ArrayLike = 0.5,
    q: ArrayLike = 1.0,
) -> Int[Array, "walks length"]:
    """Draws node2vec's walks (SRW, Eq. 6): a low p favours going back, a low q going further."""
    return random_walks(key, graph, starts, length, p, q)


def biased_walks(
    key: PRNGKeyArray,
    graph: WalkGraph,
    starts: Int[Array, " walks"],
    length: int,
    bias: Bias,
    p: ArrayLike = 0.5,
    q: ArrayLike = 1.0,
    alpha: ArrayLike = 0.12,
) -> Int[Array, "walks length"]:
    """Draws biased walks (BRW, Eq. 7 and 10): SRW weighted by φ, restarting at rate α·φ(start)."""
    assert bias.weight is not None
    restart = restart_probability(alpha, bias.weight[starts])
    return random_walks(key, graph, starts, length, p, q, bias, restart)


def random_walks(
    key: jax.Array,
    graph: WalkGraph,
    starts: jax.Array,
    length: int,
    p: ArrayLike = 1.0,
    q: ArrayLike = 1.0,
    bias: Bias | None = None,
    restart: ArrayLike = 0.0,
    rejects: bool = True,
) -> jax.Array:
    """Returns [walks, length] users, beginning at `starts`. A user with no neighbours stays put.

    Before each move a walk jumps back to its start with probability `restart` (one number, or one
    for each walk). The move after a jump, like the first, has no previous user.

    `rejects=False` promises that a step's first proposal holds, which saves a loop. That is so
    if q = 1 and p ≤ 1 or, where the edges have the weights, p = 1.
    """
    starts = jnp.asarray(starts, jnp.int32)

    def move(state: tuple[jax.Array, jax.Array], number: jax.Array) -> tuple[tuple, jax.Array]:
        previous, current = state
        draw = partial(uniform, key, starts.shape, number)
        jumps = draw() < restart
        following = _step(draw, graph, previous, current, p, q, bias, rejects)
        following = jnp.where(jumps, starts, following)
        return (jnp.where(jumps, _NO_PREVIOUS, current), following), following

    first = (jnp.full_like(starts, _NO_PREVIOUS), starts)
    _, rest = jax.lax.scan(move, first, jnp.arange(length - 1))
    return jnp.concatenate([starts[None], rest]).T


def _step(
    draw: Callable[..., jax.Array],
    graph: WalkGraph,
    previous: jax.Array,
    current: jax.Array,
    p: ArrayLike,
    q: ArrayLike,
    bias: Bias | None,
    rejects: bool,
) -> jax.Array:
    """Moves every walk one second-order step, by rejection sampling from the first-order step.

    The excess of 1/p over the other weights is sampled separately, so a small p adds no rejections.
    """
    begin, end = graph.offsets[current], graph.offsets[current + 1]
    degree = end - begin
    back, away = 1 / jnp.asarray(p), 1 / jnp.asarray(q)
    envelope = jnp.maximum(1.0, away)
    if bias is not None and bias.weight is None:
        envelope = jnp.maximum(envelope, back)  # the weight of the edge back is not known here
    has_previous = previous != _NO_PREVIOUS
    surplus = has_previous * jnp.maximum(back - envelope, 0.0)
    surplus *= 1.0 if bias is None or bias.weight is None else bias.weight[previous]
    mass = envelope * (degree if bias is None else bias.total[current]) + surplus

    def attempt(state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        number, chosen, is_done = state
        pick, alias_draw, threshold = (draw(number, purpose) for purpose in range(3))
        position = jnp.minimum(begin + (pick * degree).astype(jnp.int32), end - 1)
        proposal = graph.neighbours[position]
        if bias is not None:
            is_kept = alias_draw < bias.acceptance[position]
            proposal = jnp.where(is_kept, proposal, bias.aliases[position])
        onward = jax.lax.cond(
            away == 1,
            lambda: jnp.ones(current.shape),
            lambda: jnp.where(_adjacent(graph, previous, proposal), 1.0, away),
        )
        pi = jnp.where(proposal == previous, back, onward)
        # One uniform number, over the surplus and the envelope together, decides both questions.
        returns = threshold * mass < surplus
        accepted = (threshold * mass - surplus) * envelope <= pi * (mass - surplus)
        chosen = jnp.where(is_done, chosen, jnp.where(returns, previous, proposal))
        return number + 1, chosen, is_done | returns | accepted | ~has_previous | (degree == 1)

    start: tuple[jax.Array, ...] = (jnp.int32(0), current, degree == 0)
    if not rejects:
        return attempt(start)[1]
    return jax.lax.while_loop(lambda state: ~state[2].all(), attempt, start)[1]


def _adjacent(graph: WalkGraph, users: jax.Array, others: jax.Array) -> jax.Array:
    """Tests whether `others` are adjacent to `users`, by binary search in the sorted rows."""

    def halve(_: int, bounds: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        low, high = bounds
        middle = low + (high - low) // 2
        right = (low < high) & (graph.neighbours[middle] < others)
        return jnp.where(right, middle + 1, low), jnp.where(right, high, middle)

    begin, end = graph.offsets[users], graph.offsets[users + 1]
    position = jax.lax.fori_loop(0, graph.halvings, halve, (begin, end))[0]
    return (position < end) & (graph.neighbours[position] == others)
