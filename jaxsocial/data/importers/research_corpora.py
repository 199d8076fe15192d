"""Converts ConVote, the Stormfront sentences and the Fox News comments, once they are verified."""

import csv
import json
import re
from pathlib import Path

from jaxsocial.data.compression import lines_of
from jaxsocial.data.importers.downloads import members_of
from jaxsocial.data.importers.writing import write_corpus
from jaxsocial.data.seeded_splits import hashed_share, split_by_tenths

CONVOTE_FILES = r"data_stage_one/\w+_set/\w+\.txt"
STORMFRONT_FILES = r"annotations_metadata\.csv|all_files/\w+\.txt"
_CONVOTE_SPLITS = {"training_set": "train", "development_set": "validation", "test_set": "test"}
_NAMED_SPEAKER = re.compile(r"xz(\d{6})\d")


def convert_convote(archive: Path, output: Path, by_author: bool = False) -> None:
    """Converts files named bill_speaker_page_PMV, where V is the vote. Mentions are edges."""
    speeches, posts, edges = members_of(archive, CONVOTE_FILES), [], set()
    for folder, split in _CONVOTE_SPLITS.items():
        for path in sorted(Path(name) for name in speeches if f"/{folder}/" in name):
            speaker, text = path.stem.split("_")[1], speeches[path.as_posix()].decode()
            edges |= {
                (speaker, named) for named in _NAMED_SPEAKER.findall(text) if named != speaker
            }
            posts.append(
                {
                    "id": path.stem,
                    "author": speaker,
                    "label": "favor" if path.stem.endswith("Y") else "against",
                    "split": _split_by_twentieths(speaker) if by_author else split,
                    "text": " ".join(_NAMED_SPEAKER.sub("", text).split()),
                }
            )
    write_corpus(output, posts, sorted(edges))


def convert_stormfront(archive: Path, output: Path) -> None:
    """Converts Stormfront. A forum post's sentences share a split; edges go to subforums."""
    files, labels = members_of(archive, STORMFRONT_FILES), {"hate": "hateful", "noHate": "normal"}
    rows = csv.DictReader(files["annotations_metadata.csv"].decode().splitlines())
    kept = [row for row in rows if row["label"] in labels]
    posts = [
        {
            "id": row["file_id"],
            "author": row["user_id"],
            "label": labels[row["label"]],
            "split": split_by_tenths(row["file_id"].partition("_")[0]),
            "text": files[f"all_files/{row['file_id']}.txt"].decode(),
        }
        for row in kept
    ]
    edges = {(row["user_id"], f"forum{row['subforum_id']}") for row in kept}
    write_corpus(output, posts, sorted(edges))


def convert_fox_comments(path: Path, output: Path) -> None:
    """Converts the Fox News comments. Mentioning or answering a commenter makes an edge."""
    comments = [json.loads(line) for line in lines_of(path)]
    writers = {comment["text"]: comment["user"] for comment in comments}
    users = {comment["user"] for comment in comments}
    edges = {
        (comment["user"], other)
        for comment in comments
        for other in (*comment["mentions"].replace("@", "").split(), writers.get(comment["prev"]))
        if other in users and other != comment["user"]
    }
    posts = [
        {
            "id": str(number),
            "author": comment["user"],
            "label": "hateful" if comment["label"] else "normal",
            "split": _split_by_twentieths(f"fox{number}"),
            "text": comment["text"],
        }
        for number, comment in enumerate(comments)
    ]
    write_corpus(output, posts, sorted(edges))


def _split_by_twentieths(key: str) -> str:
    """Splits 65/15/20 by a hash, for corpora of which a tenth is too small to score on."""
    share = hashed_share(key, 20)
    return "test" if share < 4 else "validation" if share < 7 else "train"
