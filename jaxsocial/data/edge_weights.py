"""Reads the direction and weight of an edge list whose graph has been read."""

import math
import re
from array import array

import numpy as np

from jaxsocial.data.config import ReadingConfig
from jaxsocial.data.edges import ENDS
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.graph.arcs import Arcs, arc_weights_of
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.runtime.progress import Notes

# 1,000 could be a thousand.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d\d?|\d{4,})")
_LIGHTEST, _HEAVIEST = 1e-30, 1e30


def read_arc_weights(
    source: Source,
    graph: UserGraph,
    reading: ReadingConfig,
    notes: Notes,
    weighted: bool,
    studied: str | None = None,
) -> np.ndarray:
    """`studied` is the name that the weights' column had in a study."""
    spellings = {
        **ENDS,
        **({"weight": (plain(studied or "weight"), "weight", "weights")} if weighted else {}),
    }
    columns = Columns(spellings, tuple(ENDS), header_is_optional=True)
    table = Table(source, columns.renamed(reading.columns(*spellings)), reading.encoding)
    weights = array("f")

    def ends(record: Record) -> map:
        weights.append(_weight(record))
        return map(record.filled, ENDS)

    pairs = graph.nodes_of(user for record in table for user in ends(record)).reshape(-1, 2)
    given = np.asarray(weights)
    if weighted and (blank := int(np.isnan(given).sum())):
        notes.add(f"{source.name}: {blank:,} edges have no weight, and get 1.")
    kept = (pairs != UNKNOWN_USER).all(axis=1)
    sources, targets = pairs[kept].T
    return arc_weights_of(graph, Arcs(sources, targets, np.nan_to_num(given[kept], nan=1)))


def _weight(record: Record) -> float:
    if (written := record.text("weight")) is None:
        return math.nan
    try:
        weight = float(written.replace(",", ".") if _DECIMAL_COMMA.fullmatch(written) else written)
    except ValueError:
        weight = math.nan
    if not _LIGHTEST <= weight <= _HEAVIEST:
        raise record.error(
            f"the weight {written[:40]!r} is not a positive number such as 0.5 or 1000. To leave "
            "the weights unread, rename their column."
        )
    return weight
