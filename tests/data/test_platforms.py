"""Reddit, Bluesky, Mastodon, and X's current forms."""

import json

import pytest

from jaxsocial.data.compression import zstd
from tests.helpers import read


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def test_reddits_replies_cross_files_and_a_deleted_comment(prepare, tmp_path):
    def comment(number, author, parent, body="text", subreddit="Cats"):
        own = {"id": number, "author": author, "parent_id": parent, "body": body}
        return own | {"subreddit": subreddit, "created_utc": "1700000000"}

    comments = [
        comment("a", "bo", "t3_a", "[removed]"),
        comment("b", "cy", "t1_a"),
        comment("c", "[deleted]", "t1_b"),
        comment("d", "di", "t1_c"),
        comment("e", "ed", "t1_b", "cats!", "dogs"),
    ]
    submission = {
        "id": "a",
        "author": "al",
        "title": "Title",
        "selftext": "Body",
        "subreddit": "cats",
    }
    (dump := tmp_path / "dump").mkdir()
    (dump / "RC_2023-11.zst").write_bytes(zstd.compress(as_lines(comments)))
    (dump / "RS_2023-11.zst").write_bytes(zstd.compress(as_lines([submission]) + b"{broken\n"))
    posts, edges, printed = prepare("reddit", dump, "--subreddits=r/cats")
    assert [post["id"] for post in posts] == ["t1_b", "t1_c", "t1_d", "t3_a"]
    assert (posts[0]["time"], posts[3]["text"]) == ("2023-11-14T22:13:20+00:00", "Title\n\nBody")
    assert (
        edges == {("bo", "al", "reply"), ("cy", "bo", "reply")}
        and "1 deleted or outdated texts" in printed
    )
    (tmp_path / "labels.csv").write_text("id,label\nb,x\nt3_a,y\n")
    posts = prepare("reddit", dump, f"--labels={tmp_path / 'labels.csv'}")[0]
    assert [post["label"] for post in posts] == ["x", None, None, None, "y"]
    assert "holds no texts" in prepare("reddit", dump, "--subreddits=birds", status=1)


def test_the_jetstream_undoes_what_is_deleted(prepare, tmp_path):
    def event(user, collection, key, **record):
        commit = {"operation": "create" if record else "delete", "rkey": key, "record": record}
        commit["collection"] = f"app.bsky.{collection}"
        return {"did": f"did:{user}", "time_us": 17 * 10**14, "kind": "commit", "commit": commit}

    post = {"uri": "at://did:a/app.bsky.feed.post/1"}
    mention = [{"features": [{"did": "did:d"}]}]
    events = [
        event("a", "feed.post", "1", text="first", facets=mention),
        event(
            "b",
            "feed.post",
            "2",
            text="b",
            reply={"parent": post},
            embed={"record": {"record": post}},
        ),
        event("b", "feed.post", "3", text="regretted", facets=mention),
        event("c", "feed.like", "4", subject=post),
        *(event("c", "graph.follow", user, subject=f"did:{user}") for user in "ab"),
        event("c", "graph.block", "5", subject="did:d"),
        event("c", "graph.follow", "a"),
        event("b", "feed.post", "3"),
    ]
    (tmp_path / "stream.jsonl").write_bytes(as_lines(events))
    posts, edges, _ = prepare("bluesky", tmp_path / "stream.jsonl")
    assert [post["text"] for post in posts] == ["first", "b"]
    assert {f"{a[4:]} {kind} {b[4:]}" for a, b, kind in edges} == {
        *("a mention d", "b reply a", "b quote a", "c like a", "c follow b")
    }


