"""Reads captures of Twitter's API: v1.1, and v2 in pages or flattened, as twarc writes them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.data.compression import CutShort, lines_of
from jaxsocial.data.tables.frames import json_value
from jaxsocial.data.tables.records import whole_characters

BROKEN, ERRORS, DELETIONS = "broken lines", "error records and notices", "notices of deletion"
REPEATS, CUT_SHORT = "repeated tweets", "ends of files that are cut short"
_MALFORMED = (KeyError, TypeError, AttributeError, ValueError, IndexError)

Json = Mapping[str, Any]


class Tweet(NamedTuple):
    id: str
    author: str | None
    text: str
    time: str | None
    retweet_of: str | None  # the original's id
    links: Sequence[tuple[str, str | None]]  # each kind of edge, and its user if they are known


def read_tweets(files: Sequence[Path], skipped: Counter[str]) -> Iterator[Tweet]:
    """Each distinct tweet. Those that are only quoted or retweeted are not the capture's own."""
    seen: set[str] = set()
    for path in files:
        try:
            for line in filter(str.strip, lines_of(path, replace=True)):
                for tweet in _tweets_of(json_value(line), skipped):
                    if tweet.id in seen:
                        skipped[REPEATS] += 1
                    else:
                        seen.add(tweet.id)
                        yield tweet
        except CutShort:
            skipped[CUT_SHORT] += 1


def _tweets_of(value: Any, skipped: Counter[str]) -> Iterator[Tweet]:
    try:
        if isinstance(value, list):
            items, includes = value, {}
        elif "data" in value or "statuses" in value:
            items, includes = value.get("data") or value.get("statuses") or [], _included(value)
            items = [items] if isinstance(items, dict) else list(items)
            skipped[ERRORS] += len(value.get("errors") or ())
        elif value.keys() & {"text", "full_text"}:
            items, includes = [value], {}
        else:
            skipped[DELETIONS if "delete" in value else ERRORS] += 1
            return
    except _MALFORMED:
        skipped[BROKEN] += 1
        return
    for item in items:
        try:
            yield _of_v1(item) if "user" in item else _of_v2(item, includes)
        except _MALFORMED:
            skipped[BROKEN] += 1


def _included(page: Json) -> dict[str, Json]:
    """Tweets by their id, and users by their @handle."""
    includes = page.get("includes") or {}
    users = {f"@{user['username'].lower()}": user for user in includes.get("users", ())}
    return users | {tweet["id"]: tweet for tweet in includes.get("tweets", ())}


def _of_v1(tweet: Json) -> Tweet:
    def whole(one: Json) -> Json:
        return one.get("extended_tweet") or one

    def text_of(one: Json) -> str:
        return whole(one).get("full_text") or one["text"]

    def id_of(one: Json) -> str:
        return _id(one.get("id_str") or one["id"])

    text, original = text_of(tweet), tweet.get("retweeted_status")
    links: list[tuple[str, str | None]]
    if original:
        text, links = _retweet_text(text, text_of(original)), [("retweet", id_of(original["user"]))]
    else:
        mentions = (whole(tweet).get("entities") or {}).get("user_mentions", ())
        links = [("mention", id_of(user)) for user in mentions if user.get("id_str") or user["id"]]
        if replied := tweet.get("in_reply_to_user_id_str") or tweet.get("in_reply_to_user_id"):
            links.append(("reply", _id(replied)))
        if quoted := tweet.get("quoted_status"):
            links.append(("quote", id_of(quoted["user"])))
    time = tweet.get("created_at")
    time = time and datetime.strptime(time, "%a %b %d %H:%M:%S %z %Y").isoformat()
    retweet_of = id_of(original) if original else None
    return Tweet(
        id_of(tweet), id_of(tweet["user"]), whole_characters(text), time, retweet_of, links
    )


def _of_v2(tweet: Json, includes: Mapping[str, Json]) -> Tweet:
    def text_of(one: Json) -> str:
        return (one.get("note_tweet") or one)["text"]

    def author_of(one: Json) -> str | None:
        author = one.get("author_id") or (one.get("author") or {}).get("id")
        return author and _id(author)

    def user_of(mention: Json) -> str | None:
        user = mention if "id" in mention else includes.get(f"@{mention['username'].lower()}")
        return _id(user["id"]) if user else None

    referenced = {
        one["type"]: {**includes.get(one["id"], {}), **one}
        for one in tweet.get("referenced_tweets") or ()
    }
    mentioned = list(map(user_of, (tweet.get("entities") or {}).get("mentions", ())))
    text, original = text_of(tweet), referenced.get("retweeted")
    if original:
        text = _retweet_text(text, text_of(original)) if "text" in original else text
        # A retweet's text begins by mentioning the original's author.
        links = [("retweet", author_of(original) or next(iter(mentioned), None))]
    else:
        links = [("mention", user) for user in mentioned]
        if replied := tweet.get("in_reply_to_user_id"):
            links.append(("reply", _id(replied)))
        elif "replied_to" in referenced:
            links.append(("reply", author_of(referenced["replied_to"])))
        if "quoted" in referenced:
            links.append(("quote", author_of(referenced["quoted"])))
    time = tweet.get("created_at")
    time = time and datetime.fromisoformat(time).isoformat()
    retweet_of = _id(original["id"]) if original else None
    return Tweet(
        _id(tweet["id"]), author_of(tweet), whole_characters(text), time, retweet_of, links
    )


def _retweet_text(cut: str, original: str) -> str:
    """The API cuts a retweet's own text at 140 characters."""
    head, colon, _ = cut.partition(": ")
    return f"{head}: {original}" if colon and head.startswith("RT @") else cut


def _id(value: str) -> str:
    if not value.removeprefix("-").isdigit():
        raise ValueError(value)
    return value
