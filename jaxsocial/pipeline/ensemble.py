"""The stored form of `best`: its members, and how their probabilities are pooled."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from jaxsocial.evaluation.pooling import Pool, log_probabilities
from jaxsocial.pipeline.calibration import weighed_by_length
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.neural import apply_neural
from jaxsocial.pipeline.ngrams import apply_any_linear
from jaxsocial.pipeline.solved import SOLVED, apply_solved
from jaxsocial.pipeline.trained import TrainedModel


def members_of(model: TrainedModel) -> dict[str, TrainedModel]:
    """The weightiest first. A frozen encoder is stored once for all that read it."""
    members = {}
    for description in model.description["members"]:
        arrays = dict(model.arrays["members"][description["name"]])
        if description.get("reads") == "features":
            arrays["pretrained"] = model.arrays["pretrained"]
        members[description["name"]] = TrainedModel(description, arrays)
    return members


def with_members(model: TrainedModel, members: Mapping[str, TrainedModel]) -> TrainedModel:
    arrays = model.arrays | {"members": {name: dict(one.arrays) for name, one in members.items()}}
    for own in arrays["members"].values():
        if "pretrained" in own:
            arrays["pretrained"] = own.pop("pretrained")
    descriptions = [one.description | {"name": name} for name, one in members.items()]
    description = {
        "members": descriptions,
        "users": max((one.get("users") or [] for one in descriptions), key=len) or None,
        "reads_topic": any(one.get("reads_topic") for one in descriptions),
    }
    return TrainedModel(model.description | description, arrays)


def parts_of(model: TrainedModel) -> list[TrainedModel]:
    """An ensemble's members, or any other model itself."""
    return list(members_of(model).values()) if "members" in model.description else [model]


def apply_member(member: TrainedModel, posts: Posts) -> np.ndarray:
    apply = apply_neural if "params" in member.arrays else apply_any_linear
    if member.description["encoder"] in SOLVED:
        apply = apply_solved
    if member.description.get("users"):
        return apply(member, posts)
    # best, its text-only self and its control share the members that read only the text.
    chances = posts.remember(member.description["digest"], partial(apply, member, posts))
    return weighed_by_length(member, chances, posts.documents.lengths)


def logs_by_seed(probabilities: np.ndarray, own: Sequence[int], seeds: Sequence[int]) -> np.ndarray:
    """A seed has its own run of a member that has one for all, and the mean of its runs if not."""
    logs = log_probabilities(probabilities)
    return np.stack([logs[own.index(seed)] if seed in own else logs.mean(0) for seed in seeds])


def apply_ensemble(model: TrainedModel, posts: Posts) -> np.ndarray:
    seeds = model.description["seeds"]
    logs = [
        logs_by_seed(apply_member(member, posts), member.description["own_seeds"], seeds)
        for member in members_of(model).values()
    ]
    return Pool(**model.arrays["pool"]).probabilities(np.stack(logs))
