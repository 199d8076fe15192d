"""Times GAT epochs with the tuned BiLSTM loop, and with the public scan in its place."""

import argparse
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from sweeps import Sweep, random_problem
from timing import in_turns, titled

from jaxsocial.data.config import DataConfig
from jaxsocial.nn import fused_bilstm
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.study.data import StudyData
from jaxsocial.training.problem import Problem

_SEEDS, _ROUNDS = 10, 3
_HEADER = ("Corpus", "Tuned loop, s", "Scan, s", "Ratio of speeds")


def compiled_epoch(problem: Problem, is_tuned: bool) -> Callable[[], None]:
    # Another name makes it another model, and so keeps its compiled program apart.
    problem = problem._replace(model=problem.model.clone(name=f"tuned_{is_tuned}"))
    with mock.patch.object(fused_bilstm, "is_cpu", lambda: is_tuned):
        return Sweep(problem, _SEEDS).train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="corpus folders with edges")
    folders, rows = parser.parse_args().corpora, []
    prepare_cpu()
    for folder in folders:
        data = StudyData.load(DataConfig(task="custom", data=folder))
        problem = random_problem(data.corpus, data.split, trains_words=True)
        tuned, scan = in_turns([compiled_epoch(problem, one) for one in (True, False)], _ROUNDS)
        rows.append((Path(folder).name, f"{tuned:.1f}", f"{scan:.1f}", f"{scan / tuned:.2f}"))
    print(table(titled(f"An epoch of {_SEEDS} GAT seeds"), rows, _HEADER))


if __name__ == "__main__":
    main()
