"""A classifier's input about the author: their vector, and perhaps their neighbours' too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.reads import Reads
from jaxsocial.graph.arcs import or_mutual
from jaxsocial.graph.removal import StandIns, rows_of
from jaxsocial.graph.sampling import NeighbourSampler, edge_draws
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.batches import (
    RESERVED_ROWS,
    Collate,
    Collated,
    table_rows,
    with_reserved_rows,
)
from jaxsocial.training.collate import collate_authors
from jaxsocial.training.collate_contacts import sample_neighbourhoods
from jaxsocial.training.step import Tables
from jaxsocial.users.newcomers import NewEdges, place_newcomers


class Sampling(NamedTuple):
    """The options of attention over sampled neighbours. The paper's attends to all of them."""

    fanout: Sequence[int]  # the most contacts at each hop
    labels: bool  # a user's history begins with their training labels
    weighted: bool
    directed: bool

    def description(self) -> dict[str, Any]:
        edges = {"weighted": self.weighted, "directed": self.directed}
        return {"fanout": list(self.fanout), "labels": self.labels, **edges}

    @classmethod
    def restore(cls, description: Mapping[str, Any]) -> "Sampling":
        return cls(*(description[key] for key in ("fanout", "labels", "weighted", "directed")))


@dataclass(frozen=True)
class AuthorInput:
    """Looks authors up in the tables `users` and perhaps `history`, which have a row per user."""

    graph: UserGraph  # has edges only if it attends
    attends: bool = False
    sampling: Sampling | None = None
    arc_weights: np.ndarray | None = None
    # Marks the users who had an edge, if the vectors came from a graph that is not kept.
    linked: np.ndarray | None = None
    # The random numbers of `sampling`. They are stored since they hash ids, which an export lacks.
    stored_draws: np.ndarray | None = None

    @property
    def draws(self) -> np.ndarray:
        stored = self.stored_draws
        return edge_draws(self.graph, self.graph.users) if stored is None else stored

    @property
    def reads(self) -> Reads:
        reads = Reads.AUTHOR | Reads.where(graph=self.attends or self.linked is not None)
        if self.sampling:
            reads |= Reads.where(direction=self.sampling.directed, weights=self.sampling.weighted)
        return reads

    def sampler(self, frozen: Tables) -> NeighbourSampler:
        """Returns the neighbour sampler, which draws users who have a history first."""
        if "_sampler" not in vars(self):  # a new history table comes with a new AuthorInput
            vars(self)["_sampler"] = self._new_sampler(frozen)
        return vars(self)["_sampler"]

    def _new_sampler(self, frozen: Tables) -> NeighbourSampler:
        assert self.sampling
        favoured = np.zeros(len(self.graph.users), bool)
        if "history" in frozen:
            favoured = frozen["history"][RESERVED_ROWS:].any(axis=1)
        arc_weights = or_mutual(self.arc_weights, self.graph)
        how = self.sampling.weighted, self.sampling.directed
        return NeighbourSampler.of(self.graph, arc_weights, *how, favoured, self.draws)

    def covers(self, posts: Posts, frozen: Tables) -> np.ndarray:
        """Says for each post whether its author has an edge or, without a graph, a vector."""
        nodes = self.graph.nodes_of(posts.authors)
        if self.attends:
            owners = rows_of(self.graph, nodes, posts.removals).owners
            return np.bincount(owners, minlength=len(nodes)) > 0
        if self.linked is not None and self.linked.any():
            return (nodes != UNKNOWN_USER) & self.linked[nodes]
        return _has_vector(nodes, frozen)

    def columns(
        self, nodes: np.ndarray, frozen: Tables, classes: int, own_labels: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """Returns per-post inputs. In training, `own_labels` replaces the authors' own history."""
        informed = _has_vector(nodes, frozen) | (self.graph.degrees_of(nodes) > 0)
        if not (self.sampling and self.sampling.labels):
            return {"informed": informed}
        if own_labels is None:
            own_labels = frozen["history"][nodes + RESERVED_ROWS, : classes + 1]
        return {"own_labels": own_labels, "informed": informed | own_labels.any(axis=1)}

    def collator(self, nodes: np.ndarray, frozen: Tables) -> Collate:
        """Returns a function that gathers the author fields of PostInputs for a batch of posts."""

        def as_in_paper(batch: np.ndarray) -> Collated:
            graph = self.graph if self.attends else None
            rows, positions, edges = collate_authors(nodes[batch], graph)
            count = len(edges.senders) if edges else 0
            return Collated({"users": rows}, {"authors": positions, "graph": edges}, count)

        if not self.sampling:
            return as_in_paper
        contacts, fanout = self.sampler(frozen), self.sampling.fanout

        def sampled(batch: np.ndarray) -> Collated:
            users, history_users, near, far = sample_neighbourhoods(contacts, nodes[batch], fanout)
            rows = {"users": table_rows(users)}
            if "history" in frozen:
                rows["history"] = table_rows(history_users)
            return Collated(rows, {"authors": near.positions[:, 0], "near": near, "far": far})

        return sampled

    def with_edges(self, edges: NewEdges, frozen: Tables) -> tuple["AuthorInput", Tables]:
        """Returns an input that has these edges too, and the tables with rows for new users."""
        users = self.graph.users
        tables = {
            name: edges.widened(users, frozen[name][RESERVED_ROWS:])
            for name in ("users", "history")
            if name in frozen
        }
        graph, arc_weights, _ = edges.joined_to(self.graph, self.arc_weights)
        if self.linked is None:
            has_new_edge = graph.degrees > edges.widened(users, self.graph.degrees)
            draws = edges.draws_in(graph, self.graph, self.draws) if self.sampling else None
            wider = replace(self, graph=graph, arc_weights=arc_weights, stored_draws=draws)
        else:
            linked = edges.widened(users, self.linked)
            has_new_edge = (graph.degrees > 0) & ~linked
            wider = AuthorInput(UserGraph.without_edges(graph.users), linked=linked | has_new_edge)
        tables["users"] = place_newcomers(tables["users"], graph, has_new_edge)
        return wider, {**frozen, **{name: with_reserved_rows(tables[name]) for name in tables}}

    def with_stand_ins(self, posts: Posts, frozen: Tables) -> tuple["AuthorInput", Tables]:
        """Appends a user for each post: a copy of its author, without the post's removed edges."""
        assert posts.removals is not None
        nodes = self.graph.nodes_of(posts.authors)
        graph, originals, entries = StandIns.of(self.graph, nodes, posts.removals)
        rows = np.append(np.arange(RESERVED_ROWS), originals + RESERVED_ROWS)
        tables = {name: frozen[name][rows] for name in ("users", "history") if name in frozen}
        weights = None if self.arc_weights is None else self.arc_weights[entries]
        draws = self.draws[entries] if self.sampling else None
        wider = replace(self, graph=graph, arc_weights=weights, stored_draws=draws)
        return wider, {**frozen, **tables}

    def state(self) -> Checkpoint:
        contacts = self.sampling.description() if self.sampling else None
        arrays = {"ties": self.arc_weights, "linked": self.linked}
        arrays |= {"draws": self.draws} if self.sampling else {}
        state = Checkpoint(
            {"users": list(self.graph.users), "contacts": contacts},
            {name: array for name, array in arrays.items() if array is not None},
        )
        return state | self.graph.state() if self.attends else state

    @classmethod
    def restore(cls, state: Checkpoint) -> "AuthorInput":
        described, arrays = state
        users, attends = described["users"], "graph" in arrays
        graph = UserGraph.restore(state) if attends else UserGraph.without_edges(users)
        sampling = Sampling.restore(described["contacts"]) if described["contacts"] else None
        return cls(graph, attends, sampling, *map(arrays.get, ("ties", "linked", "draws")))


def _has_vector(nodes: np.ndarray, frozen: Tables) -> np.ndarray:
    is_known = nodes != UNKNOWN_USER
    if "users" not in frozen:  # a table that trains has only users with a vector
        return is_known
    return is_known & frozen["users"][nodes + RESERVED_ROWS].any(axis=1)
