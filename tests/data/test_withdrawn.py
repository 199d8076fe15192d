"""`prepare` keeps nothing that people deleted, edited away or never published."""

import json

from tests.data.test_platforms import as_lines
from tests.data.test_twitter import flat, v1

POST = "app.bsky.feed.post"


def texts(prepare, tmp_path, source, values):
    (path := tmp_path / "events.jsonl").write_bytes(
        values if isinstance(values, bytes) else as_lines(values)
    )
    posts, edges, _ = prepare(source, path)
    return {post["text"] for post in posts}, edges


def test_both_jetstreams(prepare, tmp_path):
    def commit(user, key, text=None, collection=POST, **record):
        record = record or (text and {"text": text})
        own = {"collection": collection, "rkey": key, "record": record}
        return user, "commit", own | {"operation": "update" if record else "delete"}

    events = [
        *(commit("a", "1", "old"), commit("a", "1", "edited")),
        *(commit("a", "2", "first"), commit("a", "2"), commit("a", "2", "made again")),
        *(commit("a", "3", "deleted"), commit("a", "3")),
        *(commit("b", "1", "of a deleted account"), commit("c", "1", "back again")),
        *(
            commit("a", user, None, "app.bsky.graph.follow", subject=f"did:plc:{user}")
            for user in "bc"
        ),
        *((user, "account", {"active": False, "status": "deleted"}) for user in "bc"),
        ("c", "account", {"active": True}),
    ]
    first, second = [], []
    for number, (user, kind, fields) in enumerate(events):
        did = {"did": f"did:plc:{user}"}
        first.append(did | {"time_us": 10**15 + number, "kind": kind, kind: fields})
        payload = did | {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}"}
        payload |= {"time": f"2026-01-01T00:00:{number:02}Z"}
        second.append(
            {
                "$type": "message",
                "payload": payload | (fields if kind == "commit" else {kind: fields}),
            }
        )
    for stream in (first, second, first + first[:1] + first[5:6]):  # the last one replays two
        assert texts(prepare, tmp_path, "bluesky", stream) == (
            {"edited", "made again", "back again"},
            {("did:plc:a", "did:plc:c", "follow")},
        )


def test_mastodons_stream_over_a_socket_and_over_http(prepare, tmp_path):
    def status(number, text, **more):
        own = {"id": str(number), "uri": f"https://a.example/{number}", "content": text}
        return json.dumps(own | {"account": {"acct": "al@a.example"}} | more)

    events = [
        *(
            ("update", status(n, way, visibility=way))
            for n, way in enumerate(("unlisted", "private", "direct"))
        ),
        *(("update", status(5, "deleted")), ("delete", "5"), ("update", status(6, "old"))),
        ("status.update", status(6, "edited", edited_at="2026-01-01T00:00:00Z")),
        ("update", status(6, "old")),
    ]
    http = ":)\n" + "".join(f"event: {kind}\ndata: {data}\n\n:thump\n" for kind, data in events)
    for stream in (http.encode(), [{"event": kind, "payload": data} for kind, data in events]):
        assert texts(prepare, tmp_path, "mastodon", stream)[0] == {"unlisted", "edited"}


def test_tweets(prepare, tmp_path):
    protected = v1(5, 15, "protected", None) | {"user": {"id_str": "15", "protected": True}}
    stream = [
        {"delete": {"status": {"id_str": "1"}}},
        *(v1(1, 11, "deleted", None), v1(2, 12, "deleted", ("retweet", 1, 11))),
        *(
            flat(3, 13, "old", None),
            flat(4, 13, "edited", None) | {"edit_history_tweet_ids": ["3", "4"]},
        ),
        *(protected, flat(6, 16, "of a deleted user", None), flat(7, 17, "deleted in v2", None)),
        {"data": {"user_delete": {"user": {"id": "16"}}}},
        {"data": {"delete": {"tweet": {"id": "7", "author_id": "17"}}}},
    ]
    assert texts(prepare, tmp_path, "twitter", stream) == ({"edited"}, set())


def test_reddit(prepare, tmp_path):
    def comment(number, body, **more):
        return {"id": number, "author": f"user_{number}", "body": body} | more

    dump = [
        *(comment("a", "kept"), comment("b", "[ Removed by Reddit ]", parent_id=10)),
        comment("c", "deleted later", _meta={"was_deleted_later": True}),
        comment("d", "old", _meta={"is_edited": True}),
        *(comment("e", "[deleted]"), comment("e", "in an earlier dump")),
        *(comment("f", "old", edited=False), comment("f", "edited", edited=1700000000)),
        {"id": "g", "author": "gil", "title": "a deleted post's title", "selftext": "[removed]"},
    ]
    expected = {"kept", "edited"}, {("user_b", "user_a", "reply")}
    assert texts(prepare, tmp_path, "reddit", dump) == expected
