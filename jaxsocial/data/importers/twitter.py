"""From captured tweets and their labels to posts, timelines and paper A's graph (§4.5)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import PrepareConfig, TweetsConfig
from jaxsocial.data.importers.tweets import Tweet, read_tweets
from jaxsocial.data.importers.writing import refuse_taken, write_corpus
from jaxsocial.data.labels import Labels, split_of
from jaxsocial.data.tables.headers import Columns
from jaxsocial.data.tables.records import refuse_zeroed_ids
from jaxsocial.data.tables.table import JSON_LINES, Table
from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError

_LABELS = Columns(
    {"id": ("tweet_id", "tweet id", "status_id", "id_str", "id"), "label": ("label",)}
    | {"split": ("split",)},
    required=("id", "label"),
)
Labelled = Mapping[str, dict[str, str | None]]  # each tweet's label and split, by its id


def convert_twitter(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    return _convert(path, output, config.tweets, "custom")


def convert_founta(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    """Paper A keeps the hateful and the normal tweets."""
    settings = config.tweets
    tables = [file for file in _files(path) if format_of(file) in ("csv", "tsv")]
    if not settings.labels and len(tables) != 1:
        raise InputError("--source=founta needs --labels, such as hatespeech_labels.csv.")
    renamed = {pair.rpartition("=")[0] for pair in settings.label_map or ()}
    unused = (label for label in ("abusive", "spam") if label not in renamed)
    settings = replace(
        settings,
        labels=settings.labels or str(tables[0]),
        skip_labels=(*unused, *(settings.skip_labels or ())),
    )
    return _convert(path, output, settings, "hate")


def _convert(path: Path, output: Path, config: TweetsConfig, task: str) -> list[str]:
    """Reads the tweets once for the authors, who decide what else is kept, and again to write."""
    refuse_taken(output, with_timelines=True)
    labels_file = Path(config.labels).expanduser() if config.labels else None
    labelled, summary = _read_labels(labels_file, config, task) if labels_file else (None, [])
    files = [
        file
        for file in _files(path)
        if (file == path or format_of(file) in JSON_LINES)
        and not (labels_file and file.samefile(labels_file))
    ]
    authors, counted = _survey(path, files, labelled, summary)
    links: Counter[tuple[str, ...]] = Counter()  # by author, user and kind
    periods: dict[tuple[str, ...], tuple[datetime, datetime]] = {}  # the first link and the last
    counts: Counter[str] = Counter()
    originals: set[str] = set()  # of the posts, which may be retweets themselves

    def posts() -> Iterator[dict[str, Any]]:
        for tweet in read_tweets(files, Counter()):
            if tweet.author and tweet.author in authors:
                for kind, user in tweet.links:
                    if kind in config.edge_kinds and user != tweet.author:
                        links.update([(tweet.author, user, kind)] if user else ())
                        counts["unknown"] += not user
                        if user and tweet.time:
                            at = datetime.fromisoformat(tweet.time)
                            at = at.replace(tzinfo=at.tzinfo or UTC)
                            first, last = periods.get((tweet.author, user, kind), (at, at))
                            periods[tweet.author, user, kind] = min(first, at), max(last, at)
            if labelled is None or tweet.id in labelled:
                counts["posts"] += 1
                originals.update([tweet.retweet_of or tweet.id] if labelled else ())
                yield _row(tweet) | (labelled[tweet.id] if labelled else {"label": None})

    def timelines() -> Iterator[dict[str, Any]]:
        for tweet in read_tweets(files, Counter()) if labelled else ():
            if labelled and tweet.id not in labelled:
                fate = "timelines" if tweet.author in authors else "strangers"
                if fate == "timelines" and (tweet.retweet_of or tweet.id) in originals:
                    fate = "echoes"
                counts[fate] += 1
                if fate == "timelines":
                    yield _row(tweet)

    def edges() -> Iterator[tuple[Any, ...]]:
        linked: Counter[str] = Counter()
        for (_, user, _), times in links.items():
            linked[user] += times * (user not in authors)
        rare = {user for user, times in linked.items() if 0 < times < config.min_retweets}
        counts.update(rare=len(rare), external=len(+linked) - len(rare))
        for (author, user, kind), times in sorted(links.items()):
            if user not in rare:
                counts["edges"] += 1
                period = [at.isoformat() for at in periods.get((author, user, kind), ())]
                yield author, user, times, *(period or ("", "")), kind

    write_corpus(
        output, posts(), edges(), timelines(), edge_columns=("weight", "time", "last_time", "type")
    )
    return [*summary, *counted, *_account(counts, len(authors), labelled, config)]


def _files(path: Path) -> list[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.is_file() and not file.name.startswith(".")]


def _read_labels(path: Path, config: TweetsConfig, task: str) -> tuple[Labelled, list[str]]:
    columns = _LABELS.renamed(config.columns("id", "label", "split"))
    table, labels = Table(path, columns, config.encoding), Labels(task, config)
    labelled: dict[str, dict[str, str | None]] = {}
    blank, votes = 0, Votes()
    for record in table:
        if labels.skips(record):
            continue
        row = {"label": labels.of(record), "split": split_of(record)}
        if row["label"] is None:
            blank += 1
        elif (first := labelled.setdefault(record.filled("id"), row)) is not row:
            votes.add(record.filled("id"), str(first["label"]), row["label"])
    for tweet, label in votes.winners().items():
        labelled[tweet]["label"] = label
        if label is None:
            del labelled[tweet]
    refuse_zeroed_ids(str(path), "id", labelled)
    if not labelled:
        raise InputError(f"{path} holds no labels.")
    sizes = Counter(row["label"] for row in labelled.values()).most_common(20)
    summary = (
        f"{path.name}: {table.rows:,} rows give {', '.join(f'{n:,} {name}' for name, n in sizes)}. "
        f"{blank:,} have no label. {votes.summary()}"
    )
    return labelled, [summary.strip(), *[labels.summary()] * bool(labels.skipped)]


def _survey(
    path: Path, files: Sequence[Path], labelled: Labelled | None, of_labels: list[str]
) -> tuple[Set[str], list[str]]:
    """The authors of the posts, and what the files hold."""
    skipped: Counter[str] = Counter()
    users, authors, tweets, retweets, posts, example = set(), set(), 0, 0, 0, ""
    for tweet in read_tweets(files, skipped):
        tweets, retweets, example = tweets + 1, retweets + bool(tweet.retweet_of), tweet.id
        users.add(tweet.author)
        if labelled is None or tweet.id in labelled:
            posts += 1
            authors.add(tweet.author)
    if not tweets:
        advice = "Hydrate the ids, as twarc does, into a file with one JSON object on each line."
        raise InputError(" ".join([*of_labels, f"--input={path} holds no tweets.", advice]))
    if labelled and not posts:
        raise InputError(
            f"no labelled id (such as {next(iter(labelled))}) is among the {tweets:,} tweets of "
            f"{path} (such as {example})."
        )
    summary = [
        f"{tweets:,} tweets by {len(users - {None}):,} users, {retweets:,} of them retweets."
    ]
    if +skipped:
        summary.append(f"Skipped: {', '.join(f'{n:,} {what}' for what, n in (+skipped).items())}.")
    if None in authors:
        summary.append("Warning: some posts have no author. The API gives it as author_id.")
    return set(filter(None, authors)), summary


def _row(tweet: Tweet) -> dict[str, Any]:
    return {"id": tweet.id, "author": tweet.author, "text": tweet.text, "time": tweet.time}


def _account(
    counts: Counter[str], authors: int, labelled: Labelled | None, config: TweetsConfig
) -> list[str]:
    posts = f"{counts['posts']:,} posts by {authors:,} authors"
    if labelled:
        posts += (
            f", and {counts['timelines']:,} tweets in their timelines. "
            f"{len(labelled) - counts['posts']:,} labelled ids have no tweet (deleted, or not "
            f"hydrated). Left out of the timelines: {counts['echoes']:,} retweets or originals "
            f"of posts, and {counts['strangers']:,} tweets by other users."
        )
    else:
        posts += ". Without --labels they have no label, and so count as timeline."
    return [
        posts,
        f"{counts['edges']:,} edges ({', '.join(config.edge_kinds)}), with {counts['external']:,} "
        f"external users. Left out: {counts['rare']:,} external users below "
        f"--min_retweets={config.min_retweets}, and {counts['unknown']:,} links to users whose id "
        "the capture lacks.",
    ]
