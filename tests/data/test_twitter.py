import gzip
import json

import pytest

from jaxsocial.cli.prepare import main
from tests.helpers import read

BIG = 10**18 + 1
# id, author, text, and what it refers to: a kind, a tweet and that tweet's author.
TWEETS = [
    (1, 11, "first post", None),
    (2, 12, "second post", ("reply", 1, 11)),
    (3, 13, "third post @x", ("mention", 0, 12)),
    (4, 11, "a long original", ("retweet", 90, 12)),
    (5, 11, "news", ("retweet", 91, BIG)),
    (6, 12, "news", ("retweet", 91, BIG)),
    (7, 12, "rare", ("retweet", 92, 98)),
    (8, 13, "first post", ("retweet", 1, 11)),
    (9, 13, "look", ("quote", 93, 12)),
    (10, 55, "news", ("retweet", 92, 98)),
]
NOISE = [
    '{"id": 1, "te',
    "",
    '{"limit": {"track": 3}}',
    '{"errors": [{}]}',
    '{"delete": {"status": {"id": 77}}}',
    "7",
]


def v1(number, author, text, link):
    kind, other, user = link or (None,) * 3
    inner = {"id": other, "user": {"id": user}, "full_text": text}
    tweet = {"id": number, "user": {"id_str": str(author)}, "text": text[:3]}
    tweet["extended_tweet"] = {"full_text": "RT @x: cut…" if kind == "retweet" else text}
    tweet["created_at"] = "Thu Apr 30 21:34:06 +0000 2015"
    if kind in ("mention", "retweet"):
        tweet["extended_tweet"]["entities"] = {"user_mentions": [{"id": user}]}
    return tweet | {
        "retweet": {"retweeted_status": inner},
        "quote": {"quoted_status": inner},
        "reply": {"in_reply_to_user_id": user},
    }.get(kind, {})


def flat(number, author, text, link):
    kind, other, user = link or (None,) * 3
    tweet = {"id": str(number), "author_id": str(author), "created_at": "2015-04-30T21:34:06.000Z"}
    tweet["text"] = "RT @x: cut…" if kind == "retweet" else text
    if kind in ("mention", "retweet"):
        tweet["entities"] = {"mentions": [{"id": str(user)}]}
    if name := {"retweet": "retweeted", "quote": "quoted", "reply": "replied_to"}.get(kind):
        inner = {"type": name, "id": str(other), "author_id": str(user), "text": text}
        tweet["referenced_tweets"] = [inner]
    return tweet


def page(*tweet):
    tweet = flat(*tweet)
    inner = tweet.get("referenced_tweets", [])
    tweet["referenced_tweets"] = [{"type": one["type"], "id": one["id"]} for one in inner]
    return {"data": [tweet], "includes": {"tweets": inner}}


def prepare(capsys, output, path, *flags, source="twitter", status=0):
    assert main([f"--source={source}", f"--input={path}", f"--output={output}", *flags]) == status
    return "".join(capsys.readouterr())


def capture(folder, layout=v1):
    lines = [json.dumps(layout(*tweet)) for tweet in TWEETS]
    (folder / "tweets.jsonl").write_text("\n".join([*lines[:4], *NOISE, *lines[3:]]))
    rows = (
        "Tweet_ID;Label\n1;Hateful\n2;normal\n3;hateful\n3;normal\n3;normal\n4;spam\n404;normal\n"
    )
    (folder / "labels.csv").write_text(rows)
    return folder / "tweets.jsonl", f"--labels={folder / 'labels.csv'}", "--skip_labels=spam"


def rows(folder, name):
    lines = (folder / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(x) for x in lines] if "json" in name else [x.split() for x in lines[1:]]


@pytest.mark.parametrize("layout", [v1, flat, page])
def test_every_layout_keeps_all_tweets_and_their_retweets(tmp_path, capsys, layout):
    printed = prepare(capsys, tmp_path / "c", *capture(tmp_path, layout))
    posts = rows(tmp_path / "c", "posts.jsonl")
    assert [(p["id"], p["author"], p["text"], p["label"]) for p in posts[:4]] == [
        ("1", "11", "first post", "hateful"),
        ("2", "12", "second post", "normal"),
        ("3", "13", "third post @x", "normal"),
        ("4", "11", "RT @x: a long original", None),
    ]
    assert posts[0]["time"] == "2015-04-30T21:34:06+00:00"
    assert len(posts) == 10 and len(rows(tmp_path / "c", "edges.tsv")) == 6
    for count in (
        *("2 broken lines", "2 error records", "1 notices of deletion", "1 repeated tweets"),
        *("1 labelled ids have no text", "3 of them have a label", "1 posts have several labels"),
    ):
        assert count in printed


@pytest.mark.parametrize("layout", [v1, flat, page])
def test_other_kinds_of_edges(tmp_path, capsys, layout):
    prepare(capsys, tmp_path / "c", *capture(tmp_path, layout), "--edge_kinds=mention,reply,quote")
    times = ["2015-04-30T21:34:06+00:00"] * 2
    assert rows(tmp_path / "c", "edges.tsv") == [
        ["12", "11", "1", *times, "reply"],
        ["13", "12", "1", *times, "mention"],
        ["13", "12", "1", *times, "quote"],
    ]


def test_a_capture_that_was_cut_off_keeps_its_whole_lines(tmp_path, capsys):
    lines = "".join(json.dumps(v1(n, 1, f"{n**9}", None)) + "\n" for n in range(1, 3000))
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-500])
    assert "1 ends of files that are cut short" in prepare(capsys, tmp_path / "c", tmp_path)
    assert 2500 < len(rows(tmp_path / "c", "posts.jsonl")) < 2999


def test_no_input_is_overwritten(tmp_path, capsys):
    tweets = capture(tmp_path)[0].rename(tmp_path / "Posts.jsonl")
    before = tweets.read_bytes()
    assert "exists already" in prepare(capsys, tmp_path, tweets, status=1)
    assert tweets.read_bytes() == before


def test_founta_gives_the_papers_labels_and_graph(tmp_path, capsys):
    capture(tmp_path)
    printed = prepare(capsys, tmp_path / "c", tmp_path, "--min_retweets=2", source="founta")
    assert "0 abusive, 1 spam" in printed and "1 external users below" in printed
    posts = rows(tmp_path / "c", "posts.jsonl")
    assert [post["id"] for post in posts if post["label"]] == ["1", "2", "3"]
    edges = [["11", str(BIG)], ["11", "12"], ["12", str(BIG)], ["13", "11"]]
    assert [edge[:2] for edge in rows(tmp_path / "c", "edges.tsv")] == edges


@pytest.mark.parametrize(
    ("name", "counts", "posts"),
    [
        ("brexit.jsonl", "100 tweets by 98 users, 67 of them retweets", 100),
        ("flat.jsonl", "100 tweets by 96 users, 47 of them retweets", 100),
        ("v1_sample.jsonl.gz", "1,488 tweets by 1,264 users", 1488),
    ],
)
def test_real_captures(real_data, tmp_path, capsys, name, counts, posts):
    printed = prepare(capsys, tmp_path, real_data / "native" / "twitter" / name)
    assert counts in printed and "broken" not in printed and " 0 links to users" in printed
    corpus = read(tmp_path)[0]
    assert len(corpus.timelines) == posts and corpus.graph.edge_count > 40


def test_fountas_labels_alone_are_counted(real_data, tmp_path, capsys):
    printed = prepare(capsys, tmp_path, real_data / "native" / "founta", source="founta", status=1)
    assert "99,799 rows give 53,790 normal, 4,948 hateful" in printed and "Hydrate" in printed
