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
}
_HAVE_NEW_AUTHORS = "vaxx_es", "vaxx_eu", "convote_unseen"  # in their own test splits
_OF_TYPED_EDGES = "edge_weights", "edge_types"  # only vaxx_eu has several types, and so weights
_MIN_LINKS = {"vaxx_eu": 10}  # paper A, too, leaves out outsiders whom few authors link to
_FEW_SEEDS = 4
_GRIDS = {
    "grid_walks": (5, 10, 20),
    "grid_walk_length": (20, 60),
    "grid_p": (0.5, 1, 2),
    "grid_q": (0.5, 1, 2),
    "grid_alpha": (0, 0.12, 0.24),
    "grid_beta": (-0.9, 0.5),
}


class Study(NamedTuple):
    kind: str
    corpus: str
    settings: Mapping[str, Any]

    @property
    def name(self) -> str:
        return f"{self.corpus}-{self.kind}"


def studies_of_paper_a(word_vectors: str | None) -> list[Study]:
    with_homophily = "vaxx_es", "twitter15"
    others = "vaxx_eu", "semeval2016", "fox_comments", "stormfront", "gfold", "misogyny"
    text_only = {"encoder": "ling", "word_vectors": word_vectors}
    of_text = [
        _study(TEXT, "semeval2016", **text_only),
        _study(TEXT, "semeval2017", **text_only, seeds=_FEW_SEEDS),
    ]
    studies = [
        *(of_text if word_vectors else ()),  # first, so that a wrong path stops no later study
        *(_study(SHARED, corpus, encoder=TABLE_2) for corpus in (*with_homophily, *others)),
        *(_study(MEAN, corpus, encoder="gat", attention_speed=0) for corpus in with_homophily),
        _study(NEW, "convote_unseen", encoder=("ling", "gat")),
        _study(SEARCH, "vaxx_es", encoder=("n2v", "gat"), search="budget"),
    ]
    for option, value in OPTIONS.items():
        corpus = "vaxx_eu" if option in _OF_TYPED_EDGES else "vaxx_es"
        studies.append(_study(option, corpus, encoder="gat", seeds=_FEW_SEEDS, **{option: value}))
    return [study._replace(settings={**study.settings, "verdict": False}) for study in studies]


def studies_of_paper_b() -> list[Study]:
    table_6 = {"attention": ("hcnn", "hlstm")}
    figure_1 = {"method": "brw", "seeds": 1, "search": True, **_GRIDS}
    return [
        *(_study(SHARED, corpus) for corpus in ("convote", "twitter15", "gfold", "semeval2016")),
        *(_study(SHARED, corpus, **table_6) for corpus in ("vaxx_es", "fox_comments")),
        _study(NEW, "vaxx_es"),
        *(_study(SEARCH, corpus, **figure_1) for corpus in ("vaxx_es", "twitter15")),
    ]


def _study(kind: str, corpus: str, **settings: Any) -> Study:
    split = "post" if kind != NEW and corpus in _HAVE_NEW_AUTHORS else None
    reading = {"task": _TASKS[corpus], "split": split, "min_links": _MIN_LINKS.get(corpus)}
    return Study(kind, corpus, reading | settings)
