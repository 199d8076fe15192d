"""Counts how often the verdict is "helps" on SIMULATED corpora whose network tells nothing new.

python experiments/benchmarks/null_verdicts.py [--cases=handles,random,forums] [--encoder=gat]
"""

import argparse
import tempfile
from statistics import fmean
from typing import Any

import numpy as np

import jaxsocial
from jaxsocial.report.text import table

AUTHORS, FORUMS, HANDLES = 600, 20, 200
LABELS = "against", "favor"
Rows = list[dict[str, str]]


def posts_of(rng: np.random.Generator, sides: np.ndarray, each: int) -> Rows:
    """Writes posts whose words hint at their author's side. A tenth are out of character."""
    posts = []
    for author in np.repeat(np.arange(AUTHORS), each):
        label = sides[author] ^ (rng.random() < 0.1)
        words = [f"w{word}" for word in rng.integers(500, size=10)]
        words += [f"cue{label ^ (rng.random() < 0.35)}x{cue}" for cue in rng.integers(20, size=2)]
        split = ("test", "validation", "train")[np.digitize(author / AUTHORS, [0.2, 0.3])]
        post = {"text": " ".join(words), "author": f"u{author}", "label": LABELS[label]}
        posts.append(post | {"split": split})
    return posts


def handles(rng: np.random.Generator) -> tuple[Rows, dict[str, Any]]:
    """Each of an author's eight posts mentions an account, which is mostly of their side."""
    sides = rng.integers(2, size=AUTHORS)
    posts = posts_of(rng, sides, 8)
    for post in posts:
        side = sides[int(post["author"][1:])] ^ (rng.random() < 0.3)
        post["text"] += f" @account{2 * rng.integers(HANDLES // 2) + side}"
    return posts, {"mentions": True}


def random(rng: np.random.Generator) -> tuple[Rows, dict[str, Any]]:
    """The edges join authors at random."""
    pairs = rng.integers(AUTHORS, size=(5 * AUTHORS, 2))
    return posts_of(rng, rng.integers(2, size=AUTHORS), 4), {"edges": edges_of(pairs)}


def forums(rng: np.random.Generator) -> tuple[Rows, dict[str, Any]]:
    """Each forum leans to a side, and whole forums are held out. Up to 30% of edges go anywhere."""
    size = AUTHORS // FORUMS
    sides = rng.random(AUTHORS) < rng.permutation(np.linspace(0.05, 0.95, FORUMS)).repeat(size)
    sources = np.repeat(np.arange(AUTHORS), 5)
    inside = sources // size * size + rng.integers(size, size=len(sources))
    is_stray = rng.random(len(sources)) < rng.uniform(0, 0.3)
    targets = np.where(is_stray, rng.integers(AUTHORS, size=len(sources)), inside)
    return posts_of(rng, sides.astype(int), 4), {"edges": edges_of(np.c_[sources, targets])}


def edges_of(pairs: np.ndarray) -> Rows:
    return [{"source": f"u{source}", "target": f"u{target}"} for source, target in pairs]


CASES = {"handles": handles, "random": random, "forums": forums}


def verdict_on(case: str, seed: int, encoder: str) -> dict[str, Any]:
    posts, graph = CASES[case](np.random.default_rng(seed))
    corpus = jaxsocial.load_corpus(posts, task="stance", quiet=True, **graph)
    with tempfile.TemporaryDirectory() as folder:
        places: Any = {"workdir": f"{folder}/work", "cache": f"{folder}/cache"}
        study = jaxsocial.train(corpus, encoder=encoder, report=False, quiet=True, **places)
        return study.results["evidence"]["verdict"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default=",".join(CASES))
    parser.add_argument("--corpora", type=int, default=20)
    parser.add_argument("--encoder", default="propagation")
    flags, rows = parser.parse_args(), []
    for case in flags.cases.split(","):
        found = [verdict_on(case, seed, flags.encoder) for seed in range(flags.corpora)]
        rungs = "text", "with_author", "with_network"
        means = (f"{fmean(verdict[rung] for verdict in found):.3f}" for rung in rungs)
        helps = sum(verdict["answer"] == "helps" for verdict in found)
        rows.append([case, *means, f"{helps} of {len(found)}"])
    header = "Case", "Text", "With author", "With network", "Helps"
    print(table("Mean test scores (SIMULATED DATA)", rows, header))


if __name__ == "__main__":
    main()
