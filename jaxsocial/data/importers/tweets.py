"""Reads captures of Twitter's API: v1.1, and v2 in pages or flattened, as twarc writes them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from jaxsocial.data.importers.activity import (
    DELETIONS,
    NOT_PUBLIC,
    Activity,
    Event,
    Json,
    Link,
    Withdrawal,
    iso_time,
    parse_each,
)

_ERRORS = "error records and notices"
_OF_POSTS = "delete", "status_withheld", "withheld", "drop"
_OF_USERS = "delete", "protect", "suspend"


def parse_tweets(value: Any, skipped: Counter[str]) -> Iterator[Event]:
    """Yields the captured tweets, without those that they only quote or retweet."""
    if isinstance(value, list):
        items, includes = value, {}
    elif "data" in value or "statuses" in value:
        items, includes = value.get("data") or value.get("statuses") or [], _included(value)
        items = [items] if isinstance(items, dict) else list(items)
        skipped[_ERRORS] += len(value.get("errors") or ())
    else:
        items, includes = [value], {}

    def parse(tweet: Json, _: Counter[str]) -> Iterator[Event]:
        if not tweet.keys() & {"text", "full_text"}:
            notices = list(_withdrawals(tweet))
            skipped[DELETIONS if notices else _ERRORS] += 1
            yield from notices
            return
        author = (
            tweet.get("user")
            or tweet.get("author")
            or includes.get(f"user {tweet.get('author_id')}")
        )
        if (author or {}).get("protected"):
            skipped[NOT_PUBLIC] += 1
            return
        yield parse_v1(tweet) if "user" in tweet else _parse_v2(tweet, includes)
        yield from earlier_versions(tweet)

    yield from parse_each(items, parse, skipped)


def _withdrawals(notice: Json) -> Iterator[Withdrawal]:
    """Parses a stream's notice, a compliance event, or a row of a batch of compliance results."""
    if notice.get("action") == "delete":  # which does not say whether the id is a user's
        yield from (Withdrawal(notice["id"]), Withdrawal(user=notice["id"]))
    for kind, inner in notice.items():
        if not isinstance(inner, Mapping):
            continue
        subject = inner.get("status") or inner.get("tweet") or inner.get("user") or inner
        id_ = subject.get("id_str") or subject.get("id")
        if kind in _OF_POSTS and id_:
            yield Withdrawal(id_)
        elif kind.removeprefix("user_").removeprefix("un") in _OF_USERS and id_:
            yield Withdrawal(user=id_, is_undone=kind.startswith("user_un"))
        elif kind == "tweet_edit":
            yield from earlier_versions(inner)


def earlier_versions(tweet: Json) -> list[Withdrawal]:
    """An edit gives a tweet a new id, and its history lists them all, the latest last."""
    history = tweet.get("edit_history") or tweet
    names = "edit_history_tweet_ids", "edit_history_post_ids", "edit_tweet_ids", "editTweetIds"
    return [Withdrawal(id_) for name in names for id_ in (history.get(name) or [])[:-1]]


def _included(page: Json) -> dict[str, Json]:
    """Indexes a page's `includes`: tweets by their id, and users by their @handle and their id."""
    includes = page.get("includes") or {}
    users = {f"@{user['username'].lower()}": user for user in includes.get("users", ())}
    users |= {f"user {user['id']}": user for user in users.values()}
    tweets = includes.get("posts") or includes.get("tweets", ())
    return users | {tweet["id"]: tweet for tweet in tweets}


def parse_v1(tweet: Json) -> Activity:
    def whole(item: Json) -> Json:
        return item.get("extended_tweet") or item

    def text_of(item: Json) -> str:
        return whole(item).get("full_text") or item["text"]

    def id_of(item: Json) -> str:
        return _id(item.get("id_str") or item["id"])

    text = text_of(tweet)
    if original := tweet.get("retweeted_status"):
        text = _retweet_text(text, text_of(original))
        links = [Link("retweet", id_of(original["user"]))]
    else:
        mentions = (whole(tweet).get("entities") or {}).get("user_mentions", ())
        links = [
            Link("mention", id_of(user)) for user in mentions if user.get("id_str") or user["id"]
        ]
        if replied := tweet.get("in_reply_to_user_id_str") or tweet.get("in_reply_to_user_id"):
            links.append(Link("reply", _id(replied)))
        if quoted := tweet.get("quoted_status"):
            links.append(Link("quote", id_of(quoted["user"])))
    time = tweet.get("created_at")
    time = time and iso_time(datetime.strptime(time, "%a %b %d %H:%M:%S %z %Y").isoformat())
    copy_of = id_of(original) if original else None
    return Activity(id_of(tweet), id_of(tweet["user"]), text, time, links, copy_of)


def _parse_v2(tweet: Json, includes: Mapping[str, Json]) -> Activity:
    def whole(item: Json) -> Json:
        """Returns the part that has the full text, under X's new name for it or the old one."""
        return item.get("note_post") or item.get("note_tweet") or item

    def author_of(item: Json) -> str | None:
        author = item.get("author_id") or (item.get("author") or {}).get("id")
        return author and _id(author)

    def user_of(mention: Json) -> str | None:
        user = mention if "id" in mention else includes.get(f"@{mention['username'].lower()}")
        return _id(user["id"]) if user else None

    referenced = {
        reference["type"]: {**includes.get(reference["id"], {}), **reference}
        for reference in tweet.get("referenced_posts") or tweet.get("referenced_tweets") or ()
    }
    entities = (part.get("entities") or {} for part in (tweet, whole(tweet)))
    mentions = (mention for part in entities for mention in part.get("mentions", ()))
    mentioned = list(dict.fromkeys(map(user_of, mentions)))
    text = whole(tweet)["text"]
    if original := referenced.get("retweeted") or referenced.get("reposted"):
        text = _retweet_text(text, whole(original)["text"]) if "text" in original else text
        # A retweet's text begins by mentioning the original's author.
        links = [Link("retweet", author_of(original) or next(iter(mentioned), None))]
    else:
        links = [Link("mention", user) for user in mentioned]
        if replied := tweet.get("in_reply_to_user_id"):
            links.append(Link("reply", _id(replied)))
        elif "replied_to" in referenced:
            links.append(Link("reply", author_of(parent := referenced["replied_to"]), parent["id"]))
        if "quoted" in referenced:
            links.append(Link("quote", author_of(quoted := referenced["quoted"]), quoted["id"]))
    time, copy_of = iso_time(tweet.get("created_at")), _id(original["id"]) if original else None
    return Activity(_id(tweet["id"]), author_of(tweet), text, time, links, copy_of)


def _retweet_text(cut: str, original: str) -> str:
    """Restores a retweet's full text, which the API truncates at 140 characters."""
    head, colon, _ = cut.partition(": ")
    return f"{head}: {original}" if colon and head.startswith("RT @") else cut


def _id(value: str) -> str:
    if not value.removeprefix("-").isdigit():
        raise ValueError(value)
    return value
