"""The papers' tables, with a row for each study."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import numpy as np

from jaxsocial.embeddings.config import METHODS
from jaxsocial.evaluation.significance import present
from jaxsocial.report.embedding_tables import SYMBOLS
from jaxsocial.report.text import ReportTable, gain_with_interval, mean, percent
from jaxsocial.study.reproduce.claims import of_kind
from jaxsocial.study.reproduce.finished import Finished
from jaxsocial.study.reproduce.studies import MEAN, NEW, OPTIONS, SEARCH, SHARED, TABLE_2

_SUFFIXES = {SHARED: "", NEW: ", new authors", SEARCH: ", searched"}
_HIDDEN = "validation_with_authors_hidden"


def tables_of_paper_a(studies: Sequence[Finished]) -> Iterator[ReportTable]:
    means = {plain.study.corpus: plain for plain in of_kind(studies, MEAN)}

    def scores(study: Finished) -> list[str]:
        records = [study.models.get(name) for name in TABLE_2]
        plain = means.get(study.study.corpus) if study.study.kind == SHARED else None
        return [
            "" if study.homophily is None else f"{study.homophily:+.2f}",
            *(_with_spread(one["test"]) + one["marks"] if one else "" for one in records),
            _with_spread(plain.models["gat"]["test"]) if plain else "",
        ]

    legend = [
        "Mean ± standard deviation of the seeds. By Welch's t-test over them, * is better than "
        "ling and random, ⋄ than pv, and † than n2v. Homophily is above its chance level."
    ]
    header: Sequence[str] = "Homophily", *TABLE_2, "mean"
    yield _by_study("Table 2: test scores", studies, (SHARED, NEW, SEARCH), header, scores, legend)

    def validation(study: Finished) -> list[str]:
        ling, gat = study.models["ling"], study.models["gat"]
        return [mean(ling["validation"]), mean(gat[_HIDDEN]), mean(gat["validation"])]

    header = "ling", "gat, authors hidden", "gat"
    yield _by_study("Validation scores", studies, (SHARED, NEW), header, validation)

    plain = {study.study.corpus: study for study in of_kind(studies, SHARED)}
    rows = [
        [
            f"--{option}" + f"={value}" * (value is not True),
            corpus,
            gain_with_interval(gain._asdict()),
        ]
        for option, value in OPTIONS.items()
        for study in of_kind(studies, option)
        if (gain := study.gain("gat", "gat", plain[corpus := study.study.corpus]))
    ]
    yield ReportTable("The options beyond the paper", rows, ("Option", "Corpus", "Gain over gat"))


def tables_of_paper_b(studies: Sequence[Finished]) -> Iterator[ReportTable]:
    def scores(study: Finished) -> list[str]:
        records = [study.models.get(method) for method in METHODS]
        cosines = [
            max(present(one.get("stranger_cosine", ())), default=0) for one in records if one
        ]
        friends = study.results["evidence"]["verdict"].get("friends", {}).get("answer", "")
        tests = (_with_spread(record["test"]) if record else "" for record in records)
        return [*tests, f"{max(cosines):.2f}", friends]

    legend = ["The cosine is the largest mean cosine between unlinked users' vectors."]
    header = *METHODS, "Cosine", "Friends"
    yield _by_study(
        "Table 3: the probe's test scores", studies, (SHARED, NEW), header, scores, legend
    )

    def head_and_tail(study: Finished) -> list[str]:
        groups = study.results["groups"].values()
        users = ("/".join(f"{one[key]:.0f}" for one in groups) for key in ("users", "mean_friends"))
        shares = (study.models.get(method, {}).get("walk_shares") for method in METHODS[2:])
        return [*users, *(percent(share["tail"]) if share else "" for share in shares)]

    header = "Users", "Mean friends", *(f"Tail's share of {method}" for method in METHODS[2:])
    yield _by_study("Table 4: head/tail users", studies, (SHARED,), header, head_and_tail)

    def samples(study: Finished) -> list[str]:
        found = (study.models.get(method, {}).get("samples", {}) for method in METHODS)
        return ["/".join(mean(group) for group in by_group.values()) for by_group in found]

    title = "Table 5: probes trained on all/head/tail users"
    yield _by_study(title, studies, (SHARED,), METHODS, samples)

    header = "none", "shared", "per_user", *METHODS[1:]
    rows = [
        [study.study.corpus, name, *(mean(table.get(row, {}).get("test", ())) for row in header)]
        for study in studies
        for name, table in study.results.get("attention", {}).items()
    ]
    yield ReportTable("Table 6: user attention", rows, ("Corpus", "Model", *header))

    def grids(study: Finished) -> list[str]:
        return [
            f"{np.nanmin(scores):.3f} to {np.nanmax(scores):.3f}; "
            + ", ".join(f"{SYMBOLS[name]}={value:g}" for name, value in grid["best"].items())
            for grid in study.results["grids"]
            for scores in [np.array(grid["validation"], float)]
        ]

    title = "Figure 1: the range of each grid on validation, and its best cell"
    yield _by_study(title, studies, (SEARCH,), METHODS[2:], grids)


def _by_study(
    title: str,
    studies: Sequence[Finished],
    kinds: Sequence[str],
    header: Sequence[str],
    cells: Callable[[Finished], list[str]],
    legend: Sequence[str] = (),
) -> ReportTable:
    rows = [
        [study.study.corpus + _SUFFIXES[kind], *cells(study)]
        for kind in kinds
        for study in of_kind(studies, kind)
    ]
    return ReportTable(title, rows, ("Corpus", *header), legend)


def _with_spread(scores: Sequence[float | None]) -> str:
    return f"{fmean(present(scores)):.3f}±{np.std(present(scores), ddof=1):.3f}"
