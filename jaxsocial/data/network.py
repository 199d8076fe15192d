"""From a corpus's edges to the graph that trains, and the edges that arrive after it."""

from collections.abc import Mapping, Sequence, Set
from functools import partial

import numpy as np

from jaxsocial.data.config import DataConfig, ReadingConfig
from jaxsocial.data.dataset import Arrival, Network
from jaxsocial.data.edge_list import EdgeList, note_edges
from jaxsocial.data.edges import EdgeReader
from jaxsocial.data.post_links import PostLinks
from jaxsocial.data.posts import plain_table
from jaxsocial.data.reads import Reads
from jaxsocial.data.sheets import sheets_in
from jaxsocial.data.tables.table import Source
from jaxsocial.data.time_split import Period
from jaxsocial.data.times import seconds_of
from jaxsocial.data.user_ids import respellings
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes

_DAY = 86_399


def read_network(
    tables: Mapping[str, Source],
    authors: Sequence[str],
    labelled: Set[str],
    period: Period | None,
    config: DataConfig,
    notes: Notes,
    reads: Reads,
) -> Network:
    reading, source = config.reading, tables.get("edges")
    is_in_posts = reading.edge_columns or reading.mentions
    name = " and ".join(one.name for one in (source, is_in_posts and tables["posts"]) if one)
    case_sensitive = reading.case_sensitive_ids
    respelling = partial(respellings, table=name, case_sensitive=case_sensitive, notes=notes)

    def arc_weights(edges: EdgeList, graph: UserGraph) -> np.ndarray | None:
        is_read = reads & (Reads.DIRECTION | Reads.WEIGHTS) and graph.edge_count
        return edges.arc_weights(graph) if is_read else None

    time_column = (reading.time_column or "time") if period else None
    how = labelled, Reads.WEIGHTS in reads, time_column
    reader = EdgeReader(authors, respelling, reading, notes, *how)
    of_posts = [
        plain_table(tables[one], config, one) for one in ("posts", "timelines") if one in tables
    ]
    of_posts += [plain_table(one, config, "labelled") for one in sheets_in(tables.get("labelled"))]
    edges = reader.read(source, PostLinks(of_posts, reading, reader.is_user, notes), name)
    past, undated = edges, 0
    if period:
        seconds = _seconds(edges, name, period, reading)
        is_later, undated = seconds > period.end_of_training, int(np.isnan(seconds).sum())
        past = edges.rows(~is_later)
    graph = past.graph(authors)
    note_edges(name, past, graph, notes)
    if reading.min_links:
        graph = _pruned(graph, authors, reading.min_links, notes)
    arrivals = []
    if period and is_later.any():
        notes.add(
            f"{name}: {is_later.sum():,} further rows are from after the training posts. "
            "No model trains on them, and a test post gets only earlier ones."
        )
        for posts, beginning in period.stages():
            new = edges.rows(is_later & (seconds < beginning))
            if (wider := new.graph(graph.users)).edge_count:
                arrivals.append(Arrival(posts, wider, arc_weights(new, wider)))
    return Network(graph, arc_weights(past, graph), arrivals, undated)


def _seconds(edges: EdgeList, name: str, period: Period, reading: ReadingConfig) -> np.ndarray:
    """NaN for an edge with no time."""
    times = [None] * len(edges.pairs) if edges.times is None else edges.times.tolist()
    distinct = [time for time in dict.fromkeys(times) if time]
    names = [f"an edge of {name}"] * len(distinct)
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
