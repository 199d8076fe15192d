"""Converts the Yelp Open Dataset's review and user files, of any year, to a corpus folder."""

from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.dataset import SPLITS
from jaxsocial.data.importers.writing import refuse_taken, write_corpus
from jaxsocial.data.seeded_splits import split_within_authors
from jaxsocial.data.tables.headers import Columns
from jaxsocial.data.tables.table import Table
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.data.texts import Texts
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log, progress_bar

_REVIEW = Columns.of(("review_id", "user_id", "stars", "text"), ("business_id", "date"))


def convert_yelp(folder: Path, output: Path, config: PrepareConfig) -> list[str]:
    """Converts the reviews in two passes, the first to count each user's. Returns a summary."""
    reviews, users = (_find(folder, kind) for kind in ("review", "user"))
    refuse_taken(output)
    log.info("Reading %s", reviews)
    reviewers: dict[str | None, int] = {}
    authors = array("i")
    for post in _posts(reviews):
        authors.append(reviewers.setdefault(post["author"], len(reviewers)))
    if not authors:
        raise InputError(f"{reviews} holds no reviews.")
    splits = split_within_authors(np.array(authors), config.data_seed)
    entries: Counter[str] = Counter()

    def edges() -> Iterator[tuple[str, str]]:
        log.info("Reading %s", users)
        for user, friends in _friends(users):
            known = [name for name in friends if name in reviewers] if user in reviewers else []
            entries.update(kept=len(known), left_out=len(friends) - len(known))
            yield from ((user, friend) for friend in known)

    with progress_bar("reviews", len(splits), "review", _posts(reviews)) as posts:
        rows = (post | {"split": SPLITS[split]} for post, split in zip(posts, splits, strict=True))
        write_corpus(output, rows, edges())
    return [
        f"{len(authors):,} reviews by {len(reviewers):,} users, and {entries['kept']:,} friend "
        f"entries between them. {entries['left_out']:,} entries with a user who wrote no review "
        "are left out."
    ]


def _find(folder: Path, kind: str) -> Path:
    if not folder.is_dir():
        raise InputError(f"--input={folder} must be the folder of Yelp's unpacked files.")
    endings = tuple(f"{kind}.{suffix}" for suffix in ("json", "jsonl", "json.gz", "jsonl.gz"))
    found = sorted(
        path
        for path in folder.iterdir()
        if path.name.lower().endswith(endings) and not path.name.startswith(".")
    )
    if len(found) != 1:
        raise InputError(f"{folder} must hold one file named *{kind}.json, not {len(found)}.")
    return found[0]


def _posts(path: Path) -> Iterator[dict[str, str | None]]:
    for record in Table(path, _REVIEW):
        stars = canonical_label(record.filled("stars"), TASKS["ratings"])
        if stars not in TASKS["ratings"].labels:
            raise record.error(f"stars must be a whole number from 1 to 5, not {stars[:60]!r}.")
        yield {
            "id": record.filled("review_id"),
            "author": record.filled("user_id"),
            "text": Texts().of(record),
            "label": stars,
            "topic": record.text("business_id"),
            "time": record.text("date"),
        }


def _friends(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yields each user's friends: a list in older releases, else comma-separated text or "None"."""
    for record in Table(path, Columns.of(("user_id", "friends"))):
        friends = record.fields["friends"]
        if not isinstance(friends, list):
            friends = (record.text("friends") or "").split(",")
        names = (str(friend).strip() for friend in friends)
        yield record.filled("user_id"), [name for name in names if name not in ("", "None")]
