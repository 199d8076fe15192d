import gzip
import json
from collections import Counter

import pytest

from jaxsocial.errors import InputError
from jaxsocial.graph.statistics import homophily
from tests.helpers import read, two_camps, write_corpus

POSTS, EDGES = two_camps(users=20, posts=40)


def changed(**fields):
    return [POSTS[0] | fields, *POSTS[1:]]


def without(column, posts=POSTS):
    return [{name: value for name, value in post.items() if name != column} for post in posts]


@pytest.fixture
def clean(tmp_path):
    return read(write_corpus(tmp_path / "clean", POSTS, EDGES))[0]


def test_posts_as_people_save_them(tmp_path, clean):
    spelled = [
        {f" {name.title()}": value for name, value in post.items()}
        | {
            " Label": f"{post['label'].upper()} ",
            " Split": post["split"].replace("validation", "Dev"),
        }
        for post in POSTS
    ]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, spelled))
    folder = write_corpus(tmp_path / "untidy", None, EDGES)
    (folder / "Posts.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    assert read(folder)[0].digest == clean.digest


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_edges_as_people_save_them(tmp_path, clean, separator):
    rows = [(target, f'"{source}"') for source, target in EDGES[::-1]] + EDGES[:5]
    lines = ["\ufeffWho follows whom", "", f"Source{separator}TARGET", *map(separator.join, rows)]
    folder = write_corpus(tmp_path / "untidy", POSTS)
    (folder / "edges.tsv").write_text("\r\n".join([*lines, separator]), encoding="utf-8")
    corpus, notes = read(folder)
    assert corpus.digest == clean.digest
    assert "repeats" in notes


def test_a_lone_quote_merges_no_rows(tmp_path):
    corpus, _ = read(write_corpus(tmp_path, POSTS, [('"u0', "u1"), ("u2", "u3"), ("u4", 'u5"')]))
    assert corpus.graph.edge_count == 3


def test_long_numeric_ids_keep_every_digit(tmp_path):
    first, second = 1234567890123456789, 1234567890123456788
    corpus, _ = read(write_corpus(tmp_path, changed(author=first), [(first, second)]))
    assert corpus.posts[0].author == str(first)
    assert corpus.graph.degrees[corpus.authors[0]] == 1


def test_held_out_posts_are_left_out_of_timelines(tmp_path):
    test = next(post for post in POSTS if post["split"] == "test")
    timelines = [
        {"author": test["author"], "text": test["text"].upper()},
        {"author": "u0", "text": "edited", "id": test["id"]},
        {"author": "u0", "text": "kept"},
    ]
    corpus, notes = read(write_corpus(tmp_path, POSTS, timelines=timelines))
    assert [post.text for post in corpus.timelines] == ["kept"]
    assert "2 timeline posts" in notes


def test_split_depends_on_the_seed_but_not_on_order_or_labels(tmp_path):
    def splits(posts, seed):
        corpus, _ = read(write_corpus(tmp_path, without("split", posts)), data_seed=seed)
        return {post.id: post.split for post in corpus.posts}

    assert Counter(splits(POSTS, 0).values()) == {"train": 32, "validation": 4, "test": 4}
    assert splits(POSTS, 0) == splits(changed(label="hateful")[::-1], 0) != splits(POSTS, 1)


@pytest.mark.parametrize(
    ("posts", "message"),
    [
        (changed(label="spam"), "line 1: unknown label 'spam'"),
        (changed(split="holdout"), "line 1: unknown split 'holdout'"),
        (changed(split=None), "line 1: no split"),
        (changed(author="1.23457E+18"), "has been rounded"),
        (changed(id="p1"), "line 2: the id p1 belongs to another post"),
        (changed(text=["a"]), "line 1: 'text' must be text"),
        (without("text"), "line 1: no 'text' column"),
        ([post for post in POSTS if post["split"] != "test"], "the test split is empty"),
        ([post | {"label": "normal"} for post in POSTS], "every training post has the label"),
        ([7], "line 1: expected one JSON object"),
        ([], "holds no posts"),
    ],
)
def test_bad_posts_are_named(tmp_path, posts, message):
    with pytest.raises(InputError, match=message):
        read(write_corpus(tmp_path, posts))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"who\twhom\nu1\tu2\n", "line 1: 'who' and 'whom' occur nowhere else"),
        (b"1 2 3 4 5\n2 3 4 5 6\n", "each row must be one edge"),
        (b"1\tu1\tu2\n", "line 1: no 'source' column"),
        (b"".join(b"%d,%d,7\n" % (i, i + 50) for i in range(12)), "line 1: no 'source' column"),
        (
            b"source\ttarget\n12\t13\n14\t15\n",
            "Authors look like 'u0', 'u1', .* ids like '12', '13'",
        ),
        (b"source\ttarget\na\n", "line 2: no target"),
        (b"source\ttarget\na\tb\tc\n", "line 2: 3 values"),
        (b"source\ttarget\n\xe9\tb\n", "line 2: not UTF-8"),
    ],
)
def test_bad_edges_are_named(tmp_path, content, message):
    (write_corpus(tmp_path, POSTS) / "edges.tsv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    "head", ["", "From\tTo\n", "# Nodes: 20\n# From To\n", "Who follows whom\n\n"]
)
@pytest.mark.parametrize("row", ["{}\t{}\n", "{}\t{}\t0.5\n"])
def test_edges_need_no_header(tmp_path, clean, head, row):
    head = head.replace("From\tTo", row.format("From", "To").strip())
    folder = write_corpus(tmp_path / "untidy", POSTS)
    (folder / "edges.txt").write_text(head + "".join(row.format(*edge) for edge in EDGES))
    assert read(folder)[0].digest == clean.digest


