"""Small generated corpora and graphs for the tests."""

import csv
import json
import re
from pathlib import Path

import numpy as np

import jaxsocial
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Subset
from jaxsocial.estimators.ensemble.folds import FoldedSplit, Folds
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.graph.user_graph import UserGraph


def graph_of(pairs, users=None):
    """A graph whose node numbers are those in `pairs`."""
    pairs = np.array(pairs, dtype=int).reshape(-1, 2)
    count = users or pairs.max() + 1
    return UserGraph.from_pairs([f"{user:06}" for user in range(count)], pairs)


def dense_adjacency(graph):
    adjacency = np.zeros((len(graph.users),) * 2, bool)
    adjacency[graph.directed_edges()] = True
    return adjacency


def write_corpus(folder, posts, edges=None, timelines=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (("posts", posts), ("timelines", timelines)):
        if rows is not None:
            lines = "".join(json.dumps(row) + "\n" for row in rows)
            (folder / f"{name}.jsonl").write_text(lines, encoding="utf-8")
    if edges is not None:
        lines = "".join(f"{source}\t{target}\n" for source, target in edges)
        (folder / "edges.tsv").write_text("source\ttarget\n" + lines, encoding="utf-8")
    return folder


def read(data, task="hate", **settings):
    """The corpus, and its notes."""
    loaded = jaxsocial.load_corpus(data, task=task, **settings)
    return loaded._data.dataset, " ".join(loaded.notes)


def two_camps(users=120, posts=240, seed=0):
    """Posts and edges in which the label is the author's camp. The words only hint at it.

    No author is in two splits. Some posts have no author, and the last author has no edge.
    """
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(posts):
        user = number % users
        words = [f"w{word}" for word in rng.integers(30, size=7)]
        words[rng.integers(7)] = f"hint{(user + (rng.random() < 0.35)) % 2}"
        rows.append(
            {
                "id": f"p{number}",
                "text": " ".join(words),
                "author": None if number % 41 == 40 else f"u{user}",
                "label": ("normal", "hateful")[user % 2],
                "split": ("train", "train", "train", "validation", "test")[user // 2 % 5],
            }
        )
    edges = [
        (f"u{user}", f"u{friend * 2 + user % 2}")
        for user in range(users - 1)
        for friend in rng.integers(users // 2 - 1, size=3)
    ]
    return rows, edges


def read_results(workdir):
    return json.loads((workdir / "results.json").read_text(encoding="utf-8"))


def read_predictions(workdir):
    """{(model, seed): {id: prediction}}"""
    runs = {}
    with (workdir / "predictions.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            runs.setdefault((row["model"], int(row["seed"])), {})[row["id"]] = row["prediction"]
    return runs


def data_of(posts, edges=None, reads=Reads.NOTHING, **settings):
    """A study's data, from rows and pairs in memory."""
    edges = edges and [{"source": source, "target": target} for source, target in edges]
    return jaxsocial.load_corpus(posts, edges=edges, **settings)._data.having(reads)


def flipped(posts, changes):
    """With the other label wherever `changes` holds."""
    other = {"normal": "hateful", "hateful": "normal"}
    return [post | {"label": other[post["label"]]} if changes(post) else post for post in posts]


def folded_split(labels, validation=10, folds=None):
    """Posts of which only the labels count, each by another author."""
    rows, metric = np.arange(len(labels)), Metric("accuracy", "abc"[: labels.max() + 1])
    parts = (Subset(rows[one], labels[one]) for one in np.split(rows, [-validation]))
    folds = folds or Folds(rows % 5, rows % 5)
    columns = {"rows": rows, "labels": labels, "nodes": rows, "authors": rows}
    return FoldedSplit(*parts, metric, "", **columns, folds=folds, share_seen=0.0)


def blocks(page):
    """The code of a page of the manual."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```(python|sh|diff)\n(.*?)```", text, re.DOTALL)
