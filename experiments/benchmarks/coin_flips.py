"""Every model's accuracy on simulated labels that nothing can predict. Chance is 0.5."""

import argparse
import tempfile
from typing import Any

import numpy as np

import jaxsocial
from jaxsocial.report.text import mean, table

_AUTHORS, _POSTS, _COPIES, _WORDS = 1000, 4000, 4, 500
_FORMS = "{}", "RT @someone: {}", "{} https://t.co/x", " {} "


def corpus_of(flipped_for: str, split: str | None) -> jaxsocial.Corpus:
    """One coin for each `author`, or for each `text`, of which there are then several copies."""
    rng, copies = np.random.default_rng(0), _COPIES if flipped_for == "text" else 1
    texts = [" ".join(f"w{n}" for n in row) for row in rng.integers(_WORDS, size=(_POSTS, 10))]
    coins, authors = rng.integers(2, size=_POSTS), rng.integers(_AUTHORS, size=_POSTS)
    posts: list[dict[str, Any]] = [
        {
            "text": _FORMS[number % copies].format(texts[number // copies]),
            "author": f"user{author}",
            "label": coins[author if flipped_for == "author" else number // copies],
        }
        for number, author in enumerate(authors)
    ]
    pairs = rng.integers(_AUTHORS, size=(4 * _AUTHORS, 2))
    edges = [{"source": f"user{source}", "target": f"user{target}"} for source, target in pairs]
    return jaxsocial.load_corpus(posts, edges=edges, task="custom", metric="accuracy", split=split)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="all,labels,propagation")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--split", help="post shows what the default prevents")
    flags, columns = parser.parse_args(), {}
    for kind in ("author", "text"):
        corpus = corpus_of(kind, flags.split)
        with tempfile.TemporaryDirectory() as workdir:
            settings = {"encoder": flags.encoder, "seeds": flags.seeds, "workdir": workdir}
            study = jaxsocial.train(corpus, control=False, report=False, **settings)
        columns[f"By {kind} ({corpus.summary['splits']['test']} test posts)"] = study.scores
    rows = [[name, *(mean(one[name]) for one in columns.values())] for name in study.scores]
    print(table("Labels by coin flip (SIMULATED DATA)", rows, ["Model", *columns]))


if __name__ == "__main__":
    main()
