"""Times the whole ten-seed GAT command from cold, beside the same in PyG and gensim."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from processes import EXPERIMENTS, cost_of
from timing import titled

from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu

_HEADER = ("Program", "Seconds", "Ratio of speeds", "Mean epochs", "Mean test score")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a corpus folder with edges")
    parser.add_argument("--task", default="hate")
    flags = parser.parse_args()
    prepare_cpu()
    seconds, means = {}, {}
    with tempfile.TemporaryDirectory() as cache:
        for name, command in {
            "jaxsocial": (
                EXPERIMENTS / "run.py",
                "--encoder=gat",
                "--noreport",
                "--noverdict",
                f"--cache={cache}",
            ),
            "peer": (EXPERIMENTS / "benchmarks" / "pyg_study.py",),
        }.items():
            with tempfile.TemporaryDirectory() as workdir:
                job = f"--task={flags.task}", f"--data={flags.corpus}", f"--workdir={workdir}"
                seconds[name] = cost_of(*command, *job).seconds
                record = json.loads(Path(workdir, "results.json").read_text())["models"]["gat"]
                means[name] = [statistics.mean(record[key]) for key in ("epochs", "test")]
    rows = [
        (name, f"{own:.0f}", f"{seconds['peer'] / own:.2f}", f"{epochs:.1f}", f"{score:.3f}")
        for (name, own), (epochs, score) in zip(seconds.items(), means.values(), strict=True)
    ]
    title = titled(f"Ten seeds on {Path(flags.corpus).name}", "torch", "torch_geometric", "gensim")
    print(table(title, rows, _HEADER))


if __name__ == "__main__":
    main()
