"""Scores and times `best` on thirteen public corpora, and shows what each of its candidates adds.

FOLDER holds a corpus folder of each name; docs/results.md credits them. Each command starts with an
empty cache. Its workdir stays under --output, so that a stopped benchmark carries on.

    python experiments/benchmarks/best.py FOLDER --output=runs/best [flags of run]
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from processes import EXPERIMENTS, cost_of

from jaxsocial.estimators.table import RUNGS
from jaxsocial.report.text import gain_with_interval, table

# The task, and the best test score of untuned scikit-learn, PyTorch Geometric and MiniLM scripts.
CORPORA = {
    "vaxx_eu": ("stance", 0.777),
    "vaxx_es": ("stance", 0.882),
    "cic_es": ("stance", 0.834),
    "gfold": ("custom", 0.849),
    "misogyny": ("hate", 0.454),
    "convote_unseen": ("stance", 0.870),
    "convote": ("stance", 0.809),
    "semeval2016": ("stance", 0.662),
    "stormfront": ("hate", 0.571),
    "fox_comments": ("hate", 0.624),
    "fourforums": ("stance", 0.926),
    "weibo_ced": ("custom", 0.937),
    "twitter15": ("custom", 0.932),
}


def measured(corpus: Path, workdir: Path, flags: list[str]) -> dict[str, Any]:
    """Its results.json, with the whole command's seconds."""
    if not (timed := workdir.with_suffix(".seconds")).exists():
        with tempfile.TemporaryDirectory() as cache:
            places = f"--data={corpus}", f"--workdir={workdir}", f"--cache={cache}"
            job = "--encoder=best", f"--task={CORPORA[corpus.name][0]}", *places, *flags
            timed.write_text(str(cost_of(EXPERIMENTS / "run.py", *job).seconds))
    results = json.loads((workdir / "results.json").read_bytes())
    return results | {"seconds": float(timed.read_text())}


def scores_table(found: dict[str, Any]) -> str:
    rows, scores = [], []
    for name, results in found.items():
        verdict, error = (
            results["evidence"]["verdict"],
            results["models"]["best"]["calibration_error"],
        )
        scores.append([CORPORA[name][1], *(verdict[rung] for rung in RUNGS), error])
        rest = gain_with_interval(verdict), verdict["answer"], f"{results['seconds']:.0f}"
        rows.append([name, *(f"{one:.3f}" for one in scores[-1]), *rest])
    rows.append(["Mean", *(f"{fmean(one):.3f}" for one in zip(*scores, strict=True)), "", "", ""])
    header = "Corpus", "Peer", *RUNGS, "Calibration error", "Gain", "Verdict", "Seconds"
    return table("Test scores", rows, header)


def candidates_table(found: dict[str, Any]) -> str:
    def saved(candidate: dict[str, Any] | None) -> str:
        if not candidate:
            return ""
        return f"{1000 * (candidate['without']['loss'] - candidate['with']['loss']):.0f}"

    tried = [results["models"]["best"]["candidates"] for results in found.values()]
    names = dict.fromkeys(name for one in tried for name in one)
    rows = [[name, *(saved(one.get(name)) for one in tried)] for name in names]
    return table("Thousandths of log-loss saved, out of fold", rows, ("Candidate", *found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    own, flags = parser.parse_known_args()
    found = {name: measured(own.folder / name, own.output / name, flags) for name in CORPORA}
    print(scores_table(found), candidates_table(found), sep="\n\n")


if __name__ == "__main__":
    main()
