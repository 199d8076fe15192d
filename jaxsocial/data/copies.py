"""Finds the posts that are copies of one text, and the original author of each text."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxsocial.data.characters import UNSPACED, normalized, unescaped
from jaxsocial.graph.user_graph import UNKNOWN_USER

if TYPE_CHECKING:
    from jaxsocial.data.dataset import Post

_HANDLE = r"@\w+(?:[.@-]\w+)*"
_RETWEET = re.compile(rf"(?i)\brt\s*{_HANDLE}\s*:?")
_LINK_OR_HANDLE = re.compile(
    rf"(?:https?://|www\.|\b(?:[\w-]{{1,30}}\.){{1,3}}[a-z]{{2,3}}/)[^\s{UNSPACED}]*|{_HANDLE}"
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]")
# Twitter truncates retweets, so only the first characters can be compared with the original.
_PREFIX_LENGTH = 60
# A text that is posted this often, retweets aside, is a common phrase with no original author.
_MIN_POSTS_OF_COMMON_PHRASE = 5


class TextDigests(NamedTuple):
    """Digests of each post's text, for finding copies. Each field has one entry per post."""

    whole: np.ndarray
    beginning: np.ndarray
    is_retweet: np.ndarray
    is_cut: np.ndarray

    @classmethod
    def of(cls, posts: Iterable["Post"]) -> "TextDigests":
        packed = b"".join(map(_packed_digests, posts))
        rows = np.frombuffer(packed, [("", "<u8"), ("", "<u8"), ("", "?"), ("", "?")])
        return cls(*(rows[name].copy() for name in rows.dtype.names or ()))

    def select(self, rows: np.ndarray) -> "TextDigests":
        return TextDigests(*(column[rows] for column in self))

    def fingerprints(self) -> np.ndarray:
        """Returns a number that all copies of a text share. A blank post is a copy of no other."""
        was_cut = np.isin(self.beginning, self.beginning[self.is_cut])
        return np.where(was_cut, self.beginning, self.whole)

    def writers(self, authors: np.ndarray) -> np.ndarray:
        """Returns each post's original author. Copies share one, unless they are a common phrase.

        Posts without an author could all be by one person, and count as such unless they are the
        majority.
        """
        is_anonymous = authors == UNKNOWN_USER
        posters = np.where(
            is_anonymous, -1 - np.arange(len(authors)) * (is_anonymous.mean() > 0.5), authors
        )
        texts = np.unique(self.fingerprints(), return_inverse=True)[1]
        order = np.lexsort((posters, self.is_retweet, texts))
        first = order[np.unique(texts[order], return_index=True)[1]]
        originals = np.bincount(texts, ~self.is_retweet)
        is_common_phrase = (originals[texts] >= _MIN_POSTS_OF_COMMON_PHRASE) & ~self.is_retweet
        return np.where(is_common_phrase, posters, posters[first][texts]).astype(np.int32)


def are_copies(posts: Sequence["Post"], others: Sequence["Post"]) -> np.ndarray:
    """Says for each of the `posts` whether one of the `others` has the same text."""
    of_others, own = np.split(TextDigests.of([*others, *posts]).fingerprints(), [len(others)])
    return np.isin(own, of_others)


def _packed_digests(post: "Post") -> bytes:
    """Hashes the text, ignoring what copying changes: RT prefix, links, handles, case, spaces."""
    text, is_retweet = unescaped(post.text), False
    if not text.isascii():
        text = _INVISIBLE.sub("", normalized("NFKC", text))
    text = text.casefold()
    if "@" in text or "/" in text or "www." in text:
        *comments, quoted = _RETWEET.split(text)
        text, is_retweet = quoted if quoted.strip() else text, bool(comments)
        text = _LINK_OR_HANDLE.sub("", text).strip() or text
    content = "".join(text.split()) or f" {post.author} {post.id}"
    is_cut = is_retweet and post.text.rstrip().endswith(("…", "...")) | content.endswith("...")
    whole, beginning = (
        hashlib.blake2b(part.encode(), digest_size=8).digest()
        for part in (content, content[:_PREFIX_LENGTH])
    )
    return whole + beginning + bytes([is_retweet, is_cut and len(content) > _PREFIX_LENGTH])
