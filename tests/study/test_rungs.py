"""The rungs that the verdict scores are the models that a workdir serves."""

import json

import numpy as np
import pandas as pd
import pytest

import jaxsocial
from jaxsocial.report import writing
from tests.helpers import read_results, two_camps
from tests.jobs import EDGES, POSTS, TEST, job, stored_model

STRANGERS = [post | {"author": f"new {post['id']}"} for post in TEST]
# Few posts are hateful, so each rung has decision weights of its own. A third of the users have no
# edges, and half of the test authors have training posts.
RARE = [
    post | {"label": "normal"} if int(post["id"][1:]) % 200 % 4 == 3 else post
    for post in two_camps(users=200, posts=1000)[0]
]
RARE = [p | {"split": "train"} if int(p["id"][1:]) < 100 else p for p in RARE]
SPARSE = [(f"u{a}", f"u{(a + 4 * k) % 132}") for a in range(132) for k in (1, 2, 5)]


def answers(model, posts, **settings):
    return [row["prediction"] for row in jaxsocial.predict(model, posts, **settings).rows]


def train(folder, posts=POSTS, edges=EDGES, corpus=None, **settings):
    edges = [dict(zip(("source", "target", "type"), edge, strict=False)) for edge in edges]
    corpus = jaxsocial.load_corpus(posts, edges=edges, **corpus or {})
    settings = {"encoder": "spectrum", "seeds": 1, "report": False, "control": False} | settings
    return jaxsocial.train(corpus, workdir=folder, **settings)


@pytest.fixture(scope="module")
def rare(tmp_path_factory):
    return train(tmp_path_factory.mktemp("rare"), RARE, SPARSE).workdir


def test_a_job_of_the_papers_models_serves_its_top_rung(whole):
    verdict = pd.read_csv(whole / "verdict.csv")
    assert answers(whole, TEST) == [*verdict.with_network]
    assert answers(whole, STRANGERS) == answers(whole, TEST, encoder="text") == [*verdict.text]
    assert jaxsocial.load_model(whole).encoder == "with_network"
    assert jaxsocial.load_model(whole, seed=1).encoder in read_results(whole)["models"]


def test_each_rung_gives_its_column_and_falls_back_with_the_lower_ones_decisions(rare):
    test, verdict = (
        [post for post in RARE if post["split"] == "test"],
        pd.read_csv(rare / "verdict.csv"),
    )
    for rung in ("text", "with_author", "with_network"):
        assert answers(rare, test, encoder=rung) == [*verdict[rung]]
    strangers = [post | {"author": f"new {post['id']}"} for post in test]
    rows = pd.DataFrame(jaxsocial.predict(rare, strangers, explain=True).rows)
    assert [*rows.prediction] == [*rows.text_alone] == [*verdict.text]
    by_top = rows[["p_normal", "p_hateful"]] * stored_model(rare, "with_network").class_weights
    assert [*by_top.idxmax(axis=1).str[2:]] != [*verdict.text]


def test_an_export_has_its_rung_and_those_below_and_the_text_rung_knows_nobody(rare, tmp_path):
    with pytest.raises(jaxsocial.InputError, match=r"--personal_data.*--encoder=text"):
        jaxsocial.export(rare, tmp_path / "top")
    top = jaxsocial.export(rare, tmp_path / "top", personal_data=True, threshold="f1")
    text = jaxsocial.export(rare, tmp_path / "text", encoder="text")
    assert answers(top, RARE) == answers(rare, RARE, threshold="f1")
    assert (
        answers(text, RARE)
        == answers(top, RARE, encoder="text")
        == answers(rare, RARE, encoder="text")
    )
    assert not stored_model(text, "text").contents.users
    score = read_results(rare)["evidence"]["verdict"]["text"]
    assert f"scores {score:.3f}" in (text / "MODEL_CARD.md").read_text(encoding="utf-8")
    with pytest.raises(jaxsocial.InputError, match="has only text"):
        jaxsocial.load_model(text, "with_network")


def test_the_verdict_names_only_members_that_have_weight(whole):
    evidence = read_results(whole)["evidence"]
    verdict, weights = evidence["verdict"], evidence["rungs"]["with_network"]["weights"]
    assert verdict["members"] and min(weights.values()) > 0
    assert {*verdict["members"]} == weights.keys() - evidence["rungs"]["with_author"][
        "weights"
    ].keys()
    assert verdict["model"] in (None, *verdict["members"])
    for name in ("n2v", "gat", "contacts", "spectrum", "propagation"):
        assert (f"{name} " in verdict["sentence"]) == (name in weights)


