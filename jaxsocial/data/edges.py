"""Reads an edge list into the user graph."""

from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from jaxsocial.data.records import read_delimited
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes

_ENDS = ("source", "target")


def read_graph(path: Path, authors: Iterable[str], notes: Notes) -> UserGraph:
    """The graph of the users in the file, and of all `authors`."""
    positions = {author: position for position, author in enumerate(set(authors))}
    ends = array("i")
    as_written: dict[str | None, int] = {}  # users recur, and checking an id is slow
    for record in read_delimited(path, _ENDS):
        for column in _ENDS:
            written = record.fields.get(column)
            if (position := as_written.get(written)) is None:
                if (user := record.identifier(column)) is None:
                    raise record.error(f"no {column}.")
                position = as_written[written] = positions.setdefault(user, len(positions))
            ends.append(position)
    pairs = np.array(ends, dtype=np.int32).reshape(-1, 2)
    graph = UserGraph.from_pairs(list(positions), pairs)
    if len(pairs) > graph.edge_count:
        loops = int(np.sum(pairs[:, 0] == pairs[:, 1]))
        notes.add(
            f"{path.name}: {len(pairs):,} rows give {graph.edge_count:,} undirected edges "
            f"({len(pairs) - loops - graph.edge_count:,} repeats, {loops:,} self-loops)."
        )
    return graph
