"""Gathers the sampled contacts of a batch's authors, one or two hops deep."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.graph.sampling import ABSENT, NeighbourSampler, SampledNeighbours
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.nn.contact_attention import ContactEdges


class SampledNeighbourhoods(NamedTuple):
    users: np.ndarray  # the node at each position, counted from 1
    history_users: np.ndarray  # whose history it has
    near: ContactEdges
    far: ContactEdges | None


def sample_neighbourhoods(
    contacts: NeighbourSampler, authors: np.ndarray, fanout: Sequence[int]
) -> SampledNeighbourhoods:
    """No path leads from a post to its own author's history, which holds the post's label.

    So each author has a second node with no history, and is no contact of their own contacts.
    """
    distinct, of_post = np.unique(authors, return_inverse=True)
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
        first[rows, places], far = np.arange(len(rows)), _links(second, hops[1], slice(None))
    strangers = np.full(len(distinct), UNKNOWN_USER)
    return SampledNeighbourhoods(
        np.append(distinct, others), np.append(strangers, others), _links(first, near, of_post), far
    )


def _neighbours(hop: SampledNeighbours) -> np.ndarray:
    return hop.users[:, 1:][hop.kinds[:, 1:] != ABSENT]


def _links(positions: Any, hop: Any, receivers: np.ndarray | slice) -> ContactEdges:
    return ContactEdges(*(column[receivers] for column in (positions, *hop[1:])))
