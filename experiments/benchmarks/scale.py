"""Measures each stage at a paper's largest size and at a tenth of it, on SIMULATED data."""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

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


def whole_command(corpus: Path, libraries: float) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        places = f"--data={corpus}", f"--workdir={scratch}/work", f"--cache={scratch}/cache"
        seconds, peak = cost_of(EXPERIMENTS / "run.py", "--task=sentiment", *places)
        record = json.loads(Path(scratch, "work", "results.json").read_text())["models"]["gat"]
    return (
        f"run.py from cold: {seconds / 60:.1f} minutes and {peak - libraries:.2f} GB, for seeds of "
        f"{min(record['epochs'])} to {max(record['epochs'])} epochs."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES, help="twitter for paper A, yelp for paper B")
    parser.add_argument("folder", type=Path, help="keeps the simulated corpora; yelp needs 4 GB")
    flags = parser.parse_args()
    tenth, whole = (flags.folder / f"simulated-{flags.shape}{part}" for part in ("-tenth", ""))
    small, large = measure(flags.shape, 0.1, tenth), measure(flags.shape, 1, whole)
    rows = []
    for stage, (seconds, memory) in large["stages"].items():
        few_seconds, little = small["stages"][stage]
        times = f"{few_seconds:.2f}", f"{seconds:.2f}", f"{seconds / few_seconds:.1f}"
        growth = f"{memory / little:.1f}" if little else ""
        rows.append((stage, *times, f"{little:.2f}", f"{memory:.2f}", growth))
    print(table(f"The size of {flags.shape} (SIMULATED DATA)", rows, _HEADER))
    print(f"Memory is the peak so far, beyond the libraries' {large['libraries']:.2f} GB.")
    print(*large["facts"], sep="\n", flush=True)
    if flags.shape == "twitter":
        print(whole_command(whole, large["libraries"]))


if __name__ == "__main__":
    main()
