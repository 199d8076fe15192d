"""Paper B's tables, from the content of an embedding study's results.json."""

from collections.abc import Mapping
from typing import Any

from jaxsocial.report.score_columns import ScoreColumns
from jaxsocial.report.terms import METHODS, PROBE, SEEDS
from jaxsocial.report.text import (
    ReportTable,
    as_text,
    corpus_table,
    corpus_title,
    interval,
    mean,
    mean_and_deviation,
    notes_section,
    numbered,
    p_value,
    printable,
    seed_spread,
)
from jaxsocial.report.verdict import verdict_of

Results = Mapping[str, Any]

SYMBOLS = {"walks": "n", "walk_length": "l", "p": "p", "q": "q", "alpha": "α", "beta": "β"}
_LEVEL = 0.0001
_ATTENTION = {
    "none": "W2V, no attention",
    "shared": "W2V, trained attention",
    "per_user": "W2V, trained for each user",
}
_SOURCES = {
    "grid": "paper B's Figure 1",
    "probe": "paper B's Table 3",
    "users": "paper B's Table 4",
    "samples": "paper B's Table 5",
    "attention": "paper B's Table 6",
}
_LAMBDA_FROM = {"flag": "--lambda", "rule": "a rule (no labels)", "validation": "validation"}


def embedding_tables(results: Results) -> str:
    verdict = "\n".join(["Verdict", *map(printable, verdict_of(results))])
    parts = as_text(numbered(embedding_sections(results))), notes_section(results["notes"]), verdict
    return "\n\n".join(filter(None, parts))


def embedding_sections(results: Results) -> list[ReportTable]:
    sections = [corpus_table(results["data"]), _user_vectors(results)]
    sections += [_grid(results, grid) for grid in results.get("grids", [])]
    if results["metric"]:
        sections += [
            _probe(results),
            _groups(results),
            _samples(results),
            _attention(results),
            _gains(results),
        ]
    return [section for section in sections if section.rows]


def method_title(method: str) -> str:
    return method.upper() if method in ("w2v", "swe") else f"SR-{method.upper()}"


def _table(
    results: Results, key: str, title: str, rows: list[list[str]], header: list[str], *legend: str
) -> ReportTable:
    title = f"{title}: {corpus_title(results['data'])}"
    return ReportTable(title, rows, header, legend, key, _SOURCES.get(key, ""))


def _gains(results: Results) -> ReportTable:
    rows = [
        [method_title(method), f"{gain['gain']:+.3f}", interval(gain), p_value(gain["p"])]
        for method, gain in results.get("evidence", {}).get("gains", {}).items()
    ]
    legend = (
        "From swapping the two probes' predictions for each test author. p is how often chance "
        "alone gives such a difference. The verdict is about the best method on validation."
    )
    header = ["Method", "Gain", "95% interval", "p"]
    return _table(results, "gains", "The probe's gain over W2V", rows, header, legend)


def _user_vectors(results: Results) -> ReportTable:
    rows = [
        [
            method_title(method),
            f"{record['users_with_vector']:,} of {results['data']['graph']['nodes']:,}",
            "" if record["lambda"] is None else f"{record['lambda']:g}",
            _LAMBDA_FROM.get(record.get("lambda_from"), ""),
            *(mean(record[cosine]) for cosine in ("friend_cosine", "stranger_cosine")),
        ]
        for method, record in results["models"].items()
        if "users_with_vector" in record
    ]
    legend = (
        "λ is the strength of the pull. A cosine is 1 for vectors of one direction, and 0 for "
        "unrelated ones. Friends share an edge, and strangers do not."
    )
    header = ["Method", "Users with one", "λ", "λ from", "Friends", "Strangers"]
    return _table(
        results, "cosines", "User vectors and their mean cosines", rows, header, METHODS, legend
    )


def _grid(results: Results, grid: Results) -> ReportTable:
    (down, down_values), (across, across_values) = grid["axes"].items()
    rows = [
        [f"{SYMBOLS[down]}={value:g}", *(mean([score]) for score in scores)]
        for value, scores in zip(down_values, grid["validation"], strict=True)
    ]
    header = ["", *(f"{SYMBOLS[across]}={value:g}" for value in across_values)]
    title = f"{method_title(grid['method'])}, validation {results['metric']}"
    chosen = " ".join(f"--{name}={value:g}" for name, value in grid["best"].items())
    return _table(results, "grid", title, rows, header, f"Chosen: {chosen}")


def _probe(results: Results) -> ReportTable:
    beside = ScoreColumns.of(results["models"].values(), results["data"])
    rows = [
        [
            method_title(method),
            *(mean_and_deviation(record[split]) for split in ("validation", "test")),
            *beside.cells(record),
        ]
        for method, record in results["models"].items()
    ]
    title = f"The probe's {results['metric']}, {seed_spread(results['seeds'])}"
    header = ["Method", "Validation", "Test", *beside.header]
    return _table(results, "probe", title, rows, header, PROBE, SEEDS, *beside.legend)


def _groups(results: Results) -> ReportTable:
    groups = results["groups"]
    if not groups:
        return ReportTable("", [])
    rows = [
        ["users", *(f"{group['users']:,}" for group in groups.values())],
        ["mean posts", *(f"{group['mean_posts']:.2f}" for group in groups.values())],
        ["mean friends", *(f"{group['mean_friends']:.2f}" for group in groups.values())],
    ]
    for method, record in results["models"].items():
        if shares := record["walk_shares"]:
            title = f"share of {method_title(method)}'s walks"
            rows.append([title, *(f"{shares[group]:.1%}" for group in groups)])
    legend = "Head users are the most prolific, who wrote half of the training posts."
    header = ["", *map(str.title, groups)]
    return _table(results, "users", "Head and tail users", rows, header, legend)


def _samples(results: Results) -> ReportTable:
    models = results["models"]
    groups, compared = list(next(iter(models.values()))["samples"]), "swe" in models
    rows = []
    for method, record in models.items():
        rows.append([method_title(method)])
        for group in groups:
            test = record.get("samples_against_swe", {}).get(group)
            wins = test and test["p"] is not None and test["p"] < _LEVEL and test["difference"] > 0
            rows[-1].append(mean_and_deviation(record["samples"][group]) + " *" * bool(wins))
    header = ["Method", *map(str.title, groups)]
    title = f"Test {results['metric']} of ten probes, each on 60% of a group's posts"
    legend = (
        f"* better than SWE by Welch's t-test over the ten, at p < {_LEVEL}. That answers a "
        "narrower question than the verdict: it holds for these test posts and the first seed."
    )
    return _table(results, "samples", title, rows if groups else [], header, *[legend] * compared)


def _attention(results: Results) -> ReportTable:
    architectures, splits = results.get("attention", {}), ("validation", "test")
    rows = [
        [
            _ATTENTION.get(setting, f"{method_title(setting)}, fixed attention"),
            *(
                mean_and_deviation(records[setting][split])
                for records in architectures.values()
                for split in splits
            ),
        ]
        for setting in next(iter(architectures.values()), {})
    ]
    header = ["Vectors", *(f"{name.upper()} {split}" for name in architectures for split in splits)]
    title = f"User attention, {results['metric']}, {seed_spread(results['seeds'])}"
    records = (record for one in architectures.values() for record in one.values())
    cut = max((record.get("tokens_cut", 0) for record in records), default=0)
    legend = [f"{cut:.1%} of the test posts' tokens lie beyond --max_tokens."] * bool(cut)
    return _table(results, "attention", title, rows, header, *legend)
