"""The awkward files of the test data, each with its right result."""

import pytest

import jaxsocial
from jaxsocial.errors import InputError
from tests.helpers import read

# Posts, users and edges. Unless a folder is listed below, they are 24, 12 and 12.
USUAL = """target-spelling comment-as-edge zero-weight blank-target edgelist-extension nodexl-header
networkx-two-attributes text-in-pieces part-files r-row-names exact-exponent-id matrix-market"""
SIZES = {
    **{name: ({}, (24, 12, 12)) for name in USUAL.split()},
    **{
        name: ({}, (24, 12, 0))
        for name in ("train-test-only", "json-array", "doccano-label-list", "rare-class-own-split")
    },
    "target-list": ({}, (24, 12, 24)),
    "coded-labels": ({}, (18, 12, 12)),
    "mixed-encodings": ({"encoding": "cp1252,edges=utf-8"}, (24, 12, 12)),
    "utf16-with-utf8": ({"encoding": "utf-16,edges=utf-8"}, (24, 12, 12)),
    "nested-fields": ({"author_column": "user.username"}, (24, 12, 12)),
    "backslash-quotes": ({"backslash_escapes": True}, (24, 12, 12)),
}


@pytest.mark.parametrize("name", SIZES)
def test_it_is_read_whole(real_data, name):
    dataset = read(real_data / "awkward" / name, "custom", **SIZES[name][0])[0]
    found = len(dataset.posts), len(dataset.graph.users), dataset.graph.edge_count
    assert found == SIZES[name][1] and set(dataset.classes) in ({"no", "yes"}, {"a", "b", "rare"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("target-rounded", "target.*rounded"),
        ("adjacency-list", "adjacency list"),
        ("headerless-index", "first two columns are not"),
        ("label-NA", "--label_map"),
        ("html-text", "--html"),
        ("backslash-quotes", "--backslash_escapes"),
    ],
)
def test_it_is_refused_with_its_cause(real_data, name, message):
    with pytest.raises(InputError, match=message):
        read(real_data / "awkward" / name, "custom")


@pytest.mark.parametrize(
    "name", ["invisible-marks", "case-folding", "arabic-marks", "html-text", "escaped-text"]
)
def test_its_pairs_have_the_same_tokens(real_data, name):
    settings = {"label_map": "yes=,no=", "html": name == "html-text"}
    corpus = jaxsocial.load_corpus(real_data / "awkward" / name, **settings)._data.corpus
    tokens = list(corpus.documents.spelled())
    assert tokens[::2] == tokens[1::2] and len(tokens) == 8


@pytest.mark.parametrize("name", ["zone-offsets", "zone-names"])
def test_its_times_are_in_the_order_of_its_ids(real_data, name):
    splits = read(real_data / "awkward" / name, "custom", split="time")[0].splits
    assert [row for rows in splits.values() for row in rows.tolist()] == list(range(24))
