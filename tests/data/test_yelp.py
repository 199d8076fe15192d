import json

import numpy as np
import pytest

from jaxsocial.cli.prepare import main
from jaxsocial.data.seeded_splits import split_within_authors
from tests.helpers import read

REVIEWS = [
    {"review_id": f"r{i}", "user_id": f"u{i % 3}", "stars": i % 5 + 1, "text": f"good\n{i} é"}
    for i in range(30)
]
FRIENDS = {"u0": ["u1", "silent"], "u1": ["u0", "u2"], "u2": [], "silent": ["u0"]}


def prepare(folder, reviews=REVIEWS, friends=FRIENDS):
    users = [{"user_id": user, "friends": own} for user, own in friends.items()]
    for kind, rows in (("review", reviews), ("user", users)):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (folder / f"yelp_academic_dataset_{kind}.json").write_text(lines)
    return main(["--source=yelp", f"--input={folder}", f"--output={folder / 'corpus'}"])


@pytest.mark.parametrize("release", ["old", "new"])
def test_both_releases_give_the_corpus(tmp_path, capsys, release):
    reviews, friends = REVIEWS, FRIENDS
    if release == "new":
        reviews = [review | {"stars": float(review["stars"])} for review in REVIEWS]
        friends = {user: ", ".join(own) or "None" for user, own in FRIENDS.items()}
    assert prepare(tmp_path, reviews, friends) == 0
    assert "2 entries with a user who wrote no review" in capsys.readouterr().out
    corpus = read(tmp_path / "corpus", "ratings")[0]
    assert [(p.id, p.author, p.label, p.text) for p in corpus.posts] == [
        (r["review_id"], r["user_id"], str(r["stars"]), r["text"]) for r in REVIEWS
    ]
    assert corpus.graph.degrees.tolist() == [1, 2, 1]
    assert np.bincount(corpus.authors[corpus.splits["train"]]).tolist() == [8, 8, 8]


def test_a_bad_review_is_named_and_nothing_is_written(tmp_path, capsys):
    assert prepare(tmp_path, [*REVIEWS, REVIEWS[0] | {"stars": 3.5}]) == 1
    assert "line 31: stars must be" in capsys.readouterr().err
    assert not (tmp_path / "corpus").exists()


def test_an_existing_corpus_is_not_replaced(tmp_path, capsys):
    assert (prepare(tmp_path), prepare(tmp_path)) == (0, 1)
    assert "exists already" in capsys.readouterr().err


def test_the_split_keeps_its_shares_where_every_author_wrote_one_post():
    shares = np.bincount(split_within_authors(np.arange(20_000), seed=0)) / 20_000
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.01)
