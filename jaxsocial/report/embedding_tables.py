"""Paper B's tables, from the content of an embedding study's results.json."""

from collections.abc import Mapping
from typing import Any

from jaxsocial.report.score_columns import ScoreColumns
from jaxsocial.report.text import (
    Table,
    as_text,
    corpus_table,
    corpus_title,
    mean,
    mean_and_deviation,
    notes_section,
    p_value,
    seed_spread,
)

Results = Mapping[str, Any]

SYMBOLS = {"walks": "n", "walk_length": "l", "p": "p", "q": "q", "alpha": "α", "beta": "β"}
_LEVEL = 0.0001
_ATTENTION = {
    "none": "W2V, no attention",
    "shared": "W2V, trained attention",
    "per_user": "W2V, trained for each user",
}
_LAMBDA_FROM = {"flag": "--lambda", "rule": "a rule (no labels)", "validation": "validation"}


def embedding_tables(results: Results) -> str:
    parts = as_text(embedding_sections(results)), notes_section(results["notes"])
    return "\n\n".join(filter(None, parts))


def embedding_sections(results: Results) -> list[Table]:
    sections = [corpus_table(results["data"]), _user_vectors(results)]
    sections += [_grid(results, grid) for grid in results.get("grids", [])]
    if results["metric"]:
        sections += [_probe(results), _groups(results), _samples(results), _attention(results)]
    return [section for section in sections if section.rows]


def method_title(method: str) -> str:
    return method.upper() if method in ("w2v", "swe") else f"SR-{method.upper()}"


def _table(results: Results, title: str, rows: list[list[str]], header: list[str]) -> Table:
    return Table(f"{title}: {corpus_title(results['data'])}", rows, header)


def _user_vectors(results: Results) -> Table:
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
    header = ["Method", "Users with one", "λ", "λ from", "Friends", "Strangers"]
    return _table(results, "User vectors and their mean cosines", rows, header)


def _grid(results: Results, grid: Results) -> Table:
    (down, down_values), (across, across_values) = grid["axes"].items()
    rows = [
        [f"{SYMBOLS[down]}={value:g}", *(mean([score]) for score in scores)]
        for value, scores in zip(down_values, grid["validation"], strict=True)
    ]
    header = ["", *(f"{SYMBOLS[across]}={value:g}" for value in across_values)]
    title = f"Figure 1. {method_title(grid['method'])}, validation {results['metric']}"
    chosen = " ".join(f"--{name}={value:g}" for name, value in grid["best"].items())
    return _table(results, title, rows, header)._replace(legend=[f"Chosen: {chosen}"])


def _probe(results: Results) -> Table:
    beside = ScoreColumns.of(results["models"].values(), results["data"])
    rows = [
        [
            method_title(method),
            *(mean_and_deviation(record[split]) for split in ("validation", "test")),
            *beside.cells(record),
        ]
        for method, record in results["models"].items()
    ]
    title = f"Table 3. The probe's {results['metric']}, {seed_spread(results['seeds'])}"
    header = ["Method", "Validation", "Test", *beside.header]
    return _table(results, title, rows, header)._replace(legend=beside.legend)


def _groups(results: Results) -> Table:
    groups = results["groups"]
    if not groups:
        return Table("", [])
    rows = [
        ["users", *(f"{group['users']:,}" for group in groups.values())],
        ["mean posts", *(f"{group['mean_posts']:.2f}" for group in groups.values())],
        ["mean friends", *(f"{group['mean_friends']:.2f}" for group in groups.values())],
    ]
    for method, record in results["models"].items():
        if shares := record["walk_shares"]:
            title = f"share of {method_title(method)}'s walks"
            rows.append([title, *(f"{shares[group]:.1%}" for group in groups)])
    return _table(results, "Table 4. Head and tail users", rows, ["", *map(str.title, groups)])


def _samples(results: Results) -> Table:
    models = results["models"]
    groups, compared = list(next(iter(models.values()))["samples"]), "swe" in models
    rows = []
    for method, record in models.items():
        rows.append([method_title(method)])
        for group in groups:
            test = record.get("samples_against_swe", {}).get(group)
            wins = test and test["p"] is not None and test["p"] < _LEVEL and test["difference"] > 0
            rows[-1].append(mean_and_deviation(record["samples"][group]) + " *" * bool(wins))
            rows[-1] += [p_value(test["p"]) if test else ""] * compared
    header = ["Method", *(cell for group in groups for cell in [group.title(), *["p"] * compared])]
    title = f"Table 5. Test {results['metric']} of ten probes, each on 60% of a group's posts"
    legend = f"p: Welch's t-test against SWE; * better at p < {_LEVEL}. First seed's vectors."
    return _table(results, title, rows if groups else [], header)._replace(
        legend=[legend] * compared
    )


def _attention(results: Results) -> Table:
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
    title = f"Table 6. User attention, {results['metric']}, {seed_spread(results['seeds'])}"
    records = (record for one in architectures.values() for record in one.values())
    cut = max((record.get("tokens_cut", 0) for record in records), default=0)
    legend = [f"{cut:.1%} of the test posts' tokens lie beyond --max_tokens."] * bool(cut)
    return _table(results, title, rows, header)._replace(legend=legend)
