"""The versions of how tables become models' input. A workdir keeps the one that it began with."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any


class Rules(IntEnum):
    """Stored by number, as `data.rules` in results.json."""

    # Ids, first labels, copies and edges count as they stand, and the default split is by post.
    LITERAL = 1
    # Encoders get no prefix, their mean and raw entities. The GAT has --attention_speed=1.
    # Tokens are lower-cased but not folded, and any cell is one label, text or user.
    GUARDED = 2
    FAITHFUL = 3


NEWEST_RULES = max(Rules)


def rules_of(results: Mapping[str, Any]) -> Rules:
    return Rules(results["data"].get("rules", Rules.LITERAL))
