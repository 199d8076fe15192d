"""Builds the training graph from a corpus's edges, and collects those made after training."""

from collections.abc import Mapping, Sequence, Set
from functools import partial

import numpy as np

from jaxsocial.data.config import DataConfig, ReadingConfig
from jaxsocial.data.dataset import Arrival, Network, Post
from jaxsocial.data.edge_list import EdgeList, note_edges
from jaxsocial.data.edges import EdgeReader
from jaxsocial.data.ends import KnownUsers
from jaxsocial.data.post_links import PostLinks
from jaxsocial.data.posts import plain_table
from jaxsocial.data.reads import Reads
from jaxsocial.data.sheets import sheets_in
from jaxsocial.data.tables.table import Source
from jaxsocial.data.texts import Texts
from jaxsocial.data.time_split import Period
from jaxsocial.data.times import seconds_of
from jaxsocial.data.user_ids import respellings
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes

_LAST_SECOND_OF_DAY = 86_399


def names_edges(tables: Mapping[str, Source], config: DataConfig) -> bool:
    return bool("edges" in tables or config.reading.edge_columns or config.reading.mentions)


def read_network(
    tables: Mapping[str, Source],
    labelled: Set[str],
    timelines: Sequence[Post],
    period: Period | None,
    config: DataConfig,
    notes: Notes,
    reads: Reads,
) -> Network:
    """Returns a graph that has the `labelled` authors and those of the `timelines`."""
    authors = sorted({*labelled, *(post.author for post in timelines if post.author is not None)})
    if not names_edges(tables, config):
        return Network(UserGraph.without_edges(authors))
    reading, source = config.reading, tables.get("edges")
    is_in_posts = reading.edge_columns or reading.mentions
    name = " and ".join(table.name for table in (source, is_in_posts and tables["posts"]) if table)
    case_sensitive = reading.case_sensitive_ids
    respelling = partial(respellings, table=name, case_sensitive=case_sensitive, notes=notes)

    def arc_weights(edges: EdgeList, graph: UserGraph) -> np.ndarray | None:
        is_read = reads & (Reads.DIRECTION | Reads.WEIGHTS) and graph.edge_count
        return edges.arc_weights(graph) if is_read else None

    time_column = (reading.time_column or "time") if period else None
    known = KnownUsers(authors)
    reads_weights = Reads.WEIGHTS in reads
    reader = EdgeReader(known, respelling, reading, notes, labelled, reads_weights, time_column)
    sources = [(tables[role], role) for role in ("posts", "timelines") if role in tables]
    sources += [(sheet, "labelled") for sheet in sheets_in(tables.get("labelled"))]
    post_tables = [plain_table(table, config, role) for table, role in sources]
    links = PostLinks(post_tables, reading, known, notes, texts=Texts(bool(reading.html)))
    edges = reader.read(source, links, name)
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
            if (later_graph := new.graph(graph.users)).edge_count:
                arrivals.append(Arrival(posts, later_graph, arc_weights(new, later_graph)))
    return Network(graph, arc_weights(past, graph), arrivals, undated, links.kinds)


def _seconds(edges: EdgeList, name: str, period: Period, reading: ReadingConfig) -> np.ndarray:
    """Returns each edge's time in seconds, or NaN if it has none."""
    times = [None] * len(edges.pairs) if edges.times is None else edges.times.tolist()
    distinct = [time for time in dict.fromkeys(times) if time]
    names = [f"an edge of {name}"] * len(distinct)
    seconds = seconds_of(distinct, names, reading.time_format, period.examples)
    if any(":" in time for time in period.examples):  # a bare date may mean any hour of its day
        is_date = [":" not in time and not time[:9].isdigit() for time in distinct]
        seconds += _LAST_SECOND_OF_DAY * np.array(is_date)
    return np.array(list(map(dict(zip(distinct, seconds, strict=True)).get, times)), float)


def _pruned(graph: UserGraph, authors: Sequence[str], min_links: int, notes: Notes) -> UserGraph:
    kept = graph.degrees >= min_links
    kept[graph.nodes_of(authors)] = True
    pruned = graph.of_only(kept)
    notes.add(
        f"--min_links={min_links} leaves out {np.sum(~kept):,} users who wrote no post, and "
        f"{graph.edge_count - pruned.edge_count:,} edges."
    )
    return pruned
