"""--to_label: chooses posts by uncertainty sampling, and lists them for people to label."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from jaxsocial.data.dataset import AT_RANDOM, BY_UNCERTAINTY
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.post_links import edge_columns_of
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.tables.records import CHOSEN_BY
from jaxsocial.errors import InputError
from jaxsocial.evaluation.active_learning import SHARE_AT_RANDOM, spread_choice, uncertainty
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.serving.answers import Answers, Recorder
from jaxsocial.serving.loaded import Loaded

START = f".*,{CHOSEN_BY}"


def sheet_of(
    count: int, recorder: Recorder, loaded: Loaded, posts: NewPosts, kept: Sequence[str]
) -> tuple[list[str], list[list[Any]]]:
    """Returns the header, in the study's column names, and shuffled rows without predictions."""
    rows, answers = recorder.answers().distinct()
    trained, names = loaded.trained_texts, map(loaded.names.key_of, recorder.authors)
    held_out = set(map(loaded.names.key_of, trained.held_out_authors if trained else ()))
    is_held_out = np.array([*(name in held_out for name in names), False])[answers.authors]
    nodes = np.concatenate([loaded.nodes_of(recorder.authors), [-1]])[answers.authors]
    weights = loaded.decision_weights(recorder.authors)[answers.authors]
    merits = uncertainty(answers.probabilities, weights)
    how = choose(count, answers, merits * ~is_held_out, loaded.users, nodes)
    chosen = {int(rows[post]): way for post, way in how.items()}
    at_random = sum(way == AT_RANDOM for way in chosen.values())
    posts.notes.add(
        f"The sheet has {len(chosen):,} posts: {len(chosen) - at_random:,} that the model is "
        f"unsure of, and {at_random:,} drawn at random. Only those can be scored."
    )

    def own_name(column: str) -> str:
        return posts.study.settings.get(f"{column}_column") or column

    there = {plain(name) for name in posts.column_names}
    copied: dict[str, str] = {}  # from the sheet's name to the input's
    for column in ("text", "topic", "time"):
        found = [name for name in posts.spellings(column) if {name, name.partition(".")[0]} & there]
        if found:
            copied[own_name(column)] = found[0]
    linking = (name.partition(".")[0] for name in edge_columns_of(posts.reading))
    labels = [name.strip() for name in own_name("label").split(",")]
    first = [own_name("id"), own_name("text"), own_name("author"), *labels, CHOSEN_BY]
    for name in (*(column for column in linking if column in there), *kept):
        if plain(name) not in map(plain, (*first, *copied)):
            copied[name] = name
    further = [name for name in copied if name != own_name("text")]
    listed, start = [], 0
    for part in posts.parts(None, columns=[*{*copied.values()}]):
        for row in sorted(n - start for n in chosen if 0 <= n - start < len(part.posts)):
            post = part.posts[row]
            cells = {name: part.cells[source][row] for name, source in copied.items()}
            own = post.id, cells[own_name("text")], post.author, *[None] * len(labels)
            listed.append([*own, chosen[start + row], *map(cells.get, further)])
        start += len(part.posts)
    order = np.random.default_rng(0).permutation(len(listed))
    return [*first, *further], [listed[row] for row in order]


def choose(
    count: int, answers: Answers, merits: np.ndarray, graph: UserGraph | None, nodes: np.ndarray
) -> dict[int, str]:
    """Picks `count` of the `answers`, at random and then by `merits`, and says how for each."""
    open_posts = np.flatnonzero(~answers.is_labelled & ~answers.is_seen)
    if not len(open_posts):
        raise InputError("--to_label: every post has a label, or was seen in training.")
    shuffled = np.random.default_rng(len(open_posts)).permutation(open_posts)
    drawn = shuffled[: math.ceil(SHARE_AT_RANDOM * count) if count < len(shuffled) else count]
    others = shuffled[len(drawn) :]
    others = others[np.sort(np.unique(answers.texts[others], return_index=True)[1])]
    taken = np.append(answers.texts[drawn], answers.texts[answers.is_labelled])
    others = others[~np.isin(answers.texts[others], np.append(taken, taken.dtype.type(0)))]
    clusters = answers.clusters
    contacts = _contacts(clusters, nodes, graph)
    unsure = others[spread_choice(merits[others], clusters[others], contacts, count - len(drawn))]
    return dict.fromkeys(drawn.tolist(), AT_RANDOM) | dict.fromkeys(unsure.tolist(), BY_UNCERTAINTY)


def _contacts(clusters: np.ndarray, nodes: np.ndarray, graph: UserGraph | None) -> sparse.csr_array:
    """Marks each author's own node and their neighbours, as [clusters, users]."""
    of_cluster = np.full(clusters.max() + 1, -1)
    of_cluster[clusters] = nodes
    if not (graph and graph.edge_count):
        return sparse.csr_array((len(of_cluster), 1))
    users = len(graph.users)
    closed = graph.adjacency + sparse.eye_array(users, dtype=np.int8)
    return sparse.vstack([closed, sparse.csr_array((1, users), dtype=np.int8)], "csr")[of_cluster]
