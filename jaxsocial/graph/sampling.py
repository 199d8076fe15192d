"""A fixed sample of each user's neighbours, so that a hub costs no more than anyone else."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph

# The kinds of slot in a list of sampled neighbours. ABSENT is padding.
ABSENT, SELF, MUTUAL, OUTGOING, INCOMING = range(5)
KINDS = 5


class SampledNeighbours(NamedTuple):
    """Sampled neighbours as [receivers, slots] arrays. The first slot is the receiver itself."""

    users: np.ndarray
    kinds: np.ndarray
    log_weights: np.ndarray  # relative to the mean weight of the receiver's edges
    types: np.ndarray  # a bit for each edge type


@dataclass(frozen=True)
class NeighbourSampler:
    """Holds each user's neighbours in the order in which they are drawn, at the graph's offsets."""

    graph: UserGraph
    edges: SampledNeighbours

    @classmethod
    def of(
        cls,
        graph: UserGraph,
        arc_weights: np.ndarray,
        weighted: bool,
        directed: bool,
        preferred: np.ndarray,
        draws: np.ndarray,
    ) -> "NeighbourSampler":
        """Puts `preferred` users first, and orders by weight with `draws` from `edge_draws`."""
        users, neighbours = graph.directed_edges()
        weights = edge_weights_of(arc_weights) if weighted else np.ones(len(users))
        means = np.bincount(users, weights, len(graph.users)) / graph.degrees.clip(min=1)
        kinds = np.full(len(users), MUTUAL, np.int32)
        if directed:
            kinds[arc_weights[:, 1] == 0], kinds[arc_weights[:, 0] == 0] = OUTGOING, INCOMING
        priorities = -np.log(draws, dtype=float) / weights
        order = np.lexsort((priorities, ~preferred[neighbours], users))
        log_weights = np.log(weights / means[users]).astype(np.float32)
        columns = neighbours, kinds, log_weights, _type_bits(graph)
        # An extra last entry, at index -1, fills the ABSENT slots.
        return cls(graph, SampledNeighbours(*(np.pad(column[order], (0, 1)) for column in columns)))

    def around(
        self, receivers: np.ndarray, most: int, without: np.ndarray | None = None
    ) -> SampledNeighbours:
        """Returns each receiver and up to `most` neighbours, except its entry of `without`."""
        degrees = np.where(receivers == UNKNOWN_USER, 0, self.graph.degrees[receivers])
        slots = np.arange(min(most, degrees.max(initial=0)))
        edges = np.where(slots < degrees[:, None], self.graph.offsets[receivers, None] + slots, -1)
        if without is not None:
            edges[self.edges.users[edges] == without[:, None]] = -1
        self_slot = receivers, np.asarray(SELF), np.asarray(0), np.asarray(0)
        return SampledNeighbours._make(
            np.insert(column[edges], 0, first, axis=1)
            for column, first in zip(self.edges, self_slot, strict=True)
        )


def _type_bits(graph: UserGraph) -> np.ndarray:
    bits = np.zeros(len(graph.neighbours), np.int32)
    for number, name in enumerate(graph.types):
        bits[graph.relations & graph.bits_of(name) > 0] |= 1 << number
    return bits


def edge_draws(graph: UserGraph, ids: Iterable[str]) -> np.ndarray:
    """Returns a uniform number for each edge: SplitMix64 of the checksums of its endpoints' ids."""
    names = np.array([zlib.crc32(user.encode()) for user in ids], np.uint64)
    users, neighbours = graph.directed_edges()
    bits = names[users] << 32 | names[neighbours]
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * np.uint64(factor)
    return ((((bits ^ bits >> 31) >> 12) + 0.5) / 2**52).astype(np.float32)
