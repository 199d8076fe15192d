"""Finds a corpus's tables, and reads them into a Dataset."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import DataConfig
from jaxsocial.data.copies import are_copies
from jaxsocial.data.dataset import SPLITS, Dataset, Post
from jaxsocial.data.label_tables import AuthorLabels
from jaxsocial.data.labels import Labels
from jaxsocial.data.network import names_edges, read_network
from jaxsocial.data.post_links import advice_on_links
from jaxsocial.data.posts import plain_table, read_posts, read_timelines, with_plain_authors
from jaxsocial.data.reads import Reads
from jaxsocial.data.sheets import Sheets, with_sheets
from jaxsocial.data.splitting import split_posts, unit_of_split, with_validation
from jaxsocial.data.tables.table import DELIMITED, FORMATS, GRAPH_FORMATS, JSON_LINES, Source
from jaxsocial.data.tasks import TASKS
from jaxsocial.data.time_split import split_by_time
from jaxsocial.data.unscored import apart_from_unscored, in_training_period, with_unscored
from jaxsocial.errors import InputError
from jaxsocial.runtime.allocator import pausing_collection
from jaxsocial.runtime.progress import Notes

MOST_CLASSES = 1000
# A folder may hold a spreadsheet beside the file that was made from it.
_PREFERRED = {"posts": JSON_LINES, "timelines": JSON_LINES, "edges": DELIMITED}


@pausing_collection()
def read_dataset(
    name: str,
    tables: Mapping[str, Source],
    config: DataConfig,
    notes: Notes,
    reads: Reads,
) -> Dataset:
    """Reads and splits a corpus. If nothing is labelled, all texts become timeline posts."""
    source = tables["posts"]
    everything, unused_columns = read_posts(source, config, notes, Reads.TOPIC in reads)
    of_authors = None
    if "author_labels" in tables:
        of_authors = AuthorLabels.read(tables["author_labels"], everything, config, notes)
        everything = of_authors.apply(everything, notes)
    if "labelled" in tables:
        reading, labels = config.reading, Labels(config.task, config.reading)
        sheets = Sheets.read(tables["labelled"], labels, dict(reading.items()), bool(reading.html))
        everything = with_sheets(everything, sheets, reading.html, notes)
    posts = [post for post in everything if post.label is not None]
    timelines = [post for post in everything if post.label is None]
    if posts and timelines:
        notes.add(f"{len(timelines):,} posts have no label, and count as timeline.")
    if "timelines" in tables:
        timelines += read_timelines(tables["timelines"], config, notes, Reads.TOPIC in reads)
    posts, timelines = with_plain_authors(posts, timelines, source.name, config, notes)
    # Listed before copies are left out, so that every fold has the same users.
    authors = sorted({post.author for post in posts if post.author is not None})
    posts, unscored = apart_from_unscored(posts)
    split = unit_of_split(posts, config) if posts and not posts[0].split else "own"
    period = None
    if split == "time":
        posts, timelines, period = split_by_time(posts, timelines, config, notes)
        unscored = in_training_period(unscored, period, config.reading.time_format, notes)
    elif split != "own":
        posts = split_posts(posts, config, notes)
    elif {post.split for post in posts} == {"train", "test"}:
        posts = with_validation(posts, config, notes)
    posts = with_unscored(posts, unscored, notes)
    classes = _classes(source, posts, config.task) if posts else ()
    if empty := sum(not post.text for post in posts):
        notes.add(f"{empty:,} posts have no text. They are kept.")
    timelines = _without_held_out(timelines, posts, notes)

    network = read_network(tables, {*authors}, timelines, period, config, notes, reads)
    table = plain_table(source, config, "posts")
    if not names_edges(tables, config) and (
        advice := advice_on_links(table, unused_columns, config.reading, network.graph.users)
    ):
        notes.add(advice)
    return Dataset(
        name,
        classes,
        posts,
        timelines,
        network,
        posts_file=str(source.resolve()) if isinstance(source, Path) else None,
        split=split,
        stages=[positions for positions, _ in period.stages()] if period else (),
        accounts=of_authors.accounts(network.graph.users, classes, notes) if of_authors else (),
    )


def find_tables(path: Path, given: Mapping[str, Source], notes: Notes) -> dict[str, Source]:
    """Adds the tables of a corpus folder or a posts file, for the roles that are not `given`."""
    if path.is_file() or (format_of(path) in FORMATS and not any(path.glob("[pP]osts.*"))):
        return {"posts": path, **given}
    tables, files = dict(given), sorted(path.iterdir())
    for role in _PREFERRED:
        found = [file for file in files if file.name.lower().startswith(f"{role}.")]
        if role == "edges" and not found:
            found = [file for file in files if format_of(file) in GRAPH_FORMATS]
        if found and role not in given:
            tables[role] = _choose(role, found)
    if "posts" not in tables:
        raise InputError(
            f"--data={path}: the folder has no file such as posts.csv or posts.jsonl. Files with "
            "other names are given as --data=FILE and --edges=FILE."
        )
    read = {table.name for table in tables.values()}
    readable = [file.name for file in files if format_of(file) in FORMATS]
    if unread := [name for name in readable if name not in read]:
        notes.add(f"Files of the folder that are not read: {', '.join(unread[:20])}.")
    return tables


def _choose(role: str, found: Sequence[Path]) -> Path:
    for formats in (_PREFERRED[role], FORMATS, GRAPH_FORMATS):
        readable = [file for file in found if format_of(file) in formats]
        if len(readable) > 1:
            raise InputError(f"{readable[0]} and {readable[1]} could both be the {role}. Keep one.")
        if readable:
            return readable[0]
    return found[0]


def _classes(path: Source, posts: Sequence[Post], task: str) -> tuple[str, ...]:
    sizes = Counter(post.split for post in posts)
    for split in SPLITS:
        if not sizes[split]:
            raise InputError(
                f"{path}: the {split} split is empty ({len(posts):,} labelled posts in all). "
                "Put posts in it, or give no splits and at least ten posts."
            )
    trained = sorted({str(post.label) for post in posts if post.split == "train"})
    if len(trained) < 2:
        raise InputError(f"{path}: every training post has the label {trained[0]!r}.")
    if len(trained) > MOST_CLASSES:
        raise InputError(f"{path}: {len(trained):,} labels; the limit is {MOST_CLASSES:,}.")
    classes = TASKS[task].labels or tuple(trained)
    for post in posts:
        if post.label not in classes:
            raise InputError(
                f"{path}: the {post.split} post {post.id} has the label {post.label!r}, "
                "which no training post has."
            )
    return classes


def _without_held_out(timelines: Sequence[Post], posts: Sequence[Post], notes: Notes) -> list[Post]:
    """Removes validation and test posts from the timelines, along with anyone's copies of them."""
    if not timelines:
        return []
    authors = {post.author for post in posts} - {None}
    timeline_authors = {post.author for post in timelines} - {None}
    if by_text := bool(timeline_authors and posts) and not authors & timeline_authors:
        notes.add(
            "Warning: no author of a labelled post has a timeline. Are their ids of one kind?"
        )

    def content(post: Post) -> tuple[str | None, str]:
        return None if by_text else post.author, " ".join(post.text.lower().split())

    held_out = [post for post in posts if post.split != "train"]
    ids, contents = {post.id for post in held_out}, {content(post) for post in held_out}
    kept = [post for post in timelines if post.id not in ids and content(post) not in contents]
    kept = list(itertools.compress(kept, ~are_copies(kept, held_out)))
    if left_out := len(timelines) - len(kept):
        notes.add(f"{left_out:,} timeline posts copy a validation or test post, and are left out.")
    return kept
