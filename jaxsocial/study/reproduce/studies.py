"""The jobs that test each paper. Each has the default settings, apart from what is listed here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# The kinds of study. The papers share authors between their splits.
SHARED, NEW, MEAN, TEXT, SEARCH = "shared", "new", "mean", "text", "search"
# The options beyond paper A's GAT. Each is a kind of study too.
OPTIONS: dict[str, Any] = {
    "gat_query": "post",
    "gat_scoring": "v2",
    "neighbour_labels": True,
    "neighbour_texts": True,
    "hops": 2,
    "directed": True,
    "fallback": True,
    "edge_weights": True,
    "edge_types": True,
}
TABLE_2 = "frequency", "ling", "random", "pv", "n2v", "gat"

_TASKS = {
    **dict.fromkeys(("semeval2016", "vaxx_es", "vaxx_eu", "convote", "convote_unseen"), "stance"),
    **dict.fromkeys(("fox_comments", "stormfront", "misogyny"), "hate"),
    **dict.fromkeys(("twitter15", "gfold"), "custom"),
    "semeval2017": "sentiment",
    "instruments": "ratings",
}
_HAVE_NEW_AUTHORS = "vaxx_es", "vaxx_eu", "convote_unseen"  # in their own test splits
_OF_TYPED_EDGES = "edge_weights", "edge_types"  # only vaxx_eu has several types, and so weights
_SEEDS_OF_AN_OPTION = 4


class Study(NamedTuple):
    kind: str
    corpus: str
    settings: Mapping[str, Any]

    @property
    def name(self) -> str:
        return f"{self.corpus}-{self.kind}"


def studies_of_paper_a(word_vectors: str | None) -> list[Study]:
    corpora = "vaxx_es", "twitter15", "semeval2016", "fox_comments"
    corpora_of_table = *corpora, "vaxx_eu", "stormfront", "gfold", "misogyny"
    studies = [_study(NEW, "convote_unseen", encoder=("ling", "gat"))]
    for corpus in corpora_of_table:
        studies.append(_study(SHARED, corpus, encoder=TABLE_2))
        studies.append(_study(MEAN, corpus, encoder="gat", attention_speed=0))
    studies.append(_study(NEW, "vaxx_es", encoder=TABLE_2))
    for corpus in ("semeval2016", "semeval2017"):
        studies.append(_study(TEXT, corpus, encoder="ling", word_vectors=word_vectors))
    for option, value in OPTIONS.items():
        for corpus in ("vaxx_eu",) if option in _OF_TYPED_EDGES else corpora[:2]:
            settings = {"encoder": "gat", "seeds": _SEEDS_OF_AN_OPTION, option: value}
            studies.append(_study(option, corpus, **settings))
    studies.append(_study(SEARCH, "vaxx_es", encoder=("ling", "n2v", "gat"), search="budget"))
    return [study._replace(settings={**study.settings, "verdict": False}) for study in studies]


def studies_of_paper_b() -> list[Study]:
    table_6 = {"attention": ("hcnn", "hlstm")}
    return [
        *(_study(SHARED, corpus) for corpus in ("convote", "twitter15", "gfold", "instruments")),
        *(_study(SHARED, corpus, **table_6) for corpus in ("vaxx_es", "fox_comments")),
        _study(NEW, "vaxx_es"),
        *(
            _study(SEARCH, corpus, method="brw", seeds=1, search=True)
            for corpus in ("vaxx_es", "twitter15")
        ),
    ]


def _study(kind: str, corpus: str, **settings: Any) -> Study:
    split = "post" if kind != NEW and corpus in _HAVE_NEW_AUTHORS else None
    return Study(kind, corpus, {"task": _TASKS[corpus], "split": split, **settings})
