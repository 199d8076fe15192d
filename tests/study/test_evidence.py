from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from jaxsocial.report import writing
from tests.helpers import read_predictions, read_results
from tests.jobs import EDGES, POSTS, job


def test_a_network_with_signal_helps_and_its_permutation_does_not(whole):
    results = read_results(whole)
    evidence, name = results["evidence"], next(iter(results["evidence"]["controls"]))
    assert evidence["verdict"]["answer"] == "helps"
    assert evidence["verdict"]["sentence"].startswith("The network helps.")
    assert list(evidence["gains"]) == ["random", "pv", "n2v", "swe", "brw", "gat"]
    gain, control = evidence["gains"][name], evidence["controls"][name]
    assert gain["gain"] == pytest.approx(results["models"][name]["welch"]["ling"]["difference"])
    assert 0 < gain["low"] < gain["gain"] < gain["high"] and gain["p_holm"] > gain["p"]
    assert np.mean(control["test"]) < 0.8 and control["edges_kept"] < 0.15
    assert "seen" not in evidence["authors"] and evidence["links"]["other"]["agreement"] == 1
    assert list(evidence["rungs"]) == ["text", "with_author", "with_network", "control"]


def test_seen_authors_and_false_positives_against_counting(tmp_path):
    posts = [post | {"author": "u0"} if n % 7 == 0 else post for n, post in enumerate(POSTS)]
    workdir, printed = job("run", tmp_path, "--encoder=linear", posts=posts)
    evidence, guesses = read_results(workdir)["evidence"], read_predictions(workdir)["linear", 0]
    test = [post for post in posts if post["split"] == "test"]
    seen = [post for post in test if post["author"] == "u0"]
    assert f"Warning: {len(seen)} of {len(test)} test posts are by authors" in printed
    score = f1_score(
        [p["label"] for p in seen], [guesses[p["id"]] for p in seen], pos_label="hateful"
    )
    assert evidence["authors"]["seen"]["test"]["linear"][0] == pytest.approx(score)

    hateful = {post["author"] for post in posts if post["label"] == "hateful"}
    near = {a for edge in EDGES for a, b in (edge, edge[::-1]) if b in hateful and a != b}
    flags = [
        guesses[p["id"]] == "hateful"
        for p in test
        if p["label"] == "normal" and p["author"] in near
    ]
    expected = {"posts": len(flags), "rate": {"linear": pytest.approx(np.mean(flags))}}
    assert evidence["false_positives"]["with"] == expected


def test_cross_validation_tests_every_post_and_controls_every_fold(tmp_path, monkeypatch):
    def only_of_the_whole(config):
        return "fold-" in Path(config.workdir).name or write_report(config)

    write_report = writing.write_report
    monkeypatch.setattr(writing, "write_report", only_of_the_whole)
    flags = "--encoder=propagation", "--folds=2", "--report", "--seeds=2"
    workdir, _ = job("run", tmp_path, *flags, control=None)
    results, guesses = read_results(workdir), read_predictions(workdir)["propagation", 1]
    score = f1_score(
        [p["label"] for p in POSTS], [guesses[p["id"]] for p in POSTS], pos_label="hateful"
    )
    assert results["models"]["propagation"]["test"][1] == pytest.approx(score)
    assert results["evidence"]["verdict"]["answer"] == "helps"
    assert read_predictions(workdir / "fold-2")["propagation", 1].items() <= guesses.items()
    assert "Training" not in job("run", tmp_path, *flags, "--noreport", control=None)[1]
    assert read_results(workdir)["evidence"] == results["evidence"]
