"""Writes SIMULATED corpus folders with the sizes of the papers' largest, or a share of them."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxsocial.data.simulate import community_edges, zipf_ranks
from jaxsocial.data.tasks import TASKS

_HOMOPHILY, _SHARE_OUT_OF_CHARACTER, _CUE_RATE, _ROWS_AT_ONCE = 0.5, 0.3, 0.1, 50_000
_COLUMNS = ("id", "author", "label", "text")
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]


class CorpusShape(NamedTuple):
    task: str
    users: int
    edges: int
    posts: int
    mean_words: int
    vocabulary: int
    tail: float  # the Pareto index of the users' popularity


SHAPES = {
    "twitter": CorpusShape("sentiment", 50_000, 4_100_000, 62_000, 20, 50_000, tail=1.8),
    "yelp": CorpusShape("ratings", 1_000_000, 15_000_000, 4_000_000, 118, 300_000, tail=2.0),
}


def write_corpus(folder: Path, shape: CorpusShape, share: float) -> None:
    rng, classes = np.random.default_rng(0), TASKS[shape.task].labels
    users, edges, posts, words = (
        round(share * size) for size in (shape.users, shape.edges, shape.posts, shape.vocabulary)
    )
    leanings = rng.integers(len(classes), size=users)
    popularity = ((np.arange(users) + 0.5) / users) ** (-1 / shape.tail)
    names = np.array([f"simulated-user-{user:07}" for user in rng.permutation(users)], object)
    folder.mkdir(parents=True)
    with (folder / "edges.tsv").open("w") as file:
        file.write("source\ttarget\n")
        pairs = _distinct_edges(rng, leanings, popularity, edges)
        for part in np.array_split(pairs, 1 + edges // _ROWS_AT_ONCE):
            file.writelines(f"{source}\t{target}\n" for source, target in names[part].tolist())

    authors = rng.permutation(np.append(np.arange(users), rng.integers(users, size=posts - users)))
    strays = rng.random(posts) < _SHARE_OUT_OF_CHARACTER
    labels = np.where(strays, rng.integers(len(classes), size=posts), leanings[authors])
    spellings = np.array([_spelled(rank) for rank in range(words)], object)
    with (folder / "posts.jsonl").open("w") as file:
        for part in np.array_split(np.arange(posts), 1 + posts // _ROWS_AT_ONCE):
            texts = _texts(rng, labels[part], shape.mean_words, spellings)
            for post, text in zip(part.tolist(), texts, strict=True):
                fields = f"simulated-{post:012}", names[authors[post]], classes[labels[post]], text
                print(json.dumps(dict(zip(_COLUMNS, fields, strict=True))), file=file)


def _distinct_edges(
    rng: np.random.Generator, leanings: np.ndarray, popularity: np.ndarray, count: int
) -> np.ndarray:
    users, spare = len(leanings), 1.3  # for the repeats around hubs
    pairs = community_edges(rng, leanings, popularity, round(spare * 2 * count / users), _HOMOPHILY)
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]])
    numbers = np.sort(pairs[:, 0] * users + pairs[:, 1])
    distinct = rng.permutation(numbers[np.diff(numbers, prepend=-1) > 0])[:count]
    return np.stack(np.divmod(distinct, users), axis=1)


def _texts(
    rng: np.random.Generator, labels: np.ndarray, mean_words: int, spellings: np.ndarray
) -> list[str]:
    lengths = rng.integers(mean_words // 4, 2 * mean_words - mean_words // 4 + 1, len(labels))
    ranks = zipf_ranks(rng, len(spellings), lengths.sum())
    cues = np.flatnonzero(rng.random(len(ranks)) < _CUE_RATE)
    ranks[cues] = 100 + 20 * np.repeat(labels, lengths)[cues] + rng.integers(30, size=len(cues))
    words, ends = spellings[ranks].tolist(), np.cumsum(lengths).tolist()
    return [" ".join(words[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _spelled(rank: int) -> str:
    """Frequent words are short, and the average is about that of English."""
    rest, last = divmod(rank, len(_SYLLABLES))
    return (_spelled(rest - 1) if rest else "y") + _SYLLABLES[last]
