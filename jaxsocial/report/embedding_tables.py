"""Paper B's tables, from the content of an embedding study's results.json."""

from collections.abc import Iterator

from jaxsocial.report.terms import METHODS, PROBE, SEEDS
from jaxsocial.report.text import (
    Json,
    ReportTable,
    interval,
    mean,
    mean_and_deviation,
    method_title,
    p_value,
    rows_of,
    score_caveats,
    seed_spread,
)

SYMBOLS = {"walks": "n", "walk_length": "l", "p": "p", "q": "q", "alpha": "α", "beta": "β"}
_LEVEL = 0.0001
_ATTENTION = {
    "none": "W2V, no attention",
    "shared": "W2V, trained attention",
    "per_user": "W2V, trained for each user",
}
_LAMBDA_FROM = {"flag": "--lambda", "rule": "a rule (no labels)", "validation": "validation"}


def embedding_tables(results: Json) -> Iterator[ReportTable]:
    yield _user_vectors(results)
    for grid in results.get("grids", []):
        yield _grid(grid, results["metric"])
    if results["metric"]:
        yield _probe(results)
        if results["groups"]:
            yield _head_and_tail(results["groups"], results["models"])
        yield _samples(results)
        yield _attention(results)
        yield _gains(results)


def _gains(results: Json) -> ReportTable:
    rows = [
        [method_title(method), f"{gain['gain']:+.3f}", interval(gain), p_value(gain["p"])]
        for method, gain in results.get("evidence", {}).get("gains", {}).items()
    ]
    legend = [
        "These come from a paired permutation test, clustered by author. p is how often chance "
        "alone gives such a difference. The verdict is about the best method on validation."
    ]
    header = "Method", "Gain", "95% interval", "p"
    return ReportTable("The probe's gain over W2V", rows, header, legend, "gains")


def _user_vectors(results: Json) -> ReportTable:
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
    legend = [
        METHODS,
        "λ is the weight of the regulariser that pulls them. A cosine is 1 for vectors of one "
        "direction, and 0 for unrelated ones. Friends share an edge, and strangers do not.",
    ]
    header = "Method", "Users with one", "λ", "λ from", "Friends", "Strangers"
    return ReportTable("User vectors and their mean cosines", rows, header, legend, "cosines")


def _grid(grid: Json, metric: str) -> ReportTable:
    (down, down_values), (across, across_values) = grid["axes"].items()
    rows = [
        [f"{SYMBOLS[down]}={value:g}", *(mean([score]) for score in scores)]
        for value, scores in zip(down_values, grid["validation"], strict=True)
    ]
    header = ["", *(f"{SYMBOLS[across]}={value:g}" for value in across_values)]
    title = f"{method_title(grid['method'])}, validation {metric}"
    chosen = " ".join(f"--{name}={value:g}" for name, value in grid["best"].items())
    return ReportTable(title, rows, header, [f"Chosen: {chosen}"], "grid", "paper B's Figure 1")


def _probe(results: Json) -> ReportTable:
    models = results["models"]
    caveat_columns, caveat_legend = score_caveats(results)
    columns = {
        "Method": [method_title(method) for method in models],
        "Validation": [mean_and_deviation(record["validation"]) for record in models.values()],
        "Test": [mean_and_deviation(record["test"]) for record in models.values()],
        **caveat_columns,
    }
    title = f"The probe's {results['metric']}, {seed_spread(results['seeds'])}"
    legend = [PROBE, SEEDS, *caveat_legend]
    return ReportTable(title, rows_of(columns), [*columns], legend, "probe", "paper B's Table 3")


def _head_and_tail(groups: Json, models: Json) -> ReportTable:
    rows = [
        ["users", *(f"{group['users']:,}" for group in groups.values())],
        ["mean posts", *(f"{group['mean_posts']:.2f}" for group in groups.values())],
        ["mean friends", *(f"{group['mean_friends']:.2f}" for group in groups.values())],
    ]
    for method, record in models.items():
        if shares := record["walk_shares"]:
            title = f"share of {method_title(method)}'s walks"
            rows.append([title, *(f"{shares[group]:.1%}" for group in groups)])
    legend = ["Head users are the most prolific, who wrote half of the training posts."]
    header = ["", *map(str.title, groups)]
    return ReportTable("Head and tail users", rows, header, legend, "users", "paper B's Table 4")


def _samples(results: Json) -> ReportTable:
    def cell(record: Json, group: str) -> str:
        test = record.get("samples_against_swe", {}).get(group)
        wins = test and test["p"] is not None and test["p"] < _LEVEL and test["difference"] > 0
        return mean_and_deviation(record["samples"][group]) + " *" * bool(wins)

    models = results["models"]
    groups = list(next(iter(models.values()))["samples"])
    rows = [
        [method_title(method), *(cell(record, group) for group in groups)]
        for method, record in models.items()
        if groups
    ]
    header = ["Method", *map(str.title, groups)]
    title = f"Test {results['metric']} of ten probes, each on 60% of a group's posts"
    legend = [
        f"* better than SWE by Welch's t-test over the ten, at p < {_LEVEL}. That answers a "
        "narrower question than the verdict: it holds for these test posts and the first seed."
    ] * ("swe" in models)
    return ReportTable(title, rows, header, legend, "samples", "paper B's Table 5")


def _attention(results: Json) -> ReportTable:
    architectures = results.get("attention", {})
    settings: Json = next(iter(architectures.values()), {})
    names = [_ATTENTION.get(name, f"{method_title(name)}, fixed attention") for name in settings]
    columns = {"Vectors": names} | {
        f"{name.upper()} {split}": [mean_and_deviation(records[row][split]) for row in settings]
        for name, records in architectures.items()
        for split in ("validation", "test")
    }
    title = f"User attention, {results['metric']}, {seed_spread(results['seeds'])}"
    records = (record for rows in architectures.values() for record in rows.values())
    cut = max((record.get("tokens_cut", 0) for record in records), default=0)
    legend = [f"{cut:.1%} of the test posts' tokens lie beyond --max_tokens."] * bool(cut)
    source = "paper B's Table 6"
    return ReportTable(title, rows_of(columns), [*columns], legend, "attention", source)
