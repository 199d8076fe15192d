"""Reads Bluesky's feeds, threads, arrays of posts and the Jetstream. Users go by their DIDs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.activity import (
    DELETIONS,
    MALFORMED,
    Activity,
    Event,
    Json,
    Link,
    Withdrawal,
    activities_in,
    iso_time,
    parse_each,
    unix_time,
)
from jaxsocial.data.importers.platform import Platform, convert

_POST = "app.bsky.feed.post"
_LINKING = {
    "app.bsky.feed.repost": "repost",
    "app.bsky.feed.like": "like",
    "app.bsky.graph.follow": "follow",
    "app.bsky.graph.block": "block",
}
_CONTAINERS = "feed", "posts", "records", "thread"
_STILL_PUBLIC = "desynchronized", "throttled"  # of an account that is not active
_OTHER, _HIDDEN = "other events", "blocked or missing posts"


def convert_bluesky(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    advice = "Give the JSON of feeds or threads, or the Jetstream's lines."
    bluesky = Platform("posts", partial(activities_in, _activities), advice)
    return convert(bluesky, path, output, config.platform)


def _activities(value: Any, skipped: Counter[str]) -> Iterator[Event]:
    if isinstance(value, list):
        yield from parse_each(value, _activities, skipped)
    elif inner := [value[key] for key in _CONTAINERS if key in value]:
        yield from parse_each(inner, _activities, skipped)
    elif value.get("$type") == "message":
        yield from _event_activities(value["payload"], skipped)
    elif "did" in value or value.get("$type") == "error":
        yield from _event_activities(value, skipped)
    elif "post" in value:  # of a feed or a thread. A feed's `reply` only gives context
        related = [value[key] for key in ("parent", "post", "replies") if value.get(key)]
        yield from parse_each(related, _activities, skipped)
        if by := (reason := value.get("reason") or {}).get("by"):
            uri, time = value["post"]["uri"], iso_time(reason.get("indexedAt"))
            repost = Link("repost", _owner(uri), uri)
            yield Activity(f"{by['did']} reposts {uri}", by["did"], None, time, [repost])
    elif value.get("notFound") or value.get("blocked"):
        skipped[_HIDDEN] += 1
    else:
        record, author = value.get("record") or value["value"], value.get("author") or {}
        time = _time(record.get("createdAt"), value.get("indexedAt"))
        did = author.get("did") or _owner(value["uri"])
        yield from _record_activities(value["uri"], did, record, time, skipped)


def _event_activities(event: Json, skipped: Counter[str]) -> Iterator[Event]:
    """Parses an event of either Jetstream. It takes the event's time, as authors set a record's."""
    stamp = event.get("time_us")
    time = unix_time(int(stamp) / 1e6) if stamp else iso_time(event.get("time"))
    commit, account = event.get("commit") or event, event.get("account") or event
    if "active" in account:
        is_public = account["active"] or account.get("status") in _STILL_PUBLIC
        skipped[_OTHER if is_public else DELETIONS] += 1
        yield Withdrawal(user=event["did"], time=time, is_undone=bool(is_public))
    elif commit.get("collection") not in (_POST, *_LINKING):
        skipped[_OTHER] += 1
    else:
        uri = f"at://{event['did']}/{commit['collection']}/{commit['rkey']}"
        if commit["operation"] == "delete":
            skipped[DELETIONS] += 1
            yield Withdrawal(uri, time=time)
        else:
            made = _record_activities(uri, event["did"], commit["record"], time, skipped)
            yield from (activity._replace(revised=time) for activity in made)


def _record_activities(
    uri: str, author: str | None, record: Json, time: str | None, skipped: Counter[str]
) -> Iterator[Activity]:
    if (collection := uri.split("/")[3]) == _POST:
        yield Activity(uri, author, record["text"], time, list(_links(record)))
    elif kind := _LINKING.get(collection):
        subject = record["subject"]
        user = subject if isinstance(subject, str) else _owner(subject["uri"])
        yield Activity(uri, author, None, time, [Link(kind, user)])
    else:
        skipped[_OTHER] += 1


def _links(post: Json) -> Iterator[Link]:
    """Yields a post's links. Any client may write a record, so malformed parts are skipped."""
    with suppress(*MALFORMED):
        yield Link("reply", _owner(uri := post["reply"]["parent"]["uri"]), uri)
    with suppress(*MALFORMED):
        quoted = post["embed"]["record"]  # with media, it lies one level deeper
        if f"/{_POST}/" in (uri := quoted.get("record", quoted)["uri"]):
            yield Link("quote", _owner(uri), uri)
    with suppress(*MALFORMED):
        features = (feature for facet in post["facets"] for feature in facet["features"])
        yield from (Link("mention", feature["did"]) for feature in features if "did" in feature)


def _owner(uri: str) -> str | None:
    """Returns the DID in a URI, or None if the URI has a handle, which would match no other id."""
    owner = uri.split("/")[2]
    return owner if owner.startswith("did:") else None


def _time(*written: Any) -> str | None:
    for time in filter(None, written):
        with suppress(*MALFORMED):
            return iso_time(time)
    return None
