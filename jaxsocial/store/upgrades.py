"""Brings checkpoints of earlier formats to today's, in place, as plain dicts and arrays.

Nothing here imports a model's code, so that a model may change without breaking an upgrade.
"""

from typing import Any

import numpy as np

Tree = dict[str, Any]


def upgrade_format_1(description: Tree, arrays: Tree) -> None:
    """Names each model's kind, and renames the layers of the extended classifier."""
    _rename_layers(arrays)
    if "encoder" in description:
        _upgrade_model(description, arrays)


def upgrade_format_5(description: Tree, arrays: Tree) -> None:
    """Moves decision weights to where they are read now, and fills in the newer keys."""
    if "test" in arrays and "leanings" in description:  # a model's held-out predictions
        arrays["leanings"] = np.array(description.pop("leanings"))
    elif "heard" in arrays:  # a candidate of the rungs
        description["notes"] = []
        upgrade_format_5(description["model"], arrays["model"])
    elif description.get("kind") == "pool":
        description |= {"member_weights": [], "rungs": []}
        if description.setdefault("falls_back", False):  # its own decisions held for every post
            description["members"][0]["leanings"] = description["leanings"]
        for member in description["members"]:
            member |= {"digest": member.get("digest"), "averaged": False}
            own = arrays["members"][member["name"]]
            if "pretrained" in arrays:  # format 1 held a frozen encoder once for all members
                own.setdefault("pretrained", arrays["pretrained"])
            upgrade_format_5(member, own)


def blocks_in_step(description: Tree, tokens_in_epoch: float) -> int:
    """Reads the size of a stopped embedding's steps. Earlier releases stored only its bound."""
    if "blocks" in description:
        return description["blocks"]
    return int(np.clip(tokens_in_epoch // 8192, 1, description["most_blocks"]))


def _rename_layers(tree: Tree) -> None:
    """Renames the layers wherever they are: in a model, or in an ensemble's member."""
    layers = tree.get("layers", {})
    head = "both" if "both_hidden" in layers else "text"
    renamed = {f"{head}_hidden": "hidden", f"{head}_output": "output"}
    for old, new in (renamed | ({"Dense_0": "own_labels"} if "near" in layers else {})).items():
        if old in layers:
            layers[new] = layers.pop(old)
    for branch in tree.values():
        if isinstance(branch, dict):
            _rename_layers(branch)


def _upgrade_model(description: Tree, arrays: Tree) -> None:
    name = description["encoder"]
    if "members" in description:
        description["kind"] = "pool"
        for member in description["members"]:
            _upgrade_model(member, arrays["members"][member["name"]])
    elif "params" in arrays:
        _upgrade_classifier(description, arrays)
    elif name == "linear":
        description["kind"] = "ngrams"
        if "terms" in description:
            description |= {"ngrams": {"words": description.pop("terms")}, "topics": []}
            arrays["idf"] = {"words": arrays["idf"]}
    else:
        description["kind"] = name
    if "calibration" in arrays:
        pool, member = arrays.pop("calibration"), dict(arrays)
        description |= {"kind": "pool", "members": [description | {"name": name}]}
        arrays.clear()
        arrays |= {"pool": pool, "members": {name: member}}


def _upgrade_classifier(description: Tree, arrays: Tree) -> None:
    description["kind"] = "classifier"
    as_in_paper: Tree = {"reads": "words", "topics": [], "contacts": None}
    description |= as_in_paper | description
    if description["encoder"] in ("n2v", "swe", "brw"):
        # It was not recorded who had an edge. With node2vec, those are the users with a vector.
        arrays["linked"] = np.full(len(description["users"]), description["encoder"] != "n2v")
