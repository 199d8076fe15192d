"""What `best` tried, what it picked, and what each candidate was worth."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from jaxsocial.estimators.table import BEST
from jaxsocial.report.text import ReportTable, corpus_title

_UNSHOWN = ("max_epochs", "batch_size", "dropout", "classifier_units", "max_tokens")


def candidates_table(results: Mapping[str, Any]) -> ReportTable:
    rows = [
        [
            name,
            f"{one['weight']:.2f}" if one["weight"] else "not picked",
            f"{one['alone']['score']:.3f}",
            *_gains(one),
            f"{one['seconds']:.0f}",
            _flags(one),
        ]
        for name, one in results["models"].get(BEST, {}).get("candidates", {}).items()
    ]
    posts = "the validation posts, on which each candidate was also tuned"
    if results["models"].get(BEST, {}).get("out_of_fold"):
        posts = (
            "cross-validation over training and validation (for a fine-tuned model, validation "
            "alone), which also set the weights"
        )
    legend = [
        "Gains are those of the ensemble with the candidate over that without it. They are no "
        f"test scores: they come from {posts}."
    ]
    header = "Candidate", "Weight", "Alone", "Gain", "Log-loss saved", "Seconds", "Model"
    title = f"The candidates of best, in {results['metric']}: {corpus_title(results['data'])}"
    return ReportTable(title, rows, header, legend, "candidates")


def _gains(candidate: Mapping[str, Any]) -> list[str]:
    among, without = candidate["with"], candidate["without"]
    if not without:
        return ["", ""]
    return [f"{among['score'] - without['score']:+.3f}", f"{without['loss'] - among['loss']:+.3f}"]


def _flags(candidate: Mapping[str, Any]) -> str:
    flags = [
        f"--{flag}" if value is True else f"--{flag}={PurePath(str(value)).name}"
        for flag, value in candidate["flags"].items()
        if value and flag not in _UNSHOWN
    ]
    model = "gat, no user vectors" if candidate["model"] == "labels" else candidate["model"]
    return " ".join([model + ", no text" * (not candidate["reads_text"]), *flags])
