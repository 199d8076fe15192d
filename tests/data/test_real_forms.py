"""Cells that look like a user, a word or a label, and are none."""

import gzip
import json

import pandas as pd
import pytest

import jaxsocial
from jaxsocial.data import compression
from jaxsocial.data.importers.activity import activities_in
from jaxsocial.errors import InputError
from tests.helpers import read

NAMES = [f"user_{n}" for n in range(12)]
POSTS = pd.DataFrame(
    {"id": [f"p{n}" for n in range(24)], "author": NAMES * 2, "label": ["yes", "no"] * 12}
)
POSTS["text"] = "the plan " + POSTS.id
NEXT = pd.Series([*NAMES[1:], NAMES[0]] * 2)


def size(posts, **settings):
    graph = read(posts, "custom", **settings)[0].graph
    return len(graph.users), graph.edge_count


@pytest.mark.parametrize(
    "form",
    [
        '="{}"',
        "https://x.example/{}/status/1?s=20",
        "https://x.example/@{}/1",
        "https://x.example/users/{}/statuses/1",
        "https://x.example/profile/{}/post/3k",
        "https://www.x.example/{}",
    ],
)
def test_an_end_in_another_form_is_its_user(form):
    ends = NEXT.map(form.format)
    assert size(POSTS.assign(to=ends), edge_columns="to") == (12, 12)
    assert size(POSTS, edges=pd.DataFrame({"source": POSTS.author, "target": ends})) == (12, 12)


@pytest.mark.parametrize("nobody", ["-1", "0", "-", "-99", "https://x.example/i/web/status/1"])
def test_nobody_is_no_hub(nobody):
    ends = NEXT.where(NEXT.index < 4, nobody)
    assert size(POSTS.assign(reply_to=ends), edge_columns="reply_to") == (12, 4)
    assert size(POSTS, edges=pd.DataFrame({"source": POSTS.author, "target": ends})) == (12, 4)


def test_0_is_a_user_where_ids_count_from_it():
    posts = POSTS.assign(author=[*range(12)] * 2, reply_to_user=[0] * 23 + [5])
    assert size(posts, edge_columns="reply_to_user") == (12, 12)


def test_a_name_stays_whole_and_half_of_one_is_nobody():
    assert size(POSTS.assign(forum="world news"), edge_columns="forum") == (13, 12)
    assert size(POSTS.assign(mentions="World News"), edge_columns="mentions") == (13, 12)
    assert size(POSTS.assign(mentions="ann bo"), edge_columns="mentions") == (14, 24)
    named = POSTS.assign(author="Ann " + POSTS.author, text=POSTS.text + " @Ann Other")
    assert size(named, mentions=True) == (12, 0)
    escaped = POSTS.assign(text=POSTS.text + " u/" + NEXT.str.replace("_", "\\_"))
    assert size(escaped, mentions=True) == (12, 12)


def test_the_advice_passes_the_check_that_refuses_two_ids_for_one_person():
    numbers = {name: str(70_000 + n) for n, name in enumerate(NAMES)}
    posts = POSTS.assign(author=POSTS.author.map(numbers), text="@" + NEXT + " " + POSTS.text)
    posts = posts.assign(retweeted_user_id=NEXT.map(numbers), retweeted_username=NEXT)
    assert read(posts, "custom")[1].endswith("Try --edge_columns=retweeted_user_id.")
    for settings in ({"mentions": True}, {"edge_columns": "retweeted_username"}):
        with pytest.raises(InputError, match="one person would be two users"):
            size(posts, **settings)
        assert size(posts, min_overlap=0, **settings) == (24, 12)


@pytest.mark.parametrize("cell", ["['user_1', 'use", '["a", "b", ...]', 'c("user_1", "us'])
def test_a_list_that_was_cut_is_refused(cell):
    with pytest.raises(InputError, match="cut off"):
        size(POSTS.assign(to=cell), edge_columns="to")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"good\nidea\r\n@al", "good\nidea\n@al"),
        (r"sch\u00f6n \ud83d\ude00", "schön 😀"),
        ("sch<U+00F6>n <f0><9f><98><80>", "schön 😀"),
        ("schÃ¶n â€œxâ€\x9d", "schön “x”"),
        *((text, text) for text in (r"C:\new", "a\n\\nabla", "não, SÃO PAULO", r"¯\_(ツ)_/¯")),
    ],
)
def test_an_escaped_or_garbled_text_is_restored_and_no_other_changes(written, meant):
    posts = read(POSTS.assign(text=POSTS.id + " " + written), "custom")[0].posts
    assert posts[0].text == f"p0 {meant}"


