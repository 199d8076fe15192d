"""Reads the statuses of Mastodon's API: timelines, threads, searches and the stream."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.activity import (
    DELETIONS,
    NOT_PUBLIC,
    Activity,
    Event,
    Json,
    Link,
    Withdrawal,
    activities_in,
    iso_time,
    parse_each,
)
from jaxsocial.data.importers.platform import Platform, convert
from jaxsocial.data.tables.json_files import json_value
from jaxsocial.data.tables.table import JSON_LINES
from jaxsocial.data.texts import text_of_html

_CONTAINERS = "ancestors", "descendants", "statuses"


def convert_mastodon(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    advice = "Give the JSON of timelines or threads, as the API returns it."
    mastodon = Platform(
        "posts", partial(activities_in, _activities, values_of=_values), advice, _is_source
    )
    return convert(mastodon, path, output, config.platform)


def _is_source(file: Path) -> bool:
    return format_of(file) in (*JSON_LINES, "sse", "txt", "log")


def _values(lines: Iterator[str]) -> Iterator[Any]:
    """Parses JSON lines, or the HTTP stream's pairs of `event:` and `data:` lines."""
    event = ""
    for line in lines:
        field, _, rest = line.strip().partition(":")
        if field == "event":
            event = rest.strip()
        elif field == "data":
            yield {"event": event, "payload": rest.strip()}
        elif field:  # the stream's heartbeat begins with a colon
            yield json_value(line)


def _activities(value: Any, skipped: Counter[str]) -> Iterator[Event]:
    """Parses statuses. Their id is the URI, since each server has its own numeric ids."""
    if isinstance(value, list):
        yield from parse_each(value, _activities, skipped)
    elif inner := [value[key] for key in _CONTAINERS if key in value]:
        yield from parse_each(inner, _activities, skipped)
    elif value.get("event") in ("update", "status.update"):
        payload = value["payload"]
        status = json_value(payload) if isinstance(payload, str) else payload
        yield from _activities(status, skipped)
    elif value.get("event") == "delete":
        skipped[DELETIONS] += 1
        yield Withdrawal(value["payload"].strip('"'))
    elif "event" in value:
        skipped["other events"] += 1
    elif value.get("visibility", "public") not in ("public", "unlisted"):
        skipped[NOT_PUBLIC] += 1
    else:
        id_and_author = value.get("uri") or value["id"], _user(value["account"])
        time = iso_time(value.get("created_at"))
        if original := value.get("reblog"):
            yield from _activities(original, skipped)
            repost = Link("repost", _user(original["account"]))
            yield Activity(*id_and_author, None, time, [repost], alias=value.get("id"))
        else:
            parts = value.get("spoiler_text"), text_of_html(value["content"])
            text = "\n".join(filter(None, parts))
            yield Activity(
                *id_and_author,
                text,
                time,
                list(_links(value)),
                alias=value.get("id"),
                revised=iso_time(value.get("edited_at")),
            )


def _links(status: Json) -> Iterator[Link]:
    """Yields a status's links. A reply's mention of the user whom it answers is not counted."""
    users = {mention["id"]: _user(mention) for mention in status.get("mentions") or ()}
    answered = status.get("in_reply_to_account_id")
    if answered and answered != status["account"].get("id"):
        yield Link("reply", users.pop(answered, None), status.get("in_reply_to_id"))
    yield from (Link("mention", user) for user in users.values())
    quote = status.get("quote") or {}
    if quoted := quote.get("quoted_status"):
        yield Link("quote", _user(quoted["account"]))
    elif quote.get("quoted_status_id"):
        yield Link("quote", post=quote["quoted_status_id"])


def _user(account: Json) -> str:
    """Returns name@server. A server omits its own name, so that is taken from the URL."""
    name = account["acct"]
    server = None if "@" in name else urlsplit(account.get("url") or "").hostname
    return f"{name}@{server}" if server else name
