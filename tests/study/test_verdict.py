"""The rungs, with `propagation` as the job's model of the network, since it trains at once."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import jaxsocial
from jaxsocial.evaluation.comparison import Gain
from jaxsocial.report.verdict import verdict_of
from jaxsocial.study.verdict.judgement import _answer, shortfall
from tests.helpers import flipped, read_results, two_camps
from tests.jobs import EDGES, POSTS


def study(folder, posts=POSTS, edges=EDGES, corpus=None, **settings):
    edges = [{"source": source, "target": target} for source, target in edges]
    corpus = jaxsocial.load_corpus(posts, edges=edges, **corpus or {})
    settings = {"encoder": "propagation", "seeds": 1, "report": False} | settings
    found = jaxsocial.train(corpus, workdir=folder, **settings)
    return found.results["evidence"]["verdict"]


def rows(workdir):
    return pd.read_csv(workdir / "verdict.csv", dtype=str)


def test_the_verdict_follows_from_its_file(whole):
    verdict, table = read_results(whole)["evidence"]["verdict"], rows(whole)
    assert [*table][:5] == ["id", "author", "label", "text", "with_network"]
    rungs = "text", "with_author", "with_network"
    scores = [f1_score(table.label, table[rung], pos_label="hateful") for rung in rungs]
    assert [verdict[key] for key in rungs] == pytest.approx(scores)
    assert verdict["gain"] == pytest.approx(scores[2] - scores[1])
    comparisons = read_results(whole)["evidence"]["comparisons"]
    for rung, stored in (("with_author", verdict), ("text", comparisons["text"])):
        columns = table.label, table[rung], table.with_network, table.author
        again = jaxsocial.compare(*columns, "f1:hateful")
        assert again == pytest.approx([stored[key] for key in again._fields])


def test_flipping_every_test_label_changes_no_rung(tmp_path):
    assert study(tmp_path / "a", control=None)["answer"] == "helps"
    posts = flipped(POSTS, lambda post: post["split"] == "test")
    assert study(tmp_path / "b", posts)["answer"] == "hurts"
    first, second = (rows(tmp_path / name) for name in "ab")
    assert first[["text", "with_network"]].equals(second[["text", "with_network"]])
    assert "control" in first and "control" not in second


@pytest.mark.parametrize("sign", "@#")
def test_a_graph_that_only_repeats_the_text_does_not_help(tmp_path, sign):
    rng, posts, edges = np.random.default_rng(0), [], []
    for number in range(2000):
        camp, words = number % 2, " ".join(f"w{n}" for n in rng.integers(500, size=15))
        name = f"x{2 * rng.integers(150) + (camp + (rng.random() < 0.1)) % 2}"
        posts.append(
            {
                "text": f"{words} {sign}{name}",
                "author": f"u{number}",
                "label": ("normal", "hateful")[camp],
            }
        )
        edges.append((f"u{number}", name))
    verdict = study(tmp_path, posts, edges)
    assert verdict["answer"] == "no_gain" and verdict["text"] > 0.8


def test_labels_that_follow_the_author_on_a_random_graph_are_not_the_network(tmp_path):
    rng = np.random.default_rng(0)
    posts = two_camps(users=100, posts=1200)[0]
    edges = [(f"u{a}", f"u{b}") for a, b in rng.integers(100, size=(400, 2))]
    verdict = study(tmp_path, posts, edges, {"split": "post"})
    assert verdict["answer"] == "not_the_network" and verdict["against"] == "with_author"
    assert verdict["with_author"] > verdict["text"] + 0.2 and "control" not in verdict


def test_a_baseline_that_knows_the_labels_leaves_the_network_nothing(tmp_path):
    table = pd.DataFrame(
        {"ID": post["id"], "P_Hateful": 0.1 + 0.8 * (post["label"] == "hateful")} for post in POSTS
    )
    table.to_csv(file := tmp_path / "mine.csv", sep=";", decimal=",", index=False)
    verdict = study(tmp_path / "w", baseline=file)
    assert verdict["text"] == 1 and verdict["answer"] == "no_gain"
    pd.DataFrame(POSTS).rename(columns={"label": "prediction"}).to_csv(file)
    assert study(tmp_path / "w", baseline=file)["text"] == 1
    assert study(tmp_path / "w", seeds=2)["baseline"] == 1
    for wrong, message in (
        (table[:-1], "lacks 1 of the 120 validation and test posts"),
        (table.assign(P_Hateful=7), "between 0 and 1"),
        (table.rename(columns={"P_Hateful": "score"}), "such as p_normal"),
        (pd.concat([table, table.assign(P_Hateful=0.5)]), "other predictions above"),
    ):
        wrong.to_csv(file, index=False)
        with pytest.raises(jaxsocial.InputError, match=message):
            study(tmp_path / "new", baseline=file)
    assert not (tmp_path / "new").exists()


def test_a_network_with_no_weight_is_said_to_have_none_and_gives_no_bound(tmp_path):
    linked = {post["author"] for post in POSTS if post["split"] == "test"} - {None}
    verdict = study(tmp_path, edges=[(min(linked), max(linked))])
    assert verdict["reason"] == "no_weight" and verdict["answer"] == "no_gain"
    assert "no weight" in verdict["sentence"] and "+0.000" not in verdict["sentence"]
    assert "test authors have no edges" in verdict["sentence"]
    assert "Only 25 validation authors" in verdict["sentence"]


def test_noverdict_leaves_the_work_and_the_file_out(tmp_path):
    study(tmp_path)
    assert study(tmp_path, verdict=False)["answer"] == "untested"
    assert not (tmp_path / "verdict.csv").exists()


SURE, UNSURE, SMALL, LOSS = (
    Gain(0.2, 0.1, 0.3, 0),
    Gain(0.047, -0.055, 0.145, 0.4),
    Gain(0, -0.01, 0.012, 1),
    Gain(-0.2, -0.3, -0.1, 0),
)


@pytest.mark.parametrize(
    ("gains", "authors", "answer"),
    [
        ({"text": SURE, "control": SURE}, 10, "helps"),
        ({"text": SURE, "control": SURE}, 9, "too_few_authors"),
        ({"text": SURE, "control": UNSURE}, 99, "not_the_network"),
        ({"text": SURE, "with_author": SMALL}, 99, "not_the_network"),
        ({"text": SURE, "with_author": SURE}, 99, "uncontrolled"),
        ({"text": UNSURE, "control": SURE}, 99, "no_gain"),
        ({"text": LOSS}, 99, "hurts"),
    ],
)
def test_only_a_gain_over_every_rung_and_the_control_is_credited(gains, authors, answer):
    assert _answer(gains, authors)[0] == answer


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        (UNSURE, r"cannot tell.*about 230 test authors.*--folds=5 would test all 120"),
        (SMALL, "adds at most 0.012"),
    ],
)
def test_the_words_match_the_interval(whole, gain, words):
    results = read_results(whole)
    results["evidence"]["comparisons"]["text"] = gain._asdict()
    results["evidence"]["verdict"] |= {
        "answer": "no_gain",
        "against": "text",
        **shortfall(gain, 25),
    }
    assert re.search(words, " ".join(verdict_of(results)))
