"""Tells which posts are copies of one text, and who wrote each in the first place."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from jaxsocial.graph.user_graph import UNKNOWN_USER

if TYPE_CHECKING:
    from jaxsocial.data.dataset import Post

_RETWEET = re.compile(r"(?i)\s*(?:rt\s*@\w+\s*:?\s*)+")
_LINK_OR_HANDLE = re.compile(r"(?:https?://|www\.|pic\.twitter\.com/)\S*|@\w+")
# Twitter cuts a retweet short, so that only its beginning is the original's.
_BEGINNING = 60


def fingerprints_of(posts: Sequence["Post"]) -> np.ndarray:
    """The same number for all copies of a text. A blank post is a copy of no other."""
    cut = (post for post in posts if post.text.endswith("…") and _RETWEET.match(post.text))
    beginnings = {one[:_BEGINNING] for post in cut if len(one := _essence(post.text)) > _BEGINNING}

    def fingerprint(post: "Post") -> bytes:
        essence = _essence(post.text) or f" {post.author} {post.id}"
        key = essence[:_BEGINNING] if essence[:_BEGINNING] in beginnings else essence
        return hashlib.blake2b(key.encode(), digest_size=8).digest()

    return np.frombuffer(b"".join(map(fingerprint, posts)), "<u8")


def writers_of(
    posts: Sequence["Post"], authors: np.ndarray, fingerprints: np.ndarray
) -> np.ndarray:
    """A number for whoever worded each post: its author, or a retweet's original author.

    A post with no author counts as by a writer of its own.
    """
    writers = np.where(authors == UNKNOWN_USER, -1 - np.arange(len(posts)), authors)
    is_retweet = np.array([bool(_RETWEET.match(post.text)) for post in posts], bool)
    originals_first = np.argsort(is_retweet, kind="stable")
    _, first, text = np.unique(fingerprints[originals_first], True, True)
    original = originals_first[first][text][np.argsort(originals_first)]
    return np.where(is_retweet, writers[original], writers).astype(np.int32)


def _essence(text: str) -> str:
    """Without what copying changes: a retweet's prefix, links, handles, case and spacing."""
    text = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    if "@" in text or "/" in text or "www." in text:
        text = text[prefix.end() :] if (prefix := _RETWEET.match(text)) else text
        text = _LINK_OR_HANDLE.sub("", text).strip() or text
    return "".join(text.split())
