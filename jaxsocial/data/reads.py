"""Flags for the parts of a corpus that a user source, an estimator or a model reads."""

import operator
from collections.abc import Iterable
from enum import Flag, auto
from functools import reduce


class Reads(Flag):
    NOTHING = 0
    TEXT = auto()  # as tokens
    RAW_TEXT = auto()  # as it was written
    TOPIC = auto()
    AUTHOR = auto()
    GRAPH = auto()
    DIRECTION = auto()  # of the edges
    WEIGHTS = auto()  # of the edges
    TYPES = auto()  # of the edges, with the direction of each
    TIMELINES = auto()  # the authors' training posts and unlabelled posts
    OTHER_POSTS = auto()  # of the author or their neighbours, among those being predicted
    LABELS = auto()  # of the split. Estimators always get them, user sources only on request

    @classmethod
    def where(cls, **conditions: object) -> "Reads":
        """Combines the flags whose condition is true, as in `Reads.where(topic=settings.topic)`."""
        return cls.union(cls[name.upper()] for name, holds in conditions.items() if holds)

    @classmethod
    def union(cls, parts: Iterable["Reads"]) -> "Reads":
        return reduce(operator.or_, parts, cls.NOTHING)


# These cost memory or time, so a corpus has them only if one of its job's estimators reads them.
ON_REQUEST = Reads.RAW_TEXT | Reads.TOPIC | Reads.DIRECTION | Reads.WEIGHTS
