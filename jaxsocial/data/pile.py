"""A pile: the distinct posts that shares are of, with their authors and groups but no text."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxsocial.data.documents import positions_of
from jaxsocial.data.groups import Grouping, stray_periods
from jaxsocial.data.new_posts import Part
from jaxsocial.data.sheets import key_of
from jaxsocial.data.texts import is_deleted
from jaxsocial.data.user_ids import NOBODY, are_handles, handle_key
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

NO_AUTHOR = -1


@dataclass(frozen=True)
class Pile:
    rows: np.ndarray  # the input row at which each post first appears, ascending
    keys: np.ndarray
    authors: np.ndarray  # numbered from 0, or NO_AUTHOR
    groups: dict[str, np.ndarray]  # each group's posts. A post may be in several
    period: str | None  # if the groups are days, weeks or months
    votes: Votes  # of the pile's own label columns, by key
    deleted: int  # rows that are left out for having no text

    def __len__(self) -> int:
        return len(self.rows)

    def positions(self, keys: Sequence[int]) -> np.ndarray:
        """Finds the posts with these keys. It gives -1 for a key that no post has."""
        order, wanted = np.argsort(self.keys), np.array(keys, np.uint64)
        found = order.take(np.searchsorted(self.keys[order], wanted), mode="clip")
        return np.where(self.keys[found] == wanted, found, -1)

    def sizes(self, posts: np.ndarray, unit: str) -> np.ndarray:
        """Says how much each of these posts counts. By author, each one's posts add up to 1."""
        if unit == "post":
            return np.ones(len(posts))
        _, authors, counts = np.unique(self.authors[posts], return_inverse=True, return_counts=True)
        return np.where(self.authors[posts] == NO_AUTHOR, 1, 1 / counts[authors])


class PileBuilder:
    """Collects a pile from the parts of a table."""

    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping
        self._keys, self._authors, self._groups = array("Q"), array("q"), array("q")
        self._is_deleted, self._votes = array("b"), Votes()
        self._author_numbers: dict[str, int] = {}
        self._group_numbers: dict[str, int] = {}

    def add(self, part: Part) -> None:
        authors, groups = self._author_numbers, self._group_numbers
        cells = part.cells.get(self._grouping.column or "", [None] * len(part.posts))
        for post, votes, cell in zip(part.posts, part.votes, cells, strict=True):
            self._keys.append(key := key_of(post))
            self._authors.append(authors.setdefault(post.author or "", len(authors)))
            group = "" if cell is None else str(cell).strip()
            self._groups.append(groups.setdefault(group, len(groups)))
            self._is_deleted.append(is_deleted(post.text))
            for label in () if self._is_deleted[-1] else votes:
                self._votes.add(key, label)

    def pile(self, unit: str, case_sensitive: bool | None, notes: Notes) -> Pile:
        kept = np.flatnonzero(np.asarray(self._is_deleted) == 0)
        if not len(kept):
            raise InputError("every post is empty or deleted. --text_column names the texts.")
        if deleted := len(self._keys) - len(kept):
            notes.add(f"{deleted:,} posts are empty or deleted, and are left out.")
        keys = np.asarray(self._keys)
        _, first, distinct = np.unique(keys[kept], return_index=True, return_inverse=True)
        rows = np.sort(kept[first])
        if repeats := len(kept) - len(rows):
            notes.add(f"{repeats:,} rows repeat a post's id and text, and count once in a group.")
        authors = self._users(case_sensitive)[np.asarray(self._authors)[rows]]
        if unit == "author" and (unsigned := np.sum(authors == NO_AUTHOR)):
            if unsigned == len(rows):
                raise InputError("--unit=author: no post has one. --author_column names them.")
            notes.add(f"{unsigned:,} posts have no author, and each counts as one more user.")
        names, numbers = self._grouping.groups([*self._group_numbers])
        posts = np.searchsorted(rows, kept[first])[distinct]
        pairs = np.unique(numbers[np.asarray(self._groups)[kept]] * len(rows) + posts)
        present, starts = np.unique(pairs // len(rows), return_index=True)
        members = zip(present.tolist(), np.split(pairs % len(rows), starts[1:]), strict=True)
        groups = {names[number]: own for number, own in members}
        if self._grouping.period and (strays := stray_periods([*groups])):
            notes.add(
                f"Warning: some posts are dated {', '.join(strays[:5])}, far from the others."
            )
        return Pile(rows, keys[rows], authors, groups, self._grouping.period, self._votes, deleted)

    def _users(self, case_sensitive: bool | None) -> np.ndarray:
        """Gives all spellings of an author one number."""
        written = list(self._author_numbers)
        key = handle_key if are_handles(written, case_sensitive) else str
        numbers = positions_of(dict.fromkeys(map(key, written)))
        is_nobody = [not author or author in NOBODY for author in written]
        return np.where(is_nobody, NO_AUTHOR, [numbers[key(author)] for author in written])
