"""Tells which posts are copies of one text, and who wrote each in the first place."""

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
# Twitter cuts a retweet short, so that only its beginning is the original's.
_BEGINNING = 60
# So many writers of one text make it a common phrase, which is nobody's.
_LEAST_WRITERS_OF_A_PHRASE = 5


class TextDigests(NamedTuple):
    """Each field has an entry for each post."""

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
        """The same number for all copies of a text. A blank post is a copy of no other."""
        was_cut = np.isin(self.beginning, self.beginning[self.is_cut])
        return np.where(was_cut, self.beginning, self.whole)

    def writers(self, authors: np.ndarray) -> np.ndarray:
        """A number for whoever worded each post. A text's copies share one, unless it is common.

        Posts with no author could all be one person's, and count so unless they are the majority.
        """
        is_unsigned = authors == UNKNOWN_USER
        own = np.where(
            is_unsigned, -1 - np.arange(len(authors)) * (is_unsigned.mean() > 0.5), authors
        )
        texts = np.unique(self.fingerprints(), return_inverse=True)[1]
        order = np.lexsort((own, self.is_retweet, texts))
        first = order[np.unique(texts[order], return_index=True)[1]]
        originals = np.bincount(texts, ~self.is_retweet)
        is_own = (originals[texts] >= _LEAST_WRITERS_OF_A_PHRASE) & ~self.is_retweet
        return np.where(is_own, own, own[first][texts]).astype(np.int32)


def are_copies(posts: Sequence["Post"], others: Sequence["Post"]) -> np.ndarray:
    """For each of the `posts`: whether one of the `others` has its text."""
    of_others, own = np.split(TextDigests.of([*others, *posts]).fingerprints(), [len(others)])
    return np.isin(own, of_others)


def _packed_digests(post: "Post") -> bytes:
    """Of the text without what copying changes: a prefix, links, handles, case and spacing."""
    text, is_retweet = unescaped(post.text), False
    if not text.isascii():
        text = _INVISIBLE.sub("", normalized("NFKC", text))
    text = text.casefold()
    if "@" in text or "/" in text or "www." in text:
        *comments, quoted = _RETWEET.split(text)
        text, is_retweet = quoted if quoted.strip() else text, bool(comments)
        text = _LINK_OR_HANDLE.sub("", text).strip() or text
    essence = "".join(text.split()) or f" {post.author} {post.id}"
    is_cut = is_retweet and post.text.rstrip().endswith(("…", "...")) | essence.endswith("...")
    whole, beginning = (
        hashlib.blake2b(part.encode(), digest_size=8).digest()
        for part in (essence, essence[:_BEGINNING])
    )
    return whole + beginning + bytes([is_retweet, is_cut and len(essence) > _BEGINNING])
