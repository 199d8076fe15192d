"""Times node2vec beside PecanPy on a simulated graph, and scores both by link prediction."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from timing import timed, titled

from jaxsocial.data.simulate import community_edges
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.node2vec import node2vec
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.store.steps import Store
from jaxsocial.users.config import UsersConfig

_CONFIG, _DIMENSIONS = Node2VecConfig(n2v_epochs=1), UsersConfig().user_dimensions
_MEAN_DEGREE, _COMMUNITY_SIZE, _HOMOPHILY, _HELD_OUT_SHARE = 20, 500, 0.8, 0.1


def graph_and_held_out_edges(users: int, rng: np.random.Generator) -> tuple[UserGraph, np.ndarray]:
    groups, popularity = np.arange(users) // _COMMUNITY_SIZE, 1 + rng.pareto(1.8, users)
    pairs = community_edges(rng, groups, popularity, _MEAN_DEGREE, _HOMOPHILY)
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    held_out = rng.random(len(pairs)) < _HELD_OUT_SHARE
    names = [f"{user:09}" for user in range(users)]
    return UserGraph.from_pairs(names, pairs[~held_out]), pairs[held_out]


def our_vectors(graph: UserGraph) -> tuple[float, np.ndarray, np.ndarray]:
    """Seconds with compilation, the users who have a vector, and their vectors."""
    seconds, found = timed(lambda: node2vec(graph, _DIMENSIONS, _CONFIG, seed=0, progress=Store()))
    return seconds, *found


def peer_vectors(graph: UserGraph, pecanpy: str) -> tuple[float, np.ndarray, np.ndarray]:
    """The same of PecanPy's command, in its quickest mode for p = q = 1."""
    with tempfile.TemporaryDirectory() as folder:
        edges, output = Path(folder, "graph.edg"), Path(folder, "vectors.npz")
        pairs = np.stack(graph.directed_edges(), axis=1)
        np.savetxt(edges, pairs[pairs[:, 0] < pairs[:, 1]], fmt="%d", delimiter="\t")
        flags = {
            "input": edges,
            "output": output,
            "mode": "FirstOrderUnweighted",
            "dimensions": _DIMENSIONS,
            "walk-length": _CONFIG.n2v_length - 1,  # it counts moves, and we count users
            "num-walks": _CONFIG.n2v_walks,
            "window-size": _CONFIG.n2v_window,
            "epochs": _CONFIG.n2v_epochs,
            "workers": os.cpu_count(),
        }
        command = [pecanpy, *(f"--{name}={value}" for name, value in flags.items())]
        seconds, _ = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
        with np.load(output) as saved:
            return seconds, saved["IDs"].astype(int), saved["data"]


def link_auc(vectors: np.ndarray, friends: np.ndarray, strangers: np.ndarray) -> float:
    """Of the cosine, which should be higher for a held-out edge than for a random pair."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    pairs = np.concatenate([friends, strangers])
    cosines = np.sum(unit[pairs[:, 0]] * unit[pairs[:, 1]], axis=1)
    return float(roc_auc_score(np.arange(len(pairs)) < len(friends), cosines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pecanpy", help="PecanPy's command, in an environment of its own")
    parser.add_argument("--users", type=int, default=50_000)
    arguments = parser.parse_args()
    prepare_cpu()
    rng = np.random.default_rng(0)
    graph, friends = graph_and_held_out_edges(arguments.users, rng)
    strangers = rng.integers(arguments.users, size=friends.shape)
    found = {"jaxsocial": our_vectors(graph), "PecanPy": peer_vectors(graph, arguments.pecanpy)}
    rows = []
    for name, (seconds, users, vectors) in found.items():
        everyone = np.zeros((arguments.users, _DIMENSIONS), np.float32)
        everyone[users] = vectors
        ratio, auc = found["PecanPy"][0] / seconds, link_auc(everyone, friends, strangers)
        rows.append((name, f"{seconds:.0f}", f"{ratio:.2f}", f"{auc:.3f}"))
    title = f"node2vec on {arguments.users:,} users and {graph.edge_count:,} edges (SIMULATED DATA)"
    print(table(titled(title), rows, ("Program", "Seconds", "Ratio of speeds", "Link AUC")))


if __name__ == "__main__":
    main()
