"""Edge lists as programs write them: each gives the clean graph, or a refusal with its cause."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from jaxsocial import load_corpus
from jaxsocial.data.reads import Reads
from jaxsocial.errors import InputError
from tests.helpers import read

USERS = range(1, 15)
POSTS = [
    {"text": f"post {n}", "label": ("normal", "hateful")[n % 2], "author": USERS[n % 14]}
    for n in range(42)
]
CONTACTS = {user: [user % 14 + 1, (user + 3) % 14 + 1] for user in USERS}
EDGES = [(user, other) for user, others in CONTACTS.items() for other in others]


def lines(row, rows=EDGES, head=""):
    return head + "".join(row.format(*one) + "\n" for one in rows)


def lists(cell):
    return lines('{},"' + cell + '"', [(u, *c) for u, c in CONTACTS.items()], "source,target\n")


def arcs_in(graph):
    return {(int(graph.users[a]), int(graph.users[b])) for a, b in graph.arcs()[0].tolist()}


def graph_in(path, content=None, **settings):
    if content is not None:
        path.write_text(content)
    return read(POSTS, edges=path, **settings)[0].graph


ALL_PAIRS = [(a, b, float((a, b) in EDGES)) for a in USERS for b in USERS]
FORMS = {
    "python.csv": lists("['{}', '{}']") + "1,[]\n",
    "numpy.csv": lists("['{}' '{}']"),
    "numbers.csv": lists("[{}, {}]"),
    "postgres.csv": lists("{{{},{}}}"),
    "r.csv": lists('c(""{}"", ""{}"")') + "1,character(0)\n",
    "semicolons.csv": lists("{}; {};"),
    "bars.csv": lists("{}|{}"),
    "spaces.csv": lists("{} {}"),
    "lists.jsonl": "\n".join(json.dumps({"source": u, "target": c}) for u, c in CONTACTS.items()),
    "gaps.jsonl": '{"source": 1}\n' + lines('{{"source": {}, "target": {}}}'),
    "links.json": json.dumps(nx.node_link_data(nx.DiGraph(EDGES), edges="links"), indent=1),
    "comments.edges": "% a b\n" + lines("{} {}") + "# 3 9\n#end\n#part two\n",
    "blanks.csv": lines("{},{}", head="source,target\n") + "3,\n,4\n",
    "zeros.csv": lines("{},{},{}", ALL_PAIRS, "source,target,weight\n"),
    "attributes.edgelist": lines("{} {} {{'weight': 2, 'seen': True}}"),
    "nodexl.csv": lines("{},{},", head=",,Visual\nVertex 1,Vertex 2,Color\n"),
    "rownames.txt": lines('"{}" {} {}', [(n, *e) for n, e in enumerate(EDGES)], '"from" "to"\n'),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_graph(tmp_path, name):
    assert arcs_in(graph_in(tmp_path / name, FORMS[name])) == {*EDGES}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines("{} {} {}", [(u, *c) for u, c in CONTACTS.items()][::-1]), "adjacency list"),
        (lines("{},{},{}", [(3 * n + 50, *e) for n, e in enumerate(EDGES)]), "row index"),
        (lines("{} {} {}", ALL_PAIRS), "a 0 in its third column"),
        (lines("{} {}") + "#3 9\n", "may be an edge or a comment"),
        ('source,target\n"1;2","3;4"\n', "both of its ends are lists"),
        ("source,target\n1,\"[{'name': '2'}]\"\n", "as in target.name"),
    ],
)
def test_what_may_mean_another_graph_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        graph_in(tmp_path / "edges.txt", content)


def test_an_id_may_begin_with_a_hash_or_hold_a_separator(tmp_path):
    graph = graph_in(tmp_path / "e.txt", "#metoo 1\n" + lines("{} {}") + "#metoo 2\n")
    assert graph.degrees[graph.node_of("#metoo")] == 2
    posts = [post | {"author": f"Doe, J{post['author']}"} for post in POSTS]
    edges = [{"source": f"Doe, J{a}", "target": f"Doe, J{b}"} for a, b in EDGES]
    assert len(read(posts, edges=edges)[0].graph.users) == 14


@pytest.mark.parametrize("rounded", [lambda n: int(float(n)), lambda n: n // 10**4 * 10**4])
def test_one_column_of_rounded_ids_is_refused(rounded):
    def long(user):
        return 1234567890123456789 + 1234567 * user

    posts = [post | {"author": long(post["author"])} for post in POSTS]
    with pytest.raises(InputError, match=r"target.*has been rounded"):
        read(posts, edges=[{"source": long(a), "target": rounded(long(b))} for a, b in EDGES])


def test_ids_in_too_narrow_a_float_are_refused(tmp_path):
    edges = pd.DataFrame(EDGES, columns=["source", "target"], dtype=np.float32)
    assert arcs_in(read(POSTS, edges=edges)[0].graph) == {*EDGES}
    (edges + np.float32(2**24)).to_parquet(tmp_path / "edges.parquet")
    for large in (edges + np.float32(2**24), tmp_path / "edges.parquet"):
        with pytest.raises(InputError, match="is held as float32"):
            read(POSTS, edges=large)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "edgelist"])
def test_networkxs_files_keep_their_weights_and_types(tmp_path, suffix):
    graph = nx.DiGraph((a, b, {"weight": a, "kind": f"k{a % 2}"}) for a, b in EDGES)
    if suffix != "edgelist":
        graph = nx.relabel_nodes(graph, lambda user: (user * 5) % 14 + 1)
        nx.set_node_attributes(graph, {(u * 5) % 14 + 1: str(u) for u in USERS}, "name")
    getattr(nx, f"write_{suffix}")(graph, tmp_path / f"g.{suffix}")
    corpus = load_corpus(POSTS, edges=tmp_path / f"g.{suffix}")._data.having(Reads.WEIGHTS).corpus
    assert arcs_in(corpus.graph) == {*EDGES} and corpus.graph.types == ("k0", "k1")
    assert corpus.arc_weights.max() == 14


def test_matrix_market_counts_from_one(tmp_path):
    io.mmwrite(tmp_path / "e.mtx", sparse.coo_array((np.ones(28), np.transpose(EDGES) - 1)))
    assert arcs_in(graph_in(tmp_path / "e.mtx")) == {*EDGES}
    assert arcs_in(graph_in((tmp_path / "e.mtx").rename(tmp_path / "e.txt"))) == {*EDGES}
    with pytest.raises(InputError, match="counts its users from 1"):
        read([post | {"author": post["author"] - 1} for post in POSTS], edges=tmp_path / "e.txt")


def test_each_file_may_have_its_own_encoding(tmp_path):
    posts = pd.DataFrame(POSTS).assign(author=lambda one: "zoë" + one.author.astype(str))
    posts.to_csv(tmp_path / "posts.csv", encoding="cp1252")
    (tmp_path / "edges.csv").write_text(lines("zoë{},zoë{}"), encoding="utf-8")
    with pytest.raises(InputError, match=r"could be UTF-8.*--encoding=cp1252,edges=utf-8"):
        read(tmp_path, encoding="cp1252")
    assert len(read(tmp_path, encoding="cp1252,edges=utf-8")[0].graph.users) == 14
    (tmp_path / "edges.csv").write_text(lines("zoë{},zoë{}"), encoding="cp1252")
    assert len(read(tmp_path, encoding="cp1252")[0].graph.users) == 14
