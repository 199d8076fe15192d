"""--authors: each author's label, as a table and as a graph for Gephi."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.pile import NO_AUTHOR
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.text import printable
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.answers import Answers
from jaxsocial.serving.loaded import Loaded
from jaxsocial.serving.predictor import DIGITS, Predictor
from jaxsocial.store.outputs import write_csv, writing_output

START = "author,posts,prediction,"
# Gephi cannot lay out a larger graph.
_MOST_AUTHORS, _MOST_SHARED_CONTACTS, _MOST_EDGES = 100_000, 5000, 1_000_000


def files_of(table: Path) -> list[Path]:
    return [table, table.with_suffix(".gexf")]


def write_authors(
    path: Path, answers: Answers, authors: Sequence[str], predictor: Predictor, notes: Notes
) -> str:
    """Writes each author's mean probabilities over their posts, and says what it wrote."""
    if not authors:
        raise InputError("--authors: no post has an author. --author_column names their column.")
    classes = predictor.classes
    signed = answers.select(answers.authors != NO_AUTHOR)
    posts = np.bincount(signed.authors, minlength=len(authors))
    means, of_text = np.zeros((2, len(authors), len(classes)))
    np.add.at(means, signed.authors, signed.probabilities / posts[signed.authors, None])
    np.add.at(of_text, signed.authors, signed.of_text / posts[signed.authors, None])
    weights = predictor.loaded.decision_weights(authors)[:-1]
    labels = (classes[number] for number in predictor.answers(means, weights))
    # The network makes linked users look alike, so a study of their links needs these.
    by_text = np.argmax(of_text * predictor.text_weights, axis=1)
    own_words = (classes[number] if predictor.reads_words else "" for number in by_text)
    header = ["author", "posts", "prediction", *(f"p_{label}" for label in classes), "own_words"]
    figures = means.round(DIGITS).T.tolist()
    rows = list(zip(authors, posts.tolist(), labels, *figures, own_words, strict=True))
    write_csv(path, header, rows)
    most_prolific = np.sort(np.argsort(-posts, kind="stable")[:_MOST_AUTHORS])
    _write_graph(
        files_of(path)[1], header, [rows[n] for n in most_prolific], predictor.loaded, notes
    )
    if len(rows) > _MOST_AUTHORS:
        notes.add(f"The graph for Gephi has the {_MOST_AUTHORS:,} most prolific authors.")
    if unsigned := len(answers.authors) - len(signed.authors):
        notes.add(f"{unsigned:,} posts have no author, and --authors leaves them out.")
    notes.add(
        "An author's label is a guess from their posts and their contacts, and was never tested "
        "on people. It may describe groups. Decide nothing about a person by it."
    )
    return f"{len(rows):,} authors: {', '.join(map(str, files_of(path)))}"


def _write_graph(
    path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]], loaded: Loaded, notes: Notes
) -> None:
    """Writes a graph of the authors, and of the contacts whom several of them share."""
    import networkx  # slow to import

    drawn, graph = networkx.Graph(), loaded.users
    for number, row in enumerate(rows):
        cells = (printable(cell) if isinstance(cell, str) else cell for cell in row)
        values = dict(zip(map(printable, header), cells, strict=True))
        drawn.add_node(number, label=values.pop("author"), **values)
    if graph and graph.edge_count:
        nodes, numbers = loaded.nodes_of(row[0] for row in rows), np.full(len(graph.users), -1)
        numbers[nodes[nodes != UNKNOWN_USER]] = np.flatnonzero(nodes != UNKNOWN_USER)
        is_author = numbers >= 0
        sharers = (graph.adjacency @ is_author.astype(np.int32)) * ~is_author
        count = min(np.sum(sharers > 1), _MOST_SHARED_CONTACTS)
        shared = np.argsort(-sharers, kind="stable")[:count]
        numbers[shared] = len(rows) + np.arange(len(shared))
        for node in shared.tolist():
            user = loaded.names.ids.get(graph.users[node], graph.users[node])
            drawn.add_node(int(numbers[node]), label=printable(user), posts=0)
        ends = numbers[np.stack(graph.directed_edges())]
        ends = ends[:, (ends[0] >= 0) & (ends[0] < ends[1]) & (ends[0] < len(rows))]
        if ends.shape[1] > _MOST_EDGES:
            notes.add(f"The graph for Gephi has {_MOST_EDGES:,} of {ends.shape[1]:,} edges.")
            ends = np.random.default_rng(0).permutation(ends, axis=1)[:, :_MOST_EDGES]
        drawn.add_edges_from(ends.T.tolist())
    with writing_output(path) as partial, partial.open("wb") as file:
        networkx.write_gexf(drawn, file)
