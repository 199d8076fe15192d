"""The versions of how tables become a corpus. A workdir keeps the one that it began with."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any


class Rules(IntEnum):
    """Stored by number, as `data.rules` in results.json."""

    # Ids, first labels, copies and edges count as they stand, and the default split is by post.
    LITERAL = 1
    GUARDED = 2


def rules_of(results: Mapping[str, Any]) -> Rules:
    return Rules(results["data"].get("rules", Rules.LITERAL))
