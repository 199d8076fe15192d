"""From a corpus's edge list to the graph that trains, and the edges that arrive after it."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from jaxsocial.data.config import ReadingConfig
from jaxsocial.data.dataset import Arrival, Network
from jaxsocial.data.edges import EdgeList, note_edges, read_edges
from jaxsocial.data.reads import Reads
from jaxsocial.data.rules import Rules
from jaxsocial.data.tables.table import Source
from jaxsocial.data.time_split import Period
from jaxsocial.data.times import seconds_of
from jaxsocial.data.user_ids import respellings
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes

_DAY = 86_399


def read_network(
    source: Source,
    authors: Sequence[str],
    labelled: Set[str],
    period: Period | None,
    reading: ReadingConfig,
    notes: Notes,
    reads: Reads,
    rules: Rules,
) -> Network:
    def respelling(ids: Sequence[str]) -> Mapping[str, str | None]:
        is_literal = rules < Rules.GUARDED
        return (
            {} if is_literal else respellings(ids, source.name, reading.case_sensitive_ids, notes)
        )

    def arc_weights(edges: EdgeList, graph: UserGraph) -> np.ndarray | None:
        is_read = reads & (Reads.DIRECTION | Reads.WEIGHTS) and graph.edge_count
        return edges.arc_weights(graph, adds_types=rules >= Rules.FAITHFUL) if is_read else None

    edges = read_edges(
        source,
        authors,
        respelling,
        reading,
        notes,
        labelled=labelled,
        weight_column="weight" if Reads.WEIGHTS in reads else None,
        with_times=period is not None and rules >= Rules.GUARDED,
    )
    past, undated = edges, 0
    if period:
        seconds = _seconds(edges, source, period, reading)
        is_later, undated = seconds > period.end_of_training, int(np.isnan(seconds).sum())
        past = edges.rows(~is_later)
    graph = past.graph(authors)
    note_edges(source.name, past, graph, notes)
    if reading.min_links:
        graph = _pruned(graph, authors, reading.min_links, notes)
    arrivals = []
    if period and is_later.any():
        notes.add(
            f"{source.name}: {is_later.sum():,} further rows are from after the training posts. "
            "No model trains on them, and a test post gets only earlier ones."
        )
        for posts, beginning in period.stages():
            new = edges.rows(is_later & (seconds < beginning))
            if (wider := new.graph(graph.users)).edge_count:
                arrivals.append(Arrival(posts, wider, arc_weights(new, wider)))
    return Network(graph, arc_weights(past, graph), arrivals, undated)


def _seconds(edges: EdgeList, source: Source, period: Period, reading: ReadingConfig) -> np.ndarray:
    """NaN for an edge with no time."""
    times = [None] * len(edges.pairs) if edges.times is None else edges.times.tolist()
    distinct = [time for time in dict.fromkeys(times) if time]
    names = [f"an edge of {source.name}"] * len(distinct)
    seconds = seconds_of(distinct, names, reading.time_format, period.examples)
    if any(":" in time for time in period.examples):  # a bare date may mean any hour of its day
        seconds += _DAY * np.array([":" not in one and not one[:9].isdigit() for one in distinct])
    return np.array(list(map(dict(zip(distinct, seconds, strict=True)).get, times)), float)


def _pruned(graph: UserGraph, authors: Sequence[str], least: int, notes: Notes) -> UserGraph:
    kept = graph.degrees >= least
    kept[graph.nodes_of(authors)] = True
    pruned = graph.of_only(kept)
    notes.add(
        f"--min_links={least} leaves out {np.sum(~kept):,} users who wrote no post, and "
        f"{graph.edge_count - pruned.edge_count:,} edges."
    )
    return pruned
