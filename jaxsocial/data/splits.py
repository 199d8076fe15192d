"""A seeded split for a corpus that brings none."""

import hashlib
from collections.abc import Sequence

from jaxsocial.data.corpus import Post


def split_posts(posts: Sequence[Post], seed: int) -> list[Post]:
    """Splits 80/10/10, as paper A does, by a hash of the ids: labels and order play no part."""
    shuffled = sorted(posts, key=lambda post: hashlib.sha256(f"{seed} {post.id}".encode()).digest())
    tenth = round(len(posts) / 10)
    held_out = {post.id: "test" for post in shuffled[:tenth]}
    held_out |= {post.id: "validation" for post in shuffled[tenth : 2 * tenth]}
    return [post._replace(split=held_out.get(post.id, "train")) for post in posts]