def test_a_trained_model_with_weight_is_served_with_its_given_words(tmp_path):
    """Only the given vectors tell the label of a word that a single author uses."""
    words = dict(
        zip((f"own{n}" for n in np.random.default_rng(0).permutation(300)), POSTS, strict=True)
    )
    posts = [post | {"text": f"w1 {word}"} for word, post in words.items()]
    lines = (f"{word} {int(post['label'] == 'hateful')} 1\n" for word, post in words.items())
    (tmp_path / "glove.txt").write_text("w1 0 0\n" + "".join(lines))
    flags = "--encoder=ling,spectrum", f"--word_vectors={tmp_path / 'glove.txt'}", "--verdict"
    workdir = job("run", tmp_path, *flags, "--seeds=1", posts=posts)[0]
    test, verdict = (
        [post for post in posts if post["split"] == "test"],
        pd.read_csv(workdir / "verdict.csv"),
    )
    assert read_results(workdir)["evidence"]["rungs"]["text"]["weights"]["ling"] > 0.5
    exported = jaxsocial.export(workdir, tmp_path / "model", encoder="text")
    assert answers(exported, test) == [*verdict.text] == [*verdict.label]


def test_a_baseline_is_in_the_verdict_but_not_in_what_is_served(tmp_path):
    pd.DataFrame(POSTS).rename(columns={"label": "prediction"}).to_csv(tmp_path / "mine.csv")
    without = train(tmp_path / "w").results["evidence"]["verdict"]["with_network"]
    study = train(tmp_path / "w", baseline=tmp_path / "mine.csv")
    assert study.results["evidence"]["verdict"]["text"] == 1
    assert (
        jaxsocial.predict(study, TEST).score == without and f"scores {without:.3f}" in study.verdict
    )


def test_cross_validation_serves_rungs_that_have_learned_from_every_post(tmp_path):
    study = train(tmp_path, corpus={"folds": 2})
    predicted = jaxsocial.predict(study, POSTS)
    assert "with_network, a stack of" in predicted.notes[0]
    assert (
        np.mean(
            [
                row["prediction"] == post["label"]
                for row, post in zip(predicted.rows, POSTS, strict=True)
            ]
        )
        > 0.9
    )
    assert (
        study.results["saved_rungs"]["test"]["text"] == study.results["evidence"]["verdict"]["text"]
    )


@pytest.mark.parametrize("first", [{"encoder": "contacts", "verdict": False}, {}])
def test_other_types_of_edge_are_refused_if_a_stored_model_or_rung_reads_them(tmp_path, first):
    typed, swapped = ([(*edge, "ab"[(n + k) % 2]) for n, edge in enumerate(EDGES)] for k in (0, 1))
    before = train(tmp_path, edges=typed, **first).results
    with pytest.raises(jaxsocial.InputError, match="a job with other edge types"):
        train(tmp_path, edges=swapped, encoder="words", verdict=not first)
    assert read_results(tmp_path) == json.loads(json.dumps(before))


def test_no_output_is_older_than_the_results(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def files():
        return {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*") if path.is_file()}

    train(tmp_path, report=True)
    (tmp_path / "methods.txt").write_text("my own words")
    before = files()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "write_report", interrupt)
        train(tmp_path, encoder="words", report=True)
    assert files() == before
    train(tmp_path, encoder="words", verdict=False)
    assert files().keys() == {
        "results.json",
        "predictions.csv",
        "study.flags",
        "methods-kept-1.txt",
    }
    assert not [*tmp_path.glob("figures/*"), *tmp_path.glob("with_network"), *tmp_path.glob("text")]
    assert jaxsocial.load_model(tmp_path).encoder == "spectrum"


def test_a_folder_of_the_users_own_named_like_a_rung_is_left_alone(tmp_path):
    own = [tmp_path / "work" / "text" / name / "mine.txt" for name in ("checkpoint", "scored")]
    for file in own:
        file.parent.mkdir(parents=True)
        file.write_text("mine")
    printed = job("run", tmp_path, "--encoder=spectrum", "--verdict", status=1)[1]
    assert "holds text, which is not from this job" in printed
    job("run", tmp_path, "--encoder=words")
    assert all(file.exists() for file in own)
