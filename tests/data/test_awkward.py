"""The awkward files of the test data, each with its right result."""

import pandas as pd
import pytest

import jaxsocial
from jaxsocial.errors import InputError
from tests.helpers import read

# Posts, users and edges. Unless a folder is listed below, they are 24, 12 and 12.
USUAL = """target-spelling comment-as-edge zero-weight blank-target edgelist-extension nodexl-header
networkx-two-attributes text-in-pieces part-files r-row-names exact-exponent-id matrix-market
numbered-header nested-graph gephi-gexf"""
SIZES = {
    **{name: ({}, (24, 12, 12)) for name in USUAL.split()},
    **{
        name: ({}, (24, 12, 0))
        for name in (
            "train-test-only",
            "json-array",
            "doccano-label-list",
            "rare-class-own-split",
            "mojibake",
            "code-point-escapes",
            "rows-under-header",
            "merged-cells",
            "json-shapes",
        )
    },
    "target-list": ({}, (24, 12, 24)),
    "coded-labels": ({}, (18, 12, 12)),
    "mixed-encodings": ({"encoding": "cp1252,edges=utf-8"}, (24, 12, 12)),
    "utf16-with-utf8": ({"encoding": "utf-16,edges=utf-8"}, (24, 12, 12)),
    "nested-fields": ({"author_column": "user.username"}, (24, 12, 12)),
    "backslash-quotes": ({"backslash_escapes": True}, (24, 12, 12)),
    "no-user-number": ({"edge_columns": "inReplyToUserId"}, (24, 12, 4)),
    "ids-and-handles": ({"edge_columns": "in_reply_to_user_id"}, (24, 12, 12)),
    "link-as-address": (
        {"text_column": "Full Text", "id_column": "Url", "edge_columns": "Retweet of"},
        (24, 12, 12),
    ),
    "mention-forms": ({"mentions": True}, (24, 12, 12)),
    "escaped-newlines": ({"mentions": True}, (24, 12, 12)),
    "guarded-ids": ({"edge_columns": "reply_to_user"}, (24, 12, 12)),
    "spaced-list": (
        {"author_column": "screen_name", "edge_columns": "mentions_screen_name"},
        (24, 19, 36),
    ),
    "ids-within-chat": ({"id_column": "chat,id", "edge_columns": "reply_to_msg_id"}, (24, 12, 11)),
    "rejected-label": ({"author_column": "meta.author", "split": "post"}, (16, 12, 0)),
    "annotation-lists": (
        {
            "text_column": "data.text",
            "author_column": "data.author",
            "label_column": "annotations.result.value.choices",
        },
        (24, 12, 0),
    ),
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
        ("cut-list", "line 13.*cut off"),
        ("ids-within-chat", "--id_column=chat,id"),
        ("missing-value-codes", "--label_map='.a='"),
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


def test_the_findings_of_the_awkward_new_posts(real_data, tmp_path):
    folder, file = real_data / "awkward", tmp_path / "s.csv"
    corpus = jaxsocial.load_corpus(folder / "deleted-text" / "train.csv", task="custom")
    study = jaxsocial.train(corpus, encoder="words", seeds=1, workdir=tmp_path / "w", report=False)
    model = jaxsocial.load_model(study)
    model.predict(folder / "deleted-text" / "new.csv", shares=file)
    assert pd.read_csv(file).set_index("label").counted.yes == pytest.approx(0.1, abs=0.01)
    notes = model.predict(folder / "far-dates" / "new.csv", shares=file, group_by="month").notes
    assert "dated 0001-01" in " ".join(notes) and file.with_suffix(".png").exists()
    changed = folder / "sheet-ids-changed"
    notes = model.predict(changed / "new.csv", labelled=changed / "sheet.csv", shares=file).notes
    assert "16 labelled posts are not scored" in " ".join(notes)
    pile = pd.read_csv(changed / "new.csv", dtype=str)
    more = model.predict(pile, labelled=changed / "sheet.csv", to_label=5).rows
    assert more[0]["draw"].startswith(f"5 of {len(pile) - 20} after 20")