@pytest.mark.parametrize("cell", [".", ".b", "-99", "?", "-", "Is it in favour?"])
def test_a_code_or_a_question_is_no_class(cell):
    with pytest.raises(InputError, match="would be a class of its own"):
        read(POSTS.assign(label=[cell, *POSTS.label[1:]]), "custom")


def test_rejected_and_cancelled_answers_are_no_votes():
    rejected = POSTS.assign(label="no", AssignmentStatus="Rejected")
    rows = pd.concat([POSTS.assign(AssignmentStatus="Approved"), rejected, rejected])
    assert [post.label for post in read(rows, "custom")[0].posts] == [*POSTS.label]
    lists = [
        [
            {"result": [{"choices": [one]}], "was_cancelled": n > 2}
            for n, one in enumerate([label, label, "no", "no", "no"])
        ]
        for label in POSTS.label
    ]
    posts = read(POSTS.assign(by=lists), "custom", label_column="by.result.choices")[0].posts
    assert [post.label for post in posts] == [*POSTS.label]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "list"])
def test_every_json_shape_of_a_frame(tmp_path, orient):
    content = (
        json.dumps(POSTS.to_dict("list")) if orient == "list" else POSTS.to_json(orient=orient)
    )
    (tmp_path / "posts.json").write_text(content)
    assert read(tmp_path, "custom")[0].posts == read(POSTS, "custom")[0].posts


def test_merged_cells_of_a_two_level_index(tmp_path):
    ordered = POSTS.sort_values(["label", "author"])
    ordered.set_index(["label", "author", "id"]).to_excel(tmp_path / "posts.xlsx")
    assert read(tmp_path, "custom")[0].posts == read(ordered, "custom")[0].posts


def test_gephis_kinds_and_times(tmp_path):
    edges = (
        '<edge source="user_0" target="user_1" kind="reply" timestamp="1"/>'
        '<edge source="user_0" target="user_2" kind="like">'
        '<spells><spell start="2"/></spells></edge>'
        '<edge source="user_0" target="user_3" kind="like" timestamps="&lt;[99, 100]&gt;"/>'
    )
    file = tmp_path / "g.gexf"
    file.write_text(
        f'<gexf xmlns="http://gexf.net/1.3"><graph><edges>{edges}</edges></graph></gexf>'
    )
    graph = read(POSTS.assign(time=range(24)), "custom", edges=file, split="time")[0].graph
    assert graph.edge_count == 2 and {*graph.types} == {"like", "reply"}


def test_a_dump_is_unpacked_once(tmp_path, monkeypatch):
    (path := tmp_path / "d.jsonl.gz").write_bytes(gzip.compress(b'{"a": "b"}\n' * 100_000))
    unpacked = []

    class Measured(gzip.GzipFile):
        def close(self):
            unpacked.extend([] if self.closed else [self.tell()])
            super().close()

    monkeypatch.setitem(compression._UNPACKERS, ".gz", Measured)
    assert not [*activities_in(lambda *_: (), [path], {})]
    assert 1_100_000 <= sum(unpacked) < 1_300_000


def test_predict_reads_a_column_as_its_study_decided(tmp_path):
    posts = POSTS.assign(id=range(24), reply_to=[*range(1, 24), 0])
    corpus = jaxsocial.load_corpus(posts, task="custom", edge_columns="reply_to")
    quick = {"encoder": "propagation", "seeds": 1, "report": False, "verdict": False}
    study = jaxsocial.train(corpus, workdir=tmp_path, **quick)
    notes = jaxsocial.predict(study, [{"id": 5, "text": "a", "author": "x", "reply_to": 1}]).notes
    assert "0 by reply_to (a post)" in " ".join(notes)
