"""Measures each stage at a paper's largest size and at a tenth of it, on SIMULATED data."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from large_corpora import SHAPES, write_corpus
from processes import EXPERIMENTS, cost_of

from jaxsocial.report.text import table

_HEADER = ("Stage", "A tenth, s", "All, s", "Ratio", "A tenth, GB", "All, GB", "Ratio")


def measure(shape: str, share: float, folder: Path) -> dict[str, Any]:
    if not folder.exists():
        # Apart, because a child's peak memory starts at that of its parent.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(write_corpus, folder, SHAPES[shape], share).result()
    output = folder / "stages.json"
    cost_of(EXPERIMENTS / "benchmarks" / "stages.py", shape, folder, output)
    return json.loads(output.read_text())


def medians(runs: Sequence[dict[str, Any]]) -> dict[str, np.ndarray]:
    """Each stage's seconds and memory."""
    return {
        stage: np.median([run["stages"][stage] for run in runs], axis=0)
        for stage in runs[0]["stages"]
    }


def whole_job_of_paper_b(corpus: Path) -> str:
    """One seed of brw at the paper's settings, with its probe and report."""
    with tempfile.TemporaryDirectory() as scratch:
        places = f"--data={corpus}", f"--workdir={scratch}/work", f"--cache={scratch}/cache"
        job = "--task=ratings", "--method=brw", "--seeds=1", "--lambda=0.01"
        seconds, peak = cost_of(EXPERIMENTS / "embed.py", *job, *places)
        record = json.loads(Path(scratch, "work", "results.json").read_text())["models"]["brw"]
    return (
        f"embed.py on a tenth, from cold: {seconds / 60:.1f} minutes and {peak:.2f} GB, of which "
        f"{record['seconds'] / 60:.1f} minutes are {record['epochs'][0]} epochs and the probe."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES, help="twitter for paper A, yelp for paper B")
    parser.add_argument("folder", type=Path, help="keeps the simulated corpora; yelp needs 4 GB")
    parser.add_argument("--rounds", type=int, default=3, help="the two sizes take turns")
    flags = parser.parse_args()
    tenth, whole = (flags.folder / f"simulated-{flags.shape}{part}" for part in ("-tenth", ""))
    sizes = [(0.1, tenth), (1, whole)] * flags.rounds
    runs = [measure(flags.shape, share, folder) for share, folder in sizes]
    small, large, rows = medians(runs[::2]), runs[-1], []
    for stage, (seconds, memory) in medians(runs[1::2]).items():
        few_seconds, little = small[stage]
        times = f"{few_seconds:.2f}", f"{seconds:.2f}", f"{seconds / few_seconds:.1f}"
        growth = f"{memory / little:.1f}" if little else ""
        rows.append((stage, *times, f"{little:.2f}", f"{memory:.2f}", growth))
    print(table(f"The size of {flags.shape} (SIMULATED DATA)", rows, _HEADER))
    print(f"Memory is the peak so far, beyond the libraries' {large['libraries']:.2f} GB.")
    print(*large["facts"], sep="\n", flush=True)
    if flags.shape == "yelp":
        print(whole_job_of_paper_b(tenth))


if __name__ == "__main__":
    main()
