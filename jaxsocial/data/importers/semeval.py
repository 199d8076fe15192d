"""Converts SemEval-2016 task 6A (stance) and SemEval-2017 task 4A (sentiment), as shipped.

Their TSV files mix quoted and bare texts, so lines are cut at tabs and quotes stay as they are.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import format_of, lines_of
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.writing import refuse_taken, write_corpus
from jaxsocial.data.seeded_splits import split_by_tenths
from jaxsocial.data.tables.headers import Columns
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Table
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError

_STANCE_COLUMNS = ["id", "target", "tweet", "stance"]
_ESCAPE = re.compile(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})")


def convert_semeval2016(folder: Path, output: Path, config: PrepareConfig) -> list[str]:
    """Converts the stance task. A tenth of training is for validation, and mentions are edges."""
    files = [file for file in _files(folder) if "subtaskb" not in file.name.lower()]
    refuse_taken(output)
    authors = {
        record.filled("id"): record.identifier("userid")
        for file in files
        if format_of(file) == "csv"
        for record in Table(file, Columns.of(("id", "userid")))
    }
    posts: dict[str, dict[str, Any]] = {}
    for split, rows in _stance_rows(folder, [file for file in files if format_of(file) != "csv"]):
        for record in rows:
            identifier = record.filled("id")
            label = canonical_label(record.filled("stance"), TASKS["stance"])
            if label not in TASKS["stance"].labels:
                raise record.error(f"unknown stance {label[:60]!r}.")
            if identifier in posts:
                raise record.error(f"the id {identifier} occurs twice.")
            is_validation = split_by_tenths(identifier, config.data_seed) == "validation"
            posts[identifier] = {
                "id": identifier,
                "author": authors.get(identifier),
                "label": label,
                "split": "validation" if split == "train" and is_validation else split,
                "topic": record.text("target"),
                "text": record.text("tweet") or "",
            }
    edges = {
        (post["author"], handle.lower())
        for post in posts.values()
        if post["author"]
        for handle in re.findall(r"@\w+", post["text"])
    }
    write_corpus(output, posts.values(), sorted(edges))
    damaged = sum("\ufffd" in post["text"] for post in posts.values())
    return [
        f"{_sizes(posts)} {len(edges):,} edges lead from an author to a handle that they mention.",
        f"{damaged:,} tweets hold bytes that are not UTF-8, which are replaced by U+FFFD.",
    ]


def _stance_rows(folder: Path, files: list[Path]) -> Iterator[tuple[str, list[Record]]]:
    def named(*words: str) -> list[Path]:
        return [file for file in files if any(word in file.name.lower() for word in words)]

    training, gold = named("train", "trial"), named("gold")
    unlabelled = [file for file in named("test") if file not in gold]
    if not training or len(gold) != 1 or len(unlabelled) > 1:
        raise InputError(
            f"{folder} must hold the training file and one gold file, with 'train' and 'gold' in "
            "their names, and at most one file of unlabelled 'test' tweets."
        )
    for file in training:
        yield "train", _stance_file(file)
    test = _stance_file(gold[0])
    yield "test", _with_labels(_stance_file(unlabelled[0]), test) if unlabelled else test


def _stance_file(path: Path) -> list[Record]:
    records = []
    for record in _rows(path):
        cells = record.fields["cells"]
        if len(cells) != len(_STANCE_COLUMNS):
            raise record.error("expected ID, Target, Tweet and Stance, with tabs between them.")
        if [cell.lower() for cell in cells] != _STANCE_COLUMNS:
            records.append(record._replace(fields=dict(zip(_STANCE_COLUMNS, cells, strict=True))))
    return records


def _with_labels(tweets: list[Record], gold: list[Record]) -> list[Record]:
    """Copies labels from the gold file by text, since it has other ids and quotes some texts."""

    def content(record: Record) -> tuple[str, str]:
        return record.fields["target"], record.fields["tweet"].replace('"', "").strip()

    stances: dict[tuple[str, str], list[str]] = {}
    for record in gold:
        stances.setdefault(content(record), []).append(record.fields["stance"])
    for record in tweets:
        if not stances.get(content(record)):
            raise record.error("the gold file does not have this tweet.")
        record.fields["stance"] = stances[content(record)].pop(0)
    return tweets


def convert_semeval2017(folder: Path, output: Path, config: PrepareConfig) -> list[str]:
    """Pools all years and splits 80/10/10, as in paper A. A repeated id's last row counts."""
    files = _files(folder)
    refuse_taken(output)
    posts: dict[str, dict[str, Any]] = {}
    authors, unread, counts = {}, [], Counter[str]()
    for file in files:
        # The files of authors have this placeholder where a tweet was deleted.
        rows = [row for row in _rows(file) if row.fields["cells"][1:2] != ["userID"]]
        layout = Counter(map(_sentiment_layout, rows)).most_common(1)
        if not layout or layout[0][0] is None:
            unread.append(file.name)
            continue
        for record in rows:
            if _sentiment_layout(record) != layout[0][0]:
                raise record.error(f"expected {layout[0][0]}, as in the file's other rows.")
            identifier, second, third, *_ = record.fields["cells"]
            if second.isdigit():
                authors[identifier] = second
            elif third == "Not Available":
                counts["deleted"] += 1
            else:
                if earlier := posts.get(identifier):
                    counts.update(repeats=1, conflicts=earlier["label"] != second.lower())
                text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), third)
                split = split_by_tenths(identifier, config.data_seed)
                posts[identifier] = {"label": second.lower(), "split": split, "text": text}
    if not posts:
        raise InputError(f"{folder} has no file with an id, a sentiment and a tweet on each line.")
    posts = {key: {"id": key, "author": authors.get(key), **post} for key, post in posts.items()}
    write_corpus(output, posts.values())
    return [
        _sizes(posts),
        f"{counts['repeats']:,} rows repeat an id, {counts['conflicts']:,} of them with another "
        f"label; the last counts. {counts['deleted']:,} rows of deleted tweets are left out.",
        *[f"Files of another layout are not read: {', '.join(unread)}."] * bool(unread),
    ]


def _sentiment_layout(record: Record) -> str | None:
    cells, labels = record.fields["cells"], TASKS["sentiment"].labels
    if len(cells) < 3 or not cells[0].isdigit():
        return None
    if cells[1].isdigit() and cells[2].lower() in labels:
        return "an id, an author and a sentiment"
    return "an id, a sentiment and a tweet" if cells[1].lower() in labels else None


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"--input={folder} must be the folder of SemEval's unpacked files.")
    return sorted(
        (file for file in folder.rglob("[!.]*") if format_of(file) in ("txt", "tsv", "csv")),
        key=lambda file: file.name,
    )


def _rows(path: Path) -> Iterator[Record]:
    for number, line in enumerate(lines_of(path, replace=True), 1):
        if line.strip():
            cells = [cell.strip() for cell in line.strip().split("\t")]
            yield Record(f"{path}, line", number, {"cells": cells})


def _sizes(posts: dict[str, dict[str, Any]]) -> str:
    splits = Counter(post["split"] for post in posts.values())
    authors = [post["author"] for post in posts.values() if post["author"]]
    return (
        f"{len(posts):,} tweets ({', '.join(f'{n:,} {split}' for split, n in splits.most_common())}"
        f"), {len(authors):,} of them by {len(set(authors)):,} known authors."
    )
