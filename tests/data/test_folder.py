import gzip
import json
from collections import Counter

import pytest

from jaxsocial.data.folder import read_corpus
from jaxsocial.errors import InputError
from jaxsocial.graph.statistics import homophily
from jaxsocial.runtime.progress import Notes
from tests.helpers import two_camps, write_corpus

POSTS, EDGES = two_camps(users=20, posts=40)


def read(folder, task="hate", seed=0):
    notes = Notes()
    return read_corpus(folder, task, seed, notes), " ".join(notes.lines)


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


def test_a_repeated_post_is_counted_and_sits_in_one_split(tmp_path):
    twice = [*POSTS, POSTS[0] | {"label": "hateful", "split": "test"}, POSTS[1] | {"id": "copy"}]
    corpus, notes = read(write_corpus(tmp_path, twice))
    assert [post.split for post in corpus.posts if post.id == "p0"] == ["train"]
    assert len(corpus.posts) == len(POSTS) + 1
    assert "1 rows repeat an earlier post, 1 of them with another label" in notes
    assert "1 posts repeat another post's text" in notes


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
        corpus, _ = read(write_corpus(tmp_path, without("split", posts)), seed=seed)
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
        ([[1, 2]], "line 1: expected one JSON object"),
        ([], "holds no posts"),
    ],
)
def test_bad_posts_are_named(tmp_path, posts, message):
    with pytest.raises(InputError, match=message):
        read(write_corpus(tmp_path, posts))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"from\tto\na\tb\n", "no header with the columns source and target"),
        (b"source\ttarget\na\n", "line 2: no target"),
        (b"source\ttarget\na\tb\tc\n", "line 2: 3 values"),
        (b"source\ttarget\n\xe9\tb\n", "not UTF-8"),
    ],
)
def test_bad_edges_are_named(tmp_path, content, message):
    (write_corpus(tmp_path, POSTS) / "edges.tsv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_convote_has_its_published_sizes(real_data):
    corpus, _ = read(real_data / "corpora" / "convote", "stance")
    assert [len(posts) for posts in corpus.splits.values()] == [5660, 702, 1759]
    assert (len(set(corpus.authors)), corpus.graph.edge_count) == (401, 2367)
    assert len(corpus.graph.users) == 401 + 16  # some who are named gave no speech
    measured = homophily(corpus.graph, corpus.authors, corpus.labels)
    assert measured["homophily"] == pytest.approx(0.668, abs=0.005)
    assert measured["chance_homophily"] == pytest.approx(0.501, abs=0.005)
