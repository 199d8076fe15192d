"""Plants a word with two meanings in convote, and checks the test's level with shuffled parties.

One made-up word replaces half of the Democrats' uses of "tax", and half of the Republicans' of
"energy". The speeches are real, and that difference is simulated.

    python experiments/benchmarks/word_use.py CONVOTE_FOLDER [--shuffles=20]
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import jaxsocial

PLANTED, MEANINGS = "blorp", {"D": "tax", "R": "energy"}


def planted_speeches(folder: Path, rng: np.random.Generator) -> pd.DataFrame:
    """A speech's id ends with its speaker's party, and two more letters."""
    posts = pd.read_json(next(folder.glob("posts.jsonl*")), lines=True, dtype=False)
    posts["party"] = posts.groupby("author").id.transform(lambda ids: ids.str[-3].mode()[0])
    posts = posts[posts.party.isin(MEANINGS)]
    texts = (
        re.sub(rf"\b{MEANINGS[party]}\b", lambda use: rng.choice([PLANTED, use[0]]), text)
        for text, party in zip(posts.text, posts.party, strict=True)
    )
    return posts.assign(text=list(texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument("--workdir")
    flags, rng = parser.parse_args(), np.random.default_rng(0)
    posts = planted_speeches(flags.folder, rng)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = jaxsocial.load_corpus(posts[["text", "author"]], quiet=True)
        workdir = flags.workdir or scratch
        vectors = jaxsocial.embed(corpus, method="w2v", workdir=workdir, report=False, quiet=True)
        use = vectors.word_use(posts, by="party")
        table = use.differences()
        print(table.head(12).round(3).to_string(), end="\n\n")
        print(f"Rank of {PLANTED}: {table.word.tolist().index(PLANTED) + 1} of {len(table):,}")
        for party, words in use.nearest(PLANTED).groupby("group").word:
            print(f"Nearest for {party}: {', '.join(words)}")
        parties, rates = posts.groupby("author").party.first(), []
        for _ in range(flags.shuffles):
            dealt = posts.author.map(
                dict(zip(parties.index, rng.permutation(parties), strict=True))
            )
            found = vectors.word_use(posts.assign(party=dealt), by="party").differences()
            rates.append(np.mean(found.p <= 0.05))
    print(f"With p of 0.05 or less: {np.mean(table.p <= 0.05):.1%} of the words")
    if rates:
        print(f"With shuffled parties: {np.mean(rates):.1%} ({min(rates):.1%} to {max(rates):.1%})")


if __name__ == "__main__":
    main()
