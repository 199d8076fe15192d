"""Does the GAT find the neighbours that matter? On SIMULATED data, where only a tenth of them do.

Every user has a vector. A few of its numbers give a leaning, and a few others mark the informed.
An author's informed contacts share their label, and the others lean at random. The text is noise.

    python experiments/benchmarks/attention.py [flags of run]
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np

from jaxsocial.cli.flags import parse_flags
from jaxsocial.data.importers.writing import write_corpus
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.serving.saved import SavedModels
from jaxsocial.study.classify import run_study
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData

AUTHORS, OTHERS, CONTACTS, INFORMED, DIMENSIONS, TELLING = 2000, 3000, 30, 3, 64, 4


def write_study(folder: Path, authors: int = AUTHORS) -> None:
    """Users whose id begins with i are informed."""
    rng = np.random.default_rng(0)
    labels, leanings = rng.integers(2, size=authors), rng.integers(2, size=OTHERS)
    is_informed = np.arange(OTHERS) < OTHERS * INFORMED // CONTACTS
    others = [f"{'i' if informed else 'o'}{n}" for n, informed in enumerate(is_informed)]
    vectors = rng.normal(size=(OTHERS + authors, DIMENSIONS))
    vectors[:OTHERS, :TELLING] += 2 * leanings[:, None] - 1
    vectors[:OTHERS, TELLING : 2 * TELLING] += 2 * is_informed[:, None]
    write_vectors(folder / "users.txt", [*others, *(f"a{n}" for n in range(authors))], vectors)
    posts, edges = [], []
    for number, label in enumerate(labels):
        text = " ".join(f"w{word}" for word in rng.integers(50, size=6))
        posts.append({"author": f"a{number}", "text": text, "label": ("no", "yes")[label]})
        agreeing = rng.choice(np.flatnonzero(is_informed & (leanings == label)), INFORMED, False)
        rest = rng.choice(np.flatnonzero(~is_informed), CONTACTS - INFORMED, False)
        edges += [(f"a{number}", others[other]) for other in (*agreeing, *rest)]
    write_corpus(folder / "simulated", posts, edges)


def measured(folder: Path, *flags: str) -> tuple[float, float, float]:
    """The test score, the attention on informed contacts, and its entropy."""
    workdir = Path(tempfile.mkdtemp(dir=folder))
    places = f"--data={folder / 'simulated'}", f"--user_vectors={folder / 'users.txt'}"
    fixed = "--task=custom", "--encoder=gat", "--noverdict", "--noreport", f"--workdir={workdir}"
    config = parse_flags(StudyConfig, [*places, *fixed, *flags])
    data = StudyData.load(config.corpus)
    score = fmean(run_study(config, data)[0]["models"]["gat"]["test"])
    model = SavedModels.at(str(workdir)).load("gat").model
    attention = model.attention(data.corpus.posts(data.test.rows), CONTACTS)
    on_informed = (
        sum(w for user, w in zip(one.neighbours, one.weights, strict=True) if user[0] == "i")
        for one in attention
    )
    return score, fmean(on_informed), fmean(one.entropy for one in attention)


def main() -> None:
    prepare_cpu()
    with tempfile.TemporaryDirectory() as scratch:
        write_study(folder := Path(scratch))
        rows = [
            [name, *(f"{figure:.3f}" for figure in measured(folder, *flags, *sys.argv[1:]))]
            for name, flags in (
                ("Mean of the neighbours", ["--attention_speed=0"]),
                ("GAT at the other layers' rate", ["--attention_speed=1"]),
                ("GAT", []),
            )
        ]
    header = "Model", "Accuracy", "Attention on the informed", "Entropy"
    print(table("SIMULATED data: a tenth of the neighbours are informed", rows, header))


if __name__ == "__main__":
    main()
