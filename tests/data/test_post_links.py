"""The graph from the posts' own table."""

import pandas as pd
import pytest

import jaxsocial
from jaxsocial.errors import InputError
from tests.helpers import read, read_predictions
from tests.jobs import EDGES, POSTS

BASE = [{k: v for k, v in post.items() if k != "split"} for post in POSTS[:40]]


def links_in(rows, **settings):
    graph = read([*BASE, *rows], **settings)[0].graph
    pairs, types = graph.arcs()
    return {
        (graph.users[a], graph.users[b], graph.types[kind])
        for (a, b), kind in zip(pairs.tolist(), types, strict=True)
    }


def test_each_column_and_the_handles_give_a_type_of_edge():
    rows = [
        {
            "author": "u1",
            "text": "Hi @U2. Ask me@home.org, @new.bsky.social or @u3.Then",
            "Quoted": "u4",
        },
        {"author": "u2", "text": "RT @u5: see @u6", "parent_id": "t1_p7", "Quoted": "NA"},
        {"author": "u3", "text": "thanks, u/u_8", "tags": {"users": [{"id": "u9"}, {"id": "u0"}]}},
        {"author": "[deleted]", "text": "@u1", "parent_id": "gone"},
    ]
    assert links_in(rows, edge_columns="quoted,parent_id,tags.users.id", mentions=True) == {
        *(("u1", user, "mention") for user in ("u2", "new.bsky.social", "u3")),
        *(("u3", user, "tags.users.id") for user in ("u9", "u0")),
        *(("u1", "u4", "quoted"), ("u2", "u5", "retweet"), ("u2", "u7", "parent_id")),
        ("u3", "u_8", "mention"),
    }


def test_ids_that_fit_users_and_posts_alike_need_a_word():
    rows = [
        {"id": n, "author": 9 - n, "text": "a", "to": n % 8 + 1, "flag": True} for n in range(1, 9)
    ]
    with pytest.raises(InputError, match="to:user or to:post"):
        links_in(rows, edge_columns="to")
    assert ("8", "2", "to") in links_in(rows, edge_columns="to:user")
    assert ("8", "7", "to") in links_in(rows, edge_columns="to:post")
    for column, message in (("flag", "holds only True"), ("absent", "has no column 'absent'")):
        with pytest.raises(InputError, match=message):
            links_in(rows, edge_columns=column)


def test_a_note_gives_the_flags_that_would_find_a_graph():
    rows = [
        post | {"in_reply_to_user": "u1", "retweet_count": 3, "text": "@u1 a"} for post in POSTS
    ]
    assert "Try --edge_columns=in_reply_to_user --mentions." in read(rows)[1]
    assert "Try" not in read(POSTS)[1]


def test_a_link_has_its_posts_time():
    rows = [post | {"time": n, "to": f"friend{n}"} for n, post in enumerate(BASE)]
    network = read(rows, edge_columns="to", split="time")[0].network
    assert network.graph.edge_count == 32 and not network.undated_rows and network.arrivals


def folded_predictions(folder, posts, edges, task):
    """Yields the predictions from two tables, and from one sheet with a column of contacts."""
    contacts = edges.groupby("source").target.agg(";".join)
    posts.assign(contacts=posts.author.map(contacts)).to_csv(folder / "sheet.csv", index=False)
    corpora = {
        "two": jaxsocial.load_corpus(posts, edges=edges, task=task),
        "one": jaxsocial.load_corpus(folder / "sheet.csv", edge_columns="contacts", task=task),
    }
    assert corpora["two"].summary["digest"] == corpora["one"].summary["digest"]
    quick = {"encoder": "contacts,spectrum", "seeds": 1, "report": False, "verdict": False}
    for name, corpus in corpora.items():
        yield read_predictions(jaxsocial.train(corpus, workdir=folder / name, **quick).workdir)


def test_one_sheet_predicts_as_two_files_do_and_new_posts_bring_their_own_links(tmp_path):
    edges = pd.DataFrame(EDGES, columns=["source", "target"])
    two, one = folded_predictions(tmp_path, pd.DataFrame(POSTS), edges, "hate")
    assert two == one
    new = ({"text": "w1", "author": f"new{n}", "contacts": [f"u{n}", f"u{n + 2}"]} for n in (0, 1))
    rows = jaxsocial.predict(tmp_path / "one", new, encoder="spectrum").rows
    assert [row["prediction"] for row in rows] == ["normal", "hateful"]


def test_convote_as_one_sheet(real_data, tmp_path):
    folder = real_data / "corpora" / "convote_unseen"
    posts = pd.read_json(folder / "posts.jsonl.gz", lines=True, dtype=False)
    edges = pd.read_csv(folder / "edges.tsv", sep="\t", dtype=str)
    is_turned = ~edges.source.isin(posts.author)  # only an author has a row
    edges.loc[is_turned] = edges.loc[is_turned, ["target", "source"]].to_numpy()
    two, one = folded_predictions(tmp_path, posts, edges, "stance")
    assert two == one
