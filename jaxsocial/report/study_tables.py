"""A job's tables, from the content of its results.json. Those of `run` follow paper A's."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from statistics import fmean

from jaxsocial.estimators.table import BEST
from jaxsocial.evaluation.significance import LEVEL, MARKS
from jaxsocial.report.embedding_tables import embedding_tables
from jaxsocial.report.evidence_tables import evidence_tables
from jaxsocial.report.terms import CLASS_SCORES, SEEDS, model_legend
from jaxsocial.report.text import (
    Json,
    ReportTable,
    as_text,
    corpus_table,
    for_corpus,
    mean,
    mean_and_deviation,
    model_title,
    numbered,
    p_value,
    printable,
    rows_of,
    score_caveats,
    seed_spread,
)
from jaxsocial.report.verdict import verdict_of

_HIDDEN_FLAGS = ("max_epochs", "batch_size", "dropout", "classifier_units", "max_tokens")


def study_tables(results: Json) -> str:
    """Returns the tables, the notes and the verdict as the text that `run` and `embed` print."""
    parts = [as_text(numbered(tables_of(results)))]
    if notes := results["notes"]:
        parts.append("\n".join(["Notes", *(f"- {printable(note)}" for note in notes)]))
    parts.append("\n".join(["Verdict", *map(printable, verdict_of(results))]))
    return "\n\n".join(parts)


def tables_of(results: Json) -> list[ReportTable]:
    own_tables = _classifier_tables if results["command"] == "run" else embedding_tables
    return for_corpus([corpus_table(results["data"]), *own_tables(results)], results["data"])


def with_keys(tables: Sequence[ReportTable], *keys: str) -> list[ReportTable]:
    """Selects the tables that have one of the `keys`, in the order of the keys."""
    return [table for key in keys for table in tables if table.key == key]


def _classifier_tables(results: Json) -> Iterator[ReportTable]:
    yield _chosen_settings(results)
    yield _candidates(results["models"].get(BEST, {}), results["metric"])
    yield _scores(results)
    yield _per_class(results)
    yield from evidence_tables(results)


def _chosen_settings(results: Json) -> ReportTable:
    rows = [
        [
            model_title(name),
            f"{len(record['trials']):,}",
            " ".join(f"--{flag}={value:g}" for flag, value in record["chosen"].items()),
        ]
        for name, record in results["models"].items()
        if "trials" in record
    ]
    title = "Hyperparameter search on validation (every trial is in trials.csv)"
    return ReportTable(title, rows, ("Model", "Trials", "Chosen"), key="search")


def _candidates(best: Json, metric: str) -> ReportTable:
    """Tabulates the models that `best` tried, with each one's weight and ablation."""
    rows = []
    for name, candidate in best.get("candidates", {}).items():
        weight = f"{candidate['weight']:.2f}" if candidate["weight"] else "not picked"
        gains = ["", ""]
        if without := candidate["without"]:
            gains[0] = f"{candidate['with']['score'] - without['score']:+.3f}"
            gains[1] = f"{without['loss'] - candidate['with']['loss']:+.3f}"
        alone, seconds = f"{candidate['alone']['score']:.3f}", f"{candidate['seconds']:.0f}"
        rows.append([name, weight, alone, *gains, seconds, _model_and_flags(candidate)])
    posts = "the validation posts, on which each candidate was also tuned"
    if best.get("out_of_fold"):
        posts = (
            "five-fold cross-validation on the training and validation posts (for a fine-tuned "
            "model, the validation posts alone), which also set the weights"
        )
    legend = [
        "Gains compare the stacked model with and without the candidate. They are not test "
        f"scores: they come from {posts}."
    ]
    header = "Candidate", "Weight", "Alone", "Gain", "Log-loss saved", "Seconds", "Model"
    return ReportTable(f"The candidates of best, in {metric}", rows, header, legend, "candidates")


def _model_and_flags(candidate: Json) -> str:
    flags = [
        f"--{flag}" if value is True else f"--{flag}={PurePath(str(value)).name}"
        for flag, value in candidate["flags"].items()
        if value and flag not in _HIDDEN_FLAGS
    ]
    model = "gat, no user vectors" if candidate["model"] == "labels" else candidate["model"]
    return " ".join([model + ", no text" * (not candidate["reads_text"]), *flags])


def _scores(results: Json) -> ReportTable:
    models = results["models"]
    records = models.values()
    caveat_columns, caveat_legend = score_caveats(results)
    columns = {
        "Model": [model_title(name) for name in models],
        "Test": [f"{mean_and_deviation(record['test'])} {record['marks']}" for record in records],
        **caveat_columns,
        "Validation": [mean_and_deviation(record["validation"]) for record in records],
        "Epochs": [f"{fmean(r['epochs']):.1f}" if any(r["epochs"]) else "" for r in records],
    }
    if "ling" in models and len(models) > 1:
        tests = [record["welch"].get("ling") for record in records]
        columns["vs LING"] = [f"{test['difference']:+.3f}" if test else "" for test in tests]
        columns["p"] = [p_value(test["p"]) if test else "" for test in tests]
    legend = [model_legend(results), SEEDS, *_marks_legend(results), *caveat_legend]
    if refitted := [model_title(name) for name in models if models[name].get("out_of_fold")]:
        legend.append(
            f"The validation posts also train {', '.join(refitted)}, so that score is by "
            "cross-validation, and not held out."
        )
    title = f"Each model's {results['metric']}, {seed_spread(results['seeds'])}"
    return ReportTable(title, rows_of(columns), [*columns], legend, "models", "paper A's Table 2")


def _marks_legend(results: Json) -> list[str]:
    models = results["models"]
    meanings = [
        f"{mark} better than {' and '.join(model_title(b) for b in baselines if b in models)}"
        for mark, baselines in MARKS.items()
        if set(baselines) & set(models) and set(models) - set(baselines)
    ]
    if not meanings or len(results["seeds"]) < 2:
        return []
    return [
        f"{'; '.join(meanings)} (Welch's t-test over seeds, p < {LEVEL}).",
        "These marks and p-values answer a narrower question than the verdict: whether one "
        "model beats another on these very test posts.",
    ]


def _per_class(results: Json) -> ReportTable:
    rows = [
        [model_title(name), label, *(mean(scores[key]) for key in ("precision", "recall", "f1"))]
        for name, record in results["models"].items()
        for label, scores in record["per_class"].items()
        if label in results["data"]["labels"]
    ]
    title = "Test scores by class, mean of seeds"
    header = "Model", "Class", "Precision", "Recall", "F1"
    return ReportTable(title, rows, header, [CLASS_SCORES], "classes", "paper A's Tables 4 to 6")
