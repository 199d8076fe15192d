"""From a corpus folder, or a single posts file, to a Corpus."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jaxsocial.data.corpus import SPLITS, Corpus, Post
from jaxsocial.data.edges import read_graph
from jaxsocial.data.posts import read_posts, read_timelines
from jaxsocial.data.splits import split_posts
from jaxsocial.data.tasks import TASKS
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes

MOST_CLASSES = 1000
_JSON_LINES = ("jsonl", "ndjson", "json")
_FORMATS = {"posts": _JSON_LINES, "timelines": _JSON_LINES, "edges": ("tsv", "csv", "txt")}


def read_corpus(path: Path, task: str, seed: int, notes: Notes) -> Corpus:
    """A corpus with no label at all is returned with no posts, and all its texts as timelines."""
    files = _corpus_files(path)
    everything = read_posts(files["posts"], task, notes)
    posts = [post for post in everything if post.label is not None]
    timelines = [post for post in everything if post.label is None]
    if posts and timelines:
        notes.add(f"{len(timelines):,} posts have no label, and count as timeline.")
    if posts and posts[0].split is None:
        posts = split_posts(posts, seed)
        notes.add(f"The corpus has no split: it is split 80/10/10 with --data_seed={seed}.")
    classes = _classes(files["posts"], posts, task) if posts else ()
    _note_odd_texts(posts, notes)
    if "timelines" in files:
        timelines += read_timelines(files["timelines"])
    if timelines:
        timelines = _without_held_out(timelines, posts, notes)

    authors = sorted({post.author for post in (*posts, *timelines) if post.author is not None})
    if "edges" in files:
        graph = read_graph(files["edges"], authors, notes)
    else:
        graph = UserGraph.without_edges(authors)
    name = path.resolve().name if path.is_dir() else path.name.partition(".")[0]
    return Corpus(name, classes, posts, timelines, graph)


def _corpus_files(path: Path) -> dict[str, Path]:
    if path.is_file():
        return {"posts": _choose("posts", [path])}
    if not path.is_dir():
        raise InputError(f"--data={path}: no such folder or file.")
    files = {}
    for role in _FORMATS:
        found = sorted(file for file in path.iterdir() if file.name.lower().startswith(f"{role}."))
        if found:
            files[role] = _choose(role, found)
    if "posts" not in files:
        raise InputError(f"--data={path}: the folder has no posts.jsonl.")
    return files


def _choose(role: str, found: Sequence[Path]) -> Path:
    readable = [
        file
        for file in found
        if file.name.lower().removesuffix(".gz").rpartition(".")[2] in _FORMATS[role]
    ]
    if not readable:
        raise InputError(
            f"{found[0]}: this format is not read. Save it as {role}.{_FORMATS[role][0]}."
        )
    if len(readable) > 1:
        raise InputError(f"{readable[0]} and {readable[1]} could both be the {role}. Keep one.")
    return readable[0]


def _classes(path: Path, posts: Sequence[Post], task: str) -> tuple[str, ...]:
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

    def content(post: Post) -> tuple[str | None, str]:
        return post.author, " ".join(post.text.lower().split())

    held_out = [post for post in posts if post.split != "train"]
    ids, contents = {post.id for post in held_out}, {content(post) for post in held_out}
    kept = [post for post in timelines if post.id not in ids and content(post) not in contents]
    if left_out := len(timelines) - len(kept):
        notes.add(f"{left_out:,} timeline posts are validation or test posts, and are left out.")
    return kept