def test_mastodons_users_are_the_same_from_any_server(prepare, tmp_path):
    def status(number, account, content, **more):
        return {"id": number, "uri": f"s/{content}", "account": account, "content": content, **more}

    local = {"id": "1", "acct": "al", "url": "https://one.example/@al"}
    remote, other = {"id": "7", "acct": "al@one.example"}, {"id": "1", "acct": "bo@two.example"}
    first = status("5", local, "<p>a &amp; b</p>", spoiler_text="Food")
    reply = status("5", other, "<p>c</p>", in_reply_to_account_id="7", mentions=[remote])
    boost = status("6", other, "", reblog=first | {"id": "9", "account": remote})
    (tmp_path / "timeline.json").write_text(json.dumps([first, reply, boost], indent=1))
    posts, edges, _ = prepare("mastodon", tmp_path / "timeline.json")
    assert [post["text"] for post in posts] == ["Food\na & b", "c"]
    assert edges == {("bo@two.example", "al@one.example", kind) for kind in ("reply", "repost")}


def test_xs_current_names(prepare, tmp_path):
    long = {"text": "the whole text @c", "entities": {"mentions": [{"username": "C"}]}}
    data = [
        {
            "id": "1",
            "author_id": "11",
            "text": "RT @b: cut",
            "referenced_posts": [{"type": "retweeted", "id": "9"}],
        },
        {"id": "2", "author_id": "12", "text": "the wh…", "note_post": long},
    ]
    includes = {"posts": [{"id": "9", "author_id": "12", "text": "uncut"}]}
    includes["users"] = [{"id": "13", "username": "c"}]
    (tmp_path / "page.jsonl").write_bytes(as_lines([{"data": data, "includes": includes}]))
    flags = "--edge_kinds=retweet,mention", "--min_retweets=1"
    posts, edges, _ = prepare("twitter", tmp_path / "page.jsonl", *flags)
    assert [post["text"] for post in posts] == ["RT @b: uncut", long["text"]]
    assert edges == {("11", "12", "retweet"), ("12", "13", "mention")}


def test_an_accounts_archive(prepare, tmp_path):
    retweet = {"id": "1", "full_text": "RT @b: hi", "entities": {"user_mentions": [{"id": "2"}]}}
    entries = {
        "account": {"account": {"accountId": "1"}},
        "follower": {"follower": {"accountId": "3"}},
        "tweets": {"tweet": retweet},
    }
    (data := tmp_path / "archive" / "data").mkdir(parents=True)
    for name, entry in entries.items():
        (data / f"{name}.js").write_text(
            f"window.YTD.{name}.part0 = {json.dumps([entry], indent=1)}"
        )
    posts, edges, _ = prepare("twitter", data.parent)
    assert posts[0]["author"] == "1" and edges == {("1", "2", "retweet"), ("3", "1", "follow")}
    (data / "account.js").unlink()
    assert "account.js is missing" in prepare("twitter", data.parent, status=1)


@pytest.mark.parametrize(
    ("source", "sample", "posts", "authors", "edges"),
    [
        ("reddit", "native/reddit", 1075 - 120, 393, {"reply": 192}),
        ("bluesky", "native/bluesky/posts.json", 119, 99, {"repost": 2, "reply": 9}),
        (
            "bluesky",
            "native/bluesky/jetstream.jsonl",
            17,
            15,
            {"repost": 15, "like": 104, "follow": 6},
        ),
        ("mastodon", "native/mastodon/public_timeline.json", 20, 19, {}),
        ("mastodon", "native/mastodon/context.json", 3, 2, {"reply": 1}),
        ("twitter", "awkward/x-archive", 4, 1, {"reply": 3, "follow": 2}),
    ],
)
def test_the_publishers_samples(real_data, prepare, source, sample, posts, authors, edges):
    found, links, printed = prepare(source, real_data / sample)
    assert (len(found), len({post["author"] for post in found} - {None})) == (posts, authors)
    assert {kind: sum(link[2] == kind for link in links) for kind in edges} == edges
    assert "broken" not in printed


def test_the_blogs_graphml(real_data):
    posts = [{"text": "a", "author": "wizbangblog.com"}]
    graph = read(posts, edges=real_data / "native" / "graphml" / "blogs.graphml")[0].graph
    assert (len(graph.users), len(graph.arcs()[0]), graph.edge_count) == (
        39,
        363,
        271,
    )  # one has no edge
