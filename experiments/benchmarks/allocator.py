"""Leaves out each tweak of the allocator in turn, to show what it gains. Each run is a process."""

import argparse
import gc
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

from large_corpora import SHAPES, write_corpus
from processes import cost_of
from sweeps import Sweep, random_problem
from timing import in_turns, timed, titled

from jaxsocial.cli import run
from jaxsocial.data import dataset
from jaxsocial.data.config import DataConfig
from jaxsocial.report.text import table
from jaxsocial.runtime import allocator
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.store.cache import keeping_compilations
from jaxsocial.study.data import StudyData

# The tweaks that each work may gain from.
_TWEAKS = {
    "GAT steps": [*allocator.MALLOC_OPTIONS, "huge pages"],
    "Reading": ["collector's pause", "malloc_trim"],
    "Command": ["malloc_trim", "M_ARENA_MAX"],
}
_SHARE_OF_YELP, _CHUNKS = 0.05, 8
_HEADER = ("Work", "Without", "Seconds", "Peak, GB")


def leave_out(tweak: str) -> None:
    allocator.MALLOC_OPTIONS.pop(tweak, None)
    patches = {
        "huge pages": (allocator, "_ask_for_huge_pages"),
        "malloc_trim": (allocator._GLIBC, "malloc_trim"),
        "collector's pause": (gc, "disable"),
    }
    if tweak in patches:
        mock.patch.object(*patches[tweak]).start()


def seconds_of(work: str, corpus: str, scratch: Path) -> float:
    """Training is timed once it has compiled."""
    if work == "Command":
        with tempfile.TemporaryDirectory() as folder:
            flags = "--encoder=ling,gat --nocontrol --max_epochs=1 --n2v_epochs=1 --task=custom"
            places = f"--data={corpus}", f"--workdir={folder}/work", f"--cache={scratch}/cache"
            return timed(lambda: run.main([*flags.split(), *places]))[0]
    prepare_cpu()
    if work == "Reading":
        dataset._TEXTS_BETWEEN_RELEASES = round(_SHARE_OF_YELP * dataset._TEXTS_BETWEEN_RELEASES)
        config = DataConfig(task="ratings", data=str(scratch / "reviews"))
        return timed(lambda: StudyData.load(config).corpus)[0]
    data = StudyData.load(DataConfig(task="custom", data=corpus))
    problem = random_problem(data.corpus, data.split, trains_words=True)
    train = partial(Sweep(problem, seeds=10).train, range(_CHUNKS))
    with keeping_compilations(scratch):
        train()
    return in_turns([train], rounds=3)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a corpus folder with edges")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.one:
        work, tweak, scratch = flags.one
        leave_out(tweak)
        Path(scratch, "seconds").write_text(str(seconds_of(work, flags.corpus, Path(scratch))))
        return
    prepare_cpu()
    cases = [(work, tweak) for work, tweaks in _TWEAKS.items() for tweak in ("nothing", *tweaks)]
    found: dict[tuple[str, str], list[tuple[float, float]]] = {case: [] for case in cases}
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(Path(scratch, "reviews"), SHAPES["yelp"], _SHARE_OF_YELP)
        cost_of(__file__, flags.corpus, "--one", "Command", "nothing", scratch)  # fills the cache
        for case in cases * flags.rounds:
            peak = cost_of(__file__, flags.corpus, "--one", *case, scratch).gigabytes
            found[case].append((float(Path(scratch, "seconds").read_text()), peak))
            print(*case, *found[case][-1], file=sys.stderr)
    rows = [
        (*case, *(f"{statistics.median(figures):.2f}" for figures in zip(*runs, strict=True)))
        for case, runs in found.items()
    ]
    print(table(titled("The allocator's tweaks (reading: SIMULATED DATA)"), rows, _HEADER))


if __name__ == "__main__":
    main()
