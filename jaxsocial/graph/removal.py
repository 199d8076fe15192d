"""Removes a contact or an edge type from users' edges, to measure its effect on a prediction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.graph.user_graph import UserGraph, concatenated_ranges


class Removal(NamedTuple):
    contact: str | None = None
    edge_type: str | None = None


class Rows(NamedTuple):
    """The edges of some users, concatenated user by user."""

    owners: np.ndarray  # positions among those users
    entries: np.ndarray  # positions in the graph's `neighbours`
    relations: np.ndarray


def rows_of(graph: UserGraph, nodes: np.ndarray, removals: Sequence[Removal] | None = None) -> Rows:
    """Returns the edges of `nodes`, each less its entry of `removals`. Unknown users have none."""
    degrees = graph.degrees_of(nodes)
    owners = np.repeat(np.arange(len(nodes)), degrees)
    entries = concatenated_ranges(graph.offsets[nodes], degrees)
    relations = graph.relations[entries]
    if removals is None:
        return Rows(owners, entries, relations)
    contacts = graph.nodes_of(removal.contact for removal in removals)
    bits = [graph.bits_of(name) if name and name in graph.types else 0 for _, name in removals]
    relations = relations & ~np.array(bits, np.uint32)[owners]
    kept = (relations != 0) & (graph.neighbours[entries] != contacts[owners])
    return Rows(owners[kept], entries[kept], relations[kept])


class StandIns(NamedTuple):
    """A graph with copies of some users appended, less their removals. No edge leads to a copy."""

    graph: UserGraph
    nodes: np.ndarray  # for each of its users, the node in the original graph
    entries: np.ndarray  # for each of its `neighbours`, the position in the original graph's

    @classmethod
    def of(cls, graph: UserGraph, nodes: np.ndarray, removals: Sequence[Removal]) -> "StandIns":
        rows = rows_of(graph, nodes, removals)
        ends = len(graph.neighbours) + np.bincount(rows.owners, minlength=len(nodes)).cumsum()
        entries = np.append(np.arange(len(graph.neighbours)), rows.entries)
        wider = UserGraph(
            [*graph.users, *(f"\0{number}" for number in range(len(nodes)))],
            np.append(graph.offsets, ends),
            graph.neighbours[entries],
            graph.types,
            np.append(graph.relations, rows.relations),
        )
        return cls(wider, np.append(np.arange(len(graph.users)), nodes), entries)
