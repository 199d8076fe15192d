"""From the Yelp Open Dataset's review and user files, of any year, to a corpus folder."""

import csv
import json
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jaxsocial.data.corpus import SPLITS
from jaxsocial.data.records import Record, read_json_lines
from jaxsocial.data.splits import split_within_authors
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.runtime.files import replacing
from jaxsocial.runtime.progress import log, progress_bar


def convert_yelp(folder: Path, output: Path, seed: int) -> str:
    """Streams the reviews twice, first to count each user's. Returns a summary."""
    reviews, users = (_find(folder, kind) for kind in ("review", "user"))
    if taken := [path for role in ("posts", "edges") for path in output.glob(f"{role}.*")]:
        raise InputError(f"{taken[0]} exists already. Choose another --output.")
    log.info("Reading %s", reviews)
    reviewers: dict[str | None, int] = {}
    authors = array("i")
    for post in _posts(reviews):
        authors.append(reviewers.setdefault(post["author"], len(reviewers)))
    if not authors:
        raise InputError(f"{reviews} holds no reviews.")
    splits = split_within_authors(np.array(authors), seed)

    kept = left_out = 0
    with replacing(output / "edges.tsv") as edges, replacing(output / "posts.jsonl") as posts:
        log.info("Reading %s", users)
        with edges.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerow(("source", "target"))
            for user, friends in _friends(users):
                known = [(user, friend) for friend in friends if friend in reviewers]
                known = known if user in reviewers else []
                writer.writerows(known)
                kept, left_out = kept + len(known), left_out + len(friends) - len(known)
        with (
            posts.open("w", encoding="utf-8") as file,
            progress_bar("reviews", len(splits), "review") as bar,
        ):
            for post, split in zip(_posts(reviews), splits, strict=True):
                print(json.dumps(post | {"split": SPLITS[split]}, ensure_ascii=False), file=file)
                bar.update()
    return (
        f"{len(authors):,} reviews by {len(reviewers):,} users, and {kept:,} friend entries "
        f"between them. {left_out:,} entries with a user who wrote no review are left out."
    )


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
    for record in read_json_lines(path):
        record.require("text")
        stars = canonical_label(_filled(record, "stars"), TASKS["ratings"])
        if stars not in TASKS["ratings"].labels:
            raise record.error(f"stars must be a whole number from 1 to 5, not {stars[:60]!r}.")
        yield {
            "id": _filled(record, "review_id"),
            "author": _filled(record, "user_id"),
            "text": record.text("text") or "",
            "label": stars,
            "topic": record.text("business_id"),
            "time": record.text("date"),
        }


def _friends(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Older releases have a list; newer ones a string with commas, or "None"."""
    for record in read_json_lines(path):
        record.require("friends")
        friends = record.fields["friends"]
        if not isinstance(friends, list):
            friends = (record.text("friends") or "").split(",")
        names = (str(friend).strip() for friend in friends)
        yield _filled(record, "user_id"), [name for name in names if name not in ("", "None")]


def _filled(record: Record, column: str) -> str:
    value = record.text(column)
    if value is None:
        raise record.error(f"no {column}.")
    return value
