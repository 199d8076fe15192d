"""Times an epoch of BiLSTM + GAT training beside PyTorch Geometric, on the same batches."""

import argparse
from functools import partial

import jax
import numpy as np
from pyg_classifier import BILSTMS, TorchRun, torch_batches
from sweeps import Sweep, random_problem
from timing import in_turns, timed, titled

from jaxsocial.data.config import DataConfig
from jaxsocial.estimators.config import ClassifierConfig
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.study.data import StudyData
from jaxsocial.training.problem import Problem

_SEEDS, _ROUNDS = (10, 1), 3
_HEADER = ("Corpus", "Words", "Seeds", "Compiling, s", "Posts/s", "PyG's", "Ratio", "Of peak")


def peak_flops(size: int = 2048) -> float:
    """The best rate of a large float32 product."""
    square = jax.numpy.ones((size, size))
    seconds = min(timed(lambda: (square @ square).block_until_ready())[0] for _ in range(20))
    return 2 * size**3 / seconds


def useful_flops(problem: Problem) -> float:
    """Of the BiLSTM's products in one seed's epoch, forward and backward, without padding."""
    units, words, chunks = (
        ClassifierConfig().lstm_units,
        problem.tables["words"],
        problem.train.chunks,
    )
    tokens = sum(int(chunk.inputs.lengths.sum()) for chunk in chunks)
    distinct = sum(np.count_nonzero(chunk.rows["words"]) for chunk in chunks)
    inputs = 3 * tokens * units + (2 + words.trains) * distinct * words.values.shape[1]
    return 2 * inputs * 8 * units


def epoch_seconds(problem: Problem) -> tuple[float, dict[int, tuple[float, float]]]:
    """The peer's for one seed, and by the number of seeds ours to compile and to train."""
    batches = list(torch_batches(*problem.train))
    peers = [partial(TorchRun(problem, bilstm, seed=0).train, batches) for bilstm in BILSTMS]
    sweeps = {seeds: Sweep(problem, seeds) for seeds in _SEEDS}
    medians = in_turns([*peers, *(sweep.train for sweep in sweeps.values())], _ROUNDS)
    ours = zip(sweeps.items(), medians[len(peers) :], strict=True)
    return min(medians[: len(peers)]), {n: (one.compiling, seconds) for (n, one), seconds in ours}


def compare(problem: Problem, peak: float) -> list[tuple[str, ...]]:
    """The peer trains one seed. Ten in turn would have the same rate."""
    (peer_seconds, ours), posts = epoch_seconds(problem), len(problem.train.labels)
    return [
        (
            str(seeds),
            f"{compiling:.0f}",
            f"{seeds * posts / seconds:,.0f}",
            f"{posts / peer_seconds:,.0f}",
            f"{seeds * peer_seconds / seconds:.2f}",
            f"{seeds * useful_flops(problem) / seconds / peak:.0%}",
        )
        for seeds, (compiling, seconds) in ours.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="corpus folders with edges")
    corpora = parser.parse_args().corpora
    prepare_cpu()
    peak, rows = peak_flops(), []
    for folder in corpora:
        data = StudyData.load(DataConfig(task="custom", data=folder))
        for words in ("frozen", "trained"):
            problem = random_problem(data.corpus, data.split, trains_words=words == "trained")
            rows += [(data.dataset.name, words, *figures) for figures in compare(problem, peak)]
    print(table(titled("BiLSTM + GAT", "torch", "torch_geometric"), rows, _HEADER))
    print(f"The peak is {peak / 1e9:,.0f} GFLOP/s.")


if __name__ == "__main__":
    main()
