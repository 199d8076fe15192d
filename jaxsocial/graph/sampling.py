"""A fixed sample of each user's neighbours, so that a hub costs no more than anyone else."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph

# What a place in a list of contacts holds. ABSENT pads.
ABSENT, SELF, MUTUAL, OUTGOING, INCOMING = range(5)
KINDS = 5


class SampledNeighbours(NamedTuple):
    """Each field is [receivers, places]. The first place is the receiver's own."""

    users: np.ndarray
    kinds: np.ndarray
    log_weights: np.ndarray  # against the mean of the receiver's edges
    types: np.ndarray  # a bit for each


@dataclass(frozen=True)
class NeighbourSampler:
    """Beside the graph's offsets, each user's neighbours in the order in which they are drawn."""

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
        """`preferred` users come first. The others are drawn by weight, with `edge_draws`."""
        users, neighbours = graph.directed_edges()
        weights = edge_weights_of(arc_weights) if weighted else np.ones(len(users))
        means = np.bincount(users, weights, len(graph.users)) / graph.degrees.clip(min=1)
        kinds = np.full(len(users), MUTUAL, np.int32)
        if directed:
            kinds[arc_weights[:, 1] == 0], kinds[arc_weights[:, 0] == 0] = OUTGOING, INCOMING
        priorities = -np.log(draws, dtype=float) / weights
        order = np.lexsort((priorities, ~preferred[neighbours], users))
        log_weights = np.log(weights / means[users]).astype(np.float32)
        columns = neighbours, kinds, log_weights, _types(graph)
        # A spare last entry serves the absent places.
        return cls(graph, SampledNeighbours(*(np.pad(column[order], (0, 1)) for column in columns)))

    def around(
        self, receivers: np.ndarray, most: int, without: np.ndarray | None = None
    ) -> SampledNeighbours:
        """Each receiver, and at most so many neighbours, apart from that receiver's `without`."""
        degrees = np.where(receivers == UNKNOWN_USER, 0, self.graph.degrees[receivers])
        places = np.arange(min(most, degrees.max(initial=0)))
        edges = np.where(
            places < degrees[:, None], self.graph.offsets[receivers, None] + places, -1
        )
        if without is not None:
            edges[self.edges.users[edges] == without[:, None]] = -1
        own = receivers, np.asarray(SELF), np.asarray(0), np.asarray(0)
        return SampledNeighbours._make(
            np.insert(column[edges], 0, first, axis=1)
            for column, first in zip(self.edges, own, strict=True)
        )


def _types(graph: UserGraph) -> np.ndarray:
    bits = np.zeros(len(graph.neighbours), np.int32)
    for number, name in enumerate(graph.types):
        bits[graph.relations & graph.bits_of(name) > 0] |= 1 << number
    return bits


def edge_draws(graph: UserGraph, ids: Iterable[str]) -> np.ndarray:
    """A uniform number for each edge, by SplitMix64's mixing of the checksums of its ends' ids."""
    names = np.array([zlib.crc32(user.encode()) for user in ids], np.uint64)
    users, neighbours = graph.directed_edges()
    bits = names[users] << 32 | names[neighbours]
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * np.uint64(factor)
    return ((((bits ^ bits >> 31) >> 12) + 0.5) / 2**52).astype(np.float32)
