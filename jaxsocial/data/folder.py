"""From a corpus's tables to a Dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import SPLITS, Dataset, Post
from jaxsocial.data.edge_weights import read_arc_weights
from jaxsocial.data.edges import read_graph
from jaxsocial.data.posts import read_posts, read_timelines
from jaxsocial.data.reads import Reads
from jaxsocial.data.resplitting import resplit
from jaxsocial.data.seeded_splits import split_posts
from jaxsocial.data.tables.table import DELIMITED, FORMATS, JSON_LINES, Source
from jaxsocial.data.tasks import TASKS
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UserGraph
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
    reads: Reads = Reads.NOTHING,
) -> Dataset:
    """A corpus with no label at all is returned with no posts, and all its texts as timelines."""
    task, seed, reading = config.task, config.data_seed, config.reading
    everything = read_posts(tables["posts"], config, notes, Reads.TOPIC in reads)
    posts = [post for post in everything if post.label is not None]
    timelines = [post for post in everything if post.label is None]
    if posts and timelines:
        notes.add(f"{len(timelines):,} posts have no label, and count as timeline.")
    if "timelines" in tables:
        timelines += read_timelines(tables["timelines"], config, notes)
    if posts and (config.split or config.folds):
        posts, timelines = resplit(posts, timelines, config, notes)
    elif posts and posts[0].split is None:
        posts = split_posts(posts, seed)
        notes.add(f"The corpus has no split: it is split 80/10/10 with --data_seed={seed}.")
    classes = _classes(tables["posts"], posts, task) if posts else ()
    _note_odd_texts(posts, notes)
    timelines = _without_held_out(timelines, posts, notes)

    authors = sorted({post.author for post in (*posts, *timelines) if post.author is not None})
    if "edges" in tables:
        labelled = {post.author for post in posts if post.author is not None}
        graph = read_graph(tables["edges"], authors, reading, notes, labelled)
    else:
        graph = UserGraph.without_edges(authors)
    arc_weights = None
    if reads & (Reads.DIRECTION | Reads.WEIGHTS) and graph.edge_count:
        weighted = Reads.WEIGHTS in reads
        arc_weights = read_arc_weights(tables["edges"], graph, reading, notes, weighted)
    file = str(tables["posts"].resolve()) if isinstance(tables["posts"], Path) else None
    return Dataset(name, classes, posts, timelines, graph, posts_file=file, arc_weights=arc_weights)


def find_tables(path: Path, given: Mapping[str, Source], notes: Notes) -> dict[str, Source]:
    """Those of a corpus folder or a posts file, for the roles that are not `given`."""
    if path.is_file():
        return {"posts": path, **given}
    tables, files = dict(given), sorted(path.iterdir())
    for role in _PREFERRED:
        found = [file for file in files if file.name.lower().startswith(f"{role}.")]
        if found and role not in given:
            tables[role] = _choose(role, found)
    if "posts" not in tables:
        raise InputError(
            f"--data={path}: the folder has no file such as posts.csv or posts.jsonl. Files with "
            "other names are given as --data=FILE and --edges=FILE."
        )
    read = {table.name for table in tables.values()}
    if unread := [one.name for one in files if format_of(one) in FORMATS and one.name not in read]:
        notes.add(f"Files of the folder that are not read: {', '.join(unread[:20])}.")
    return tables


def _choose(role: str, found: Sequence[Path]) -> Path:
    for formats in (_PREFERRED[role], FORMATS):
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


def _note_odd_texts(posts: Sequence[Post], notes: Notes) -> None:
    texts = [post.text for post in posts if post.text]
    if empty := len(posts) - len(texts):
        notes.add(f"{empty:,} posts have no text. They are kept.")
    if repeats := len(texts) - len(set(texts)):
        trained = {post.text for post in posts if post.split == "train" and post.text}
        leaked = sum(post.split != "train" and post.text in trained for post in posts)
        notes.add(
            f"{repeats:,} posts repeat another post's text, and are kept; {leaked:,} validation "
            "or test posts have the text of a training post."
        )


def _without_held_out(timelines: Sequence[Post], posts: Sequence[Post], notes: Notes) -> list[Post]:
    """Leaves out validation and test posts, found by their id or by their author and text."""

    if not timelines:
        return []
    authors, writers = ({post.author for post in some} - {None} for some in (posts, timelines))
    if by_text := bool(writers and posts) and not authors & writers:
        notes.add(
            "Warning: no author of a labelled post has a timeline. Do both use one kind of id? "
            "Validation and test posts are sought in the timelines by their text alone."
        )

    def content(post: Post) -> tuple[str | None, str]:
        return None if by_text else post.author, " ".join(post.text.lower().split())

    held_out = [post for post in posts if post.split != "train"]
    ids, contents = {post.id for post in held_out}, {content(post) for post in held_out}
    kept = [post for post in timelines if post.id not in ids and content(post) not in contents]
    if left_out := len(timelines) - len(kept):
        notes.add(f"{left_out:,} timeline posts are validation or test posts, and are left out.")
    return kept
