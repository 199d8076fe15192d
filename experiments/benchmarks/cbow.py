"""Times an epoch of CBOW and of SR-BRW through `embed`, saves included, beside gensim's CBOW."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from large_corpora import SHAPES, write_corpus
from peer_vectors import gensim_cbow
from processes import EXPERIMENTS, cost_of
from timing import in_turns, titled

from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.study.data import StudyData

_CONFIG, _METHODS = SocializedConfig(subsampling=1e-4), {"w2v": [], "brw": ["--lambda=0.01"]}
_SHARE_OF_YELP = 0.005
_HEADER = ("Corpus", "Tokens", "Method", "Epoch, s", "gensim's CBOW, s", "Ratio of speeds")


def compare(corpus: Path, epochs: int, rounds: int, cache: Path) -> list[tuple[str, ...]]:
    """An epoch's time is what so many further epochs add to a command of one."""

    def embed(method: str, epochs: int) -> None:
        with tempfile.TemporaryDirectory() as workdir:
            cost_of(
                EXPERIMENTS / "embed.py",
                *("--task=custom", f"--data={corpus}", f"--workdir={workdir}", f"--cache={cache}"),
                *(f"--method={method}", *_METHODS[method], f"--epochs={epochs}", "--seeds=1"),
                *(f"--subsampling={_CONFIG.subsampling}", "--noreport"),
            )

    data = StudyData.load(DataConfig(task="custom", data=str(corpus)))
    stream = Embedder(data.corpus, data.split, _CONFIG).stream
    for method in _METHODS:  # so that all commands find their programs compiled
        embed(method, 1)
    ours = [partial(embed, method, count) for method in _METHODS for count in (1, 1 + epochs)]
    peer, *seconds = in_turns([gensim_cbow(stream, _CONFIG, epochs), *ours], rounds)
    rows = []
    for method, short, long in zip(_METHODS, seconds[::2], seconds[1::2], strict=True):
        figures = (long - short) / epochs, peer / epochs, peer / (long - short)
        rows.append(
            (corpus.name, f"{stream.counts.sum():,}", method, *map("{:.2f}".format, figures))
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder; by default, simulated")
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    prepare_cpu()
    with tempfile.TemporaryDirectory() as scratch:
        if not (corpus := flags.corpus):
            write_corpus(corpus := Path(scratch, "SIMULATED"), SHAPES["yelp"], _SHARE_OF_YELP)
        rows = compare(corpus, flags.epochs, flags.rounds, Path(scratch, "cache"))
    print(table(titled("An epoch of word embeddings", "gensim"), rows, _HEADER))


if __name__ == "__main__":
    main()
