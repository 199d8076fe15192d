"""Gathers the sampled contacts of a batch's authors, one or two hops deep."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.graph.sampling import ABSENT, NeighbourSampler, SampledNeighbours
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.nn.contact_attention import ContactEdges


class SampledNeighbourhoods(NamedTuple):
    users: np.ndarray  # the node at each position, counted from 1
    history_users: np.ndarray  # the user whose history each position reads
    near: ContactEdges
    far: ContactEdges | None


def sample_neighbourhoods(
    contacts: NeighbourSampler, authors: np.ndarray, fanout: Sequence[int]
) -> SampledNeighbourhoods:
    """Samples contacts so that no post reaches its author's history, which holds its label.

    Each author gets a second node with no history, and is left out of their contacts' contacts.
    """
    distinct, author_of_post = np.unique(authors, return_inverse=True)
    near = contacts.around(distinct, fanout[0])
    rows, places = np.nonzero(near.kinds != ABSENT)
    hops = [near]
    if len(fanout) > 1:
        hops.append(contacts.around(near.users[rows, places], fanout[1], without=distinct[rows]))
    others = np.unique(np.concatenate([_neighbours(hop) for hop in hops]))

    def positions(hop: SampledNeighbours) -> np.ndarray:
        return (1 + len(distinct) + np.searchsorted(others, hop.users)) * (hop.kinds != ABSENT)

    first, far = positions(near), None
    first[:, 0] = 1 + np.arange(len(distinct))
    if len(hops) > 1:
        second = positions(hops[1])
        second[:, 0] = first[rows, places]
        first[rows, places] = np.arange(len(rows))
        far = _contact_edges(second, hops[1], slice(None))
    history_users = np.append(np.full(len(distinct), UNKNOWN_USER), others)
    edges = _contact_edges(first, near, author_of_post)
    return SampledNeighbourhoods(np.append(distinct, others), history_users, edges, far)


def _neighbours(hop: SampledNeighbours) -> np.ndarray:
    return hop.users[:, 1:][hop.kinds[:, 1:] != ABSENT]


def _contact_edges(positions: Any, hop: Any, receivers: np.ndarray | slice) -> ContactEdges:
    return ContactEdges(*(column[receivers] for column in (positions, *hop[1:])))
