"""Handles posts that were labelled because a model was unsure of them, and so are no fair test."""

import itertools
from collections.abc import Sequence

import numpy as np

from jaxsocial.data.copies import are_copies
from jaxsocial.data.dataset import BY_UNCERTAINTY, Post
from jaxsocial.data.time_split import Period
from jaxsocial.data.times import seconds_of
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes


def apart_from_unscored(posts: Sequence[Post]) -> tuple[list[Post], list[Post]]:
    """Separates the posts to split from those that only train. A given test split never grows."""
    has_splits = any(post.split for post in posts if not post.chosen_by)
    parts: tuple[list[Post], list[Post]] = [], []
    for post in posts:
        is_unplaced = bool(post.chosen_by) and has_splits and not post.split
        kept = post if has_splits or not post.chosen_by else post._replace(split=None)
        parts[post.chosen_by == BY_UNCERTAINTY or is_unplaced].append(kept)
    if posts and not parts[0]:
        raise InputError("every labelled post was chosen by uncertainty, so none can be a test.")
    return parts


def with_unscored(posts: Sequence[Post], unscored: Sequence[Post], notes: Notes) -> list[Post]:
    """Adds the unscored posts to training, unless they share a held-out text or author."""
    if not unscored:
        return list(posts)
    held_out = [post for post in posts if post.split != "train"]
    authors = held_out_authors(posts)
    distinct = itertools.compress(unscored, ~are_copies(unscored, held_out))
    kept = [post for post in distinct if post.author not in authors]
    left_out = len(unscored) - len(kept)
    notes.add(
        f"{len(kept):,} posts from a sheet only train, and no score counts them."
        + f" {left_out:,} more have a held-out author or text, and are left out." * bool(left_out)
    )
    return [*posts, *(post._replace(split="train") for post in kept)]


def in_training_period(
    unscored: Sequence[Post], period: Period, time_format: str | None, notes: Notes
) -> list[Post]:
    times, names = [post.time or "" for post in unscored], (f"the post {p.id}" for p in unscored)
    seconds = seconds_of(times, names, time_format, period.examples) if unscored else np.zeros(0)
    if later := int(np.sum(seconds > period.end_of_training)):
        notes.add(
            f"Warning: {later:,} posts from a sheet are later than the training posts, so "
            "--split=time leaves them out. Another --split trains on them."
        )
    return list(itertools.compress(unscored, seconds <= period.end_of_training))


def held_out_authors(posts: Sequence[Post]) -> set[str]:
    """Returns the authors with no training post, if they wrote most of the held-out posts."""
    trained = {post.author for post in posts if post.split == "train"}
    held_out = [post.author for post in posts if post.split != "train" and post.author]
    unseen = [author for author in held_out if author not in trained]
    return set(unseen) if 2 * len(unseen) > len(held_out) else set()
