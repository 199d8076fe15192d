"""Turns a platform's activities and their labels into posts and typed edges."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import EDGE_KINDS, PlatformConfig
from jaxsocial.data.importers.activity import Event
from jaxsocial.data.importers.ledger import Ledger, ledger_beside
from jaxsocial.data.importers.writing import refuse_taken, write_corpus
from jaxsocial.data.label_tables import LabelTable, read_labels
from jaxsocial.data.labels import Labels
from jaxsocial.data.tables.headers import Columns
from jaxsocial.data.tables.table import JSON_LINES, Table
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import progress_bar

_IDS = "tweet_id", "tweet id", "status_id", "id_str", "uri", "id", "post_id", "comment_id"
_LABELS = Columns({"id": _IDS, "label": ("label",), "split": ("split",)}, ("id", "label"))
_SHARING = {"retweet", "repost"}


class Platform(NamedTuple):
    noun: str  # what messages call its posts
    read: Callable[[Sequence[Path], Counter[str]], Iterable[Event]]  # counts what it skips
    advice: str  # shown if the input holds no posts
    is_source: Callable[[Path], object] = lambda file: format_of(file) in JSON_LINES
    edge_kinds: Set[str] = frozenset(EDGE_KINDS) - {"block"}
    # Paper A's graph has only the labelled authors' retweets, and few users who are not authors.
    is_as_in_paper: bool = False


def convert(
    platform: Platform, path: Path, output: Path, config: PlatformConfig, task: str = "custom"
) -> list[str]:
    refuse_taken(output)
    labels_file = Path(config.labels).expanduser() if config.labels else None
    labelled = _labels(labels_file, config, task) if labels_file else None
    files = [
        file
        for file in files_in(path)
        if (file == path or platform.is_source(file))
        and not (labels_file and file.samefile(labels_file))
    ]
    kinds = {*(config.edge_kinds or platform.edge_kinds)}
    if kinds & _SHARING:
        kinds |= _SHARING
    skipped = Counter[str]()
    min_links = config.min_retweets or (100 if platform.is_as_in_paper else 1)
    with ledger_beside(output) as ledger:
        with progress_bar("reading", None, "record", platform.read(files, skipped)) as activities:
            repeats, deleted = ledger.record(activities, kinds)
        skipped.update(
            {f"repeated {platform.noun} and old versions": repeats, "that were withdrawn": deleted}
        )
        ledger.choose_posts(labelled)
        ledger.choose_edges(platform.is_as_in_paper, min_links)
        summary = [*(labelled.summary if labelled else ())]
        summary += _input_summary(ledger, platform, path, labelled, +skipped)
        summary.append(_posts_summary(ledger, labelled))
        summary.append(_edges_summary(ledger, min_links))
        columns = "weight", "time", "last_time", "type"
        write_corpus(output, ledger.posts(), ledger.edges(), edge_columns=columns)
    return summary


def files_in(path: Path) -> list[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.is_file() and not file.name.startswith(".")]


def _labels(path: Path, config: PlatformConfig, task: str) -> LabelTable:
    columns = _LABELS.renamed(config.columns("id", "label", "split"))
    table = Table(path, columns, config.format_of("labels"))
    return read_labels(table, Labels(task, config), "posts")


def _input_summary(
    ledger: Ledger,
    platform: Platform,
    path: Path,
    labelled: LabelTable | None,
    skipped: Counter[str],
) -> Iterator[str]:
    """Yields lines that describe the input, or raises if it gives no posts."""
    noun = platform.noun
    texts, users, copies, example = ledger.row(
        "SELECT COUNT(*), COUNT(DISTINCT author), COUNT(copy_of), MAX(id) FROM activities "
        "WHERE text IS NOT NULL"
    )
    counts = ", ".join(f"{count:,} {what}" for what, count in skipped.items())
    lost = [f"Skipped: {counts}."] if skipped else []
    if not texts:
        nothing = f"--input={path} holds no {noun}.", *lost, platform.advice
        raise InputError(" ".join([*(labelled.summary if labelled else ()), *nothing]))
    if labelled and not ledger.row("SELECT * FROM posts WHERE labelled IS NOT NULL"):
        raise InputError(
            f"no labelled id (such as {min(labelled.labels)}) is among the {texts:,} {noun} of "
            f"{path} (such as {example})."
        )
    query = "SELECT labelled FROM posts WHERE labelled IS NOT NULL GROUP BY 1 HAVING COUNT(*) > 1"
    if twice := ledger.row(query):
        raise InputError(
            f"the labelled id {twice[0]} fits several {noun}. Give whole ids, such as {example}."
        )
    retweets = f", {copies:,} of them retweets" if copies else ""
    yield f"{texts:,} {noun} by {users:,} users{retweets}."
    if (every := ledger.row("SELECT COUNT(*) FROM activities")[0]) > texts:
        yield f"With those that have only links, they are {every:,} records."
    yield from lost


def _posts_summary(ledger: Ledger, labelled: LabelTable | None) -> str:
    posts, authored, authors, with_label = ledger.row(
        "SELECT COUNT(*), COUNT(author), COUNT(DISTINCT author), COUNT(labelled) "
        "FROM posts JOIN activities a ON a.rowid = activity"
    )
    written = f"{posts:,} posts by {authors:,} authors"
    written += f" ({posts - authored:,} have no author)" * (authored < posts)
    if not labelled:
        return f"{written}. They have no label yet: `jaxsocial sample` draws some to label."
    return (
        f"{written}, and {with_label:,} of them have a label. "
        f"{max(len(labelled.labels) - with_label, 0):,} labelled ids have no text (deleted, or not "
        "read)."
    )


def _edges_summary(ledger: Ledger, min_links: int) -> str:
    kinds = ledger.links_by_kind()
    external, rare = ledger.row("SELECT COUNT(*), TOTAL(is_rare) FROM external")
    (unknown,) = ledger.row("SELECT TOTAL(weight) FROM edges WHERE target IS NULL")
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "see --edge_kinds"
    return (
        f"{sum(kinds.values()):,} edges ({listed}), with {external - rare:,.0f} external users. "
        f"Left out: {rare:,.0f} external users below --min_retweets={min_links}, and "
        f"{unknown:,.0f} links to users whose id the input lacks."
    )