def test_flags_name_files_and_columns_and_map_labels(tmp_path, clean):
    renamed = [
        {"No": p["id"], "Tweet Text": p["text"], "User": p["author"], "Set": p["split"]}
        | {"Verdict": float(p["label"] == "hateful"), "text": "another column"}
        for p in POSTS
    ]
    renamed += [{"No": "x", "Tweet Text": "hm", "User": "new", "Verdict": " Unsure"}]
    folder = write_corpus(tmp_path / "untidy", renamed)
    (folder / "follows.csv").write_text("b,a\n" + "".join(f"{a},{b}\n" for a, b in EDGES))
    columns = {
        "id": "no",
        "text": "tweet text",
        "author": "USER",
        "label": "Verdict",
        "split": "set",
    }
    corpus, notes = read(
        folder / "posts.jsonl",
        **{f"{name}_column": c for name, c in (columns | {"source": "a", "target": "b"}).items()},
        edges=folder / "follows.csv",
        label_map={1: "Hateful", 0: "normal"},
        skip_labels="unsure",
    )
    assert corpus.digest == clean.digest
    assert "that do not count: 1 unsure" in notes and "41 rows give 40 posts" in notes


def test_a_named_column_must_exist(tmp_path):
    with pytest.raises(InputError, match=r"no 'user' column, only: 'id', 'text', 'author'"):
        read(write_corpus(tmp_path, POSTS), author_column="user")


def test_blank_labels_count_as_timeline(tmp_path):
    extra = [{"text": "past", "author": "u0", "label": label} for label in (" ", None, "NA")]
    corpus, notes = read(write_corpus(tmp_path, POSTS + extra), label_map="NA=")
    assert len(corpus.timelines) == 3 and "3 posts have no label" in notes


def test_pruning_keeps_authors_and_well_linked_users(tmp_path):
    edges = [
        ("u0", "hub"),
        ("u1", "hub"),
        ("hub", "u1"),
        ("u2", "leaf"),
        ("leaf", "u2"),
        ("u3", "u4"),
    ]
    corpus, notes = read(write_corpus(tmp_path, POSTS, edges), min_links=2)
    assert corpus.digest == read(write_corpus(tmp_path, POSTS, [*edges[:2], edges[-1]]))[0].digest
    assert "leaves out 1 users who wrote no post, and 1 edges" in notes


def test_timelines_with_other_ids_hide_no_mismatch_and_leak_no_test_post(tmp_path):
    timelines = [{"author": f"90{n}", "text": post["text"]} for n, post in enumerate(POSTS)]
    corpus, notes = read(write_corpus(tmp_path, POSTS, timelines=timelines))
    assert len(corpus.timelines) == len(corpus.splits["train"]) and "ids of one kind" in notes
    with pytest.raises(InputError, match="only 0 of its 2 ids"):
        read(write_corpus(tmp_path, POSTS, [("901", "902")]))


def test_a_small_overlap_can_be_allowed(tmp_path):
    assert read(write_corpus(tmp_path, POSTS, [("a", "b")]), min_overlap=0)[0].graph.edge_count == 1


def test_blank_lines_change_no_split(tmp_path):
    folder = write_corpus(tmp_path / "corpus", without("split", without("id")))
    tidy = read(folder)[0].digest
    (folder / "posts.jsonl").write_text("\n" + (folder / "posts.jsonl").read_text())
    assert read(folder)[0].digest == tidy


def test_convote_has_its_published_sizes(real_data):
    corpus, _ = read(real_data / "corpora" / "convote", "stance")
    assert [len(posts) for posts in corpus.splits.values()] == [5660, 702, 1759]
    assert (len(set(corpus.authors)), corpus.graph.edge_count) == (401, 2367)
    assert len(corpus.graph.users) == 401 + 16  # some who are named gave no speech
    measured = homophily(corpus.graph, corpus.authors, corpus.labels)
    assert measured["homophily"] == pytest.approx(0.668, abs=0.005)
    assert measured["chance_homophily"] == pytest.approx(0.501, abs=0.005)
