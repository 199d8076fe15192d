"""Removes from a report whatever could identify a person."""

import copy
import re
from collections.abc import Mapping
from typing import Any

_QUOTES_AN_ID = re.compile(r"""such as ['"]|have the author|has a user ['"]""")


class Pseudonyms(dict[str, str]):
    """Maps ids to pseudonyms, numbered as they appear so that none can be derived from an id."""

    def __missing__(self, user: str) -> str:
        self[user] = f"user {len(self) + 1}"
        return self[user]


def anonymous_results(results: Mapping[str, Any]) -> dict[str, Any]:
    notes = [note for note in results["notes"] if not _QUOTES_AN_ID.search(note)]
    notice = (
        "Users have pseudonyms, and no post is quoted. `jaxsocial report --noanonymous` writes a "
        "separate page with both."
    )
    return {**results, "notes": [*notes, notice]}


def anonymous_analysis(analysis: Mapping[str, Any], names: Pseudonyms) -> dict[str, Any]:
    analysis = copy.deepcopy(dict(analysis))
    for example in analysis.get("attention", []):
        for user in (example["author"], *example["neighbours"]):
            user["id"] = names[user["id"]]
    for posts in (analysis.get("changed") or {}).values():
        posts["examples"] = []
    return analysis
