"""Simulated reviewers, for trying paper B without data. They are no evidence about the paper."""

import numpy as np

from jaxsocial.data.dataset import Dataset, Network, Post
from jaxsocial.data.simulate import community_edges, zipf_ranks
from jaxsocial.data.tasks import TASKS
from jaxsocial.graph.user_graph import UserGraph

_USERS, _REVIEWS, _MEAN_DEGREE, _HOMOPHILY = 1200, 3000, 12, 0.9
_COMMON_WORDS, _WORDS_PER_MOOD, _WORDS_PER_DIALECT = 1000, 100, 50
_MOOD_RATE, _DIALECT_RATE, _SHARE_IN_OWN_DIALECT = 0.3, 0.12, 0.5
# The stars that a dialect's speakers add to the mood of their words.
_GENEROSITY = np.array([-1, 0, 1])


def simulate_reviewers(homophily: float | None, seed: int) -> Dataset:
    """Simulates friends who share a dialect, in which the same words mean more or fewer stars.

    One review shows its dialect only faintly, and most users write little.
    """
    rng = np.random.default_rng(seed)
    users = [f"simulated-user-{user:05}" for user in range(_USERS)]
    dialects = rng.integers(len(_GENEROSITY), size=_USERS)
    popularity = 1 + rng.pareto(1.6, _USERS)
    activity = popularity**1.2 / np.sum(popularity**1.2)
    authors = np.append(np.arange(_USERS), rng.choice(_USERS, _REVIEWS - _USERS, p=activity))
    posts = []
    for number, author in enumerate(rng.permutation(authors)):
        mood = int(rng.integers(1, 6))
        posts.append(
            Post(
                id=f"simulated-{number:05}",
                text=_review(rng, mood, dialects[author]),
                author=users[author],
                label=str(np.clip(mood + _GENEROSITY[dialects[author]], 1, 5)),
            )
        )
    homophily = _HOMOPHILY if homophily is None else homophily
    pairs = community_edges(rng, dialects, popularity, _MEAN_DEGREE, homophily)
    graph, classes = UserGraph.from_pairs(users, pairs), TASKS["ratings"].labels
    return Dataset("simulated-ratings", classes, posts, [], Network(graph), simulated=True)


def _review(rng: np.random.Generator, mood: int, dialect: int) -> str:
    length = int(rng.integers(60, 181))
    words = [f"w{rank}" for rank in zipf_ranks(rng, _COMMON_WORDS, length)]
    # Reviewers often borrow another dialect for a whole review.
    spoken = dialect if rng.random() < _SHARE_IN_OWN_DIALECT else rng.integers(len(_GENEROSITY))
    for position, draw in enumerate(rng.random(length)):
        if draw < _MOOD_RATE:
            words[position] = f"mood{mood}x{rng.integers(_WORDS_PER_MOOD)}"
        elif draw < _MOOD_RATE + _DIALECT_RATE:
            words[position] = f"dialect{spoken}x{rng.integers(_WORDS_PER_DIALECT)}"
        if position % 12 == 11:
            words[position] = "."
    return " ".join(words)
