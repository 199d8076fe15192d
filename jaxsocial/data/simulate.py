"""A simulated community, for trying the tool without data. It is no evidence about the papers."""

from typing import NamedTuple

import numpy as np

from jaxsocial.data.dataset import Dataset, Network, Post
from jaxsocial.data.tasks import TASKS
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UserGraph


class Community(NamedTuple):
    shares: tuple[float, ...]  # of the task's labels, from paper A §4.3
    homophily: float


COMMUNITIES = {
    "hate": Community((0.934, 0.066), 0.8),
    "stance": Community((0.506, 0.239, 0.255), 0.8),
    "sentiment": Community((0.188, 0.456, 0.356), 0.0),
}
_POSTS, _AUTHORS, _SILENT_USERS, _MEAN_DEGREE = 6000, 4400, 400, 16
_SHARE_WITH_AUTHOR = 0.8
_SHARE_OUT_OF_CHARACTER = 0.1
_COMMON_WORDS, _CUES_PER_CLASS = 1500, 25
_OWN_CUE_RATE, _STRAY_CUE_RATE = 0.12, 0.03


def simulate_community(task: str, homophily: float | None, seed: int) -> Dataset:
    """Simulates users who each lean to one label, which shows faintly in their words and edges."""
    if task not in COMMUNITIES:
        raise InputError(f"--task={task} needs --data. The other tasks can be simulated.")
    rng = np.random.default_rng(seed)
    shares, default_homophily = COMMUNITIES[task]
    leanings = _labels_in_proportion(rng, shares, _AUTHORS + _SILENT_USERS)
    users = [f"simulated-user-{user:05}" for user in range(len(leanings))]

    authored = int(_POSTS * _SHARE_WITH_AUTHOR)
    authors = np.append(np.arange(_AUTHORS), rng.integers(_AUTHORS, size=authored - _AUTHORS))
    labels = np.append(leanings[authors], _labels_in_proportion(rng, shares, _POSTS - authored))
    strays = rng.random(_POSTS) < _SHARE_OUT_OF_CHARACTER
    labels[strays] = rng.permutation(labels[strays])

    classes = TASKS[task].labels
    posts = [
        Post(
            id=f"simulated-{number:05}",
            text=_text(rng, labels[post], len(classes)),
            author=users[authors[post]] if post < authored else None,
            label=classes[labels[post]],
        )
        for number, post in enumerate(rng.permutation(_POSTS))
    ]
    pairs = community_edges(
        rng,
        groups=leanings,
        popularity=1 + rng.pareto(1.8, len(users)),
        mean_degree=_MEAN_DEGREE,
        homophily=default_homophily if homophily is None else homophily,
    )
    graph = UserGraph.from_pairs(users, pairs)
    return Dataset(f"simulated-{task}", classes, posts, [], Network(graph), simulated=True)


def community_edges(
    rng: np.random.Generator,
    groups: np.ndarray,
    popularity: np.ndarray,
    mean_degree: int,
    homophily: float,
) -> np.ndarray:
    """Draws [edges, 2] user pairs by popularity. A share `homophily` is drawn within a group."""
    everyone = np.arange(len(groups))

    def draw(among: np.ndarray, count: int) -> np.ndarray:
        return rng.choice(among, count, p=popularity[among] / popularity[among].sum())

    sources = np.append(everyone, draw(everyone, len(groups) * (mean_degree // 2 - 1)))
    targets = draw(everyone, len(sources))
    inside = rng.random(len(sources)) < homophily
    for group in np.unique(groups):
        chosen = inside & (groups[sources] == group)
        targets[chosen] = draw(np.flatnonzero(groups == group), int(chosen.sum()))
    return np.stack([sources, targets], axis=1)


def zipf_ranks(rng: np.random.Generator, words: int, count: int) -> np.ndarray:
    """Draws `count` ranks below `words`, with probability about proportional to 1 / (rank + 1)."""
    return ((words + 1) ** rng.random(count)).astype(int) - 1


def _labels_in_proportion(
    rng: np.random.Generator, shares: tuple[float, ...], count: int
) -> np.ndarray:
    return rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count))


def _text(rng: np.random.Generator, label: int, classes: int) -> str:
    length = int(rng.integers(6, 21))
    words = [f"w{rank}" for rank in zipf_ranks(rng, _COMMON_WORDS, length)]
    for position, draw in enumerate(rng.random(length)):
        if draw < _OWN_CUE_RATE + _STRAY_CUE_RATE:
            cued = label if draw < _OWN_CUE_RATE else rng.integers(classes)
            words[position] = f"cue{cued}x{zipf_ranks(rng, _CUES_PER_CLASS, 1)[0]}"
    return " ".join(words)
