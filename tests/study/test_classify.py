"""Whole runs of the command on a small generated corpus."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from jaxsocial.data.documents import tokens_to_read
from jaxsocial.estimators.table import estimator_of
from jaxsocial.report.study_tables import study_tables
from jaxsocial.training import sweep
from jaxsocial.training.context import Context
from tests.helpers import data_of, flipped, read_predictions, read_results
from tests.jobs import (
    AS_IN_WHOLE,
    PAPER_MODELS,
    POSTS,
    SMALL_SOCIALIZED,
    job,
    settings_of,
    stored_probabilities,
    uncalibrated,
)

TEST_LABELS = {post["id"]: post["label"] for post in POSTS if post["split"] == "test"}


def study(folder, *flags, **corpus):
    return job("run", folder, *flags, **corpus)[0]


def test_results_agree_with_the_predictions(whole):
    results, predictions = read_results(whole), read_predictions(whole)
    assert (results["format"], results["data"]["simulated"], results["devices"]) == (1, False, 4)
    assert list(results["models"]) == list(PAPER_MODELS)
    for (model, seed), guesses in predictions.items():
        assert list(guesses) == list(TEST_LABELS)
        score = f1_score([*TEST_LABELS.values()], [*guesses.values()], pos_label="hateful")
        assert results["models"][model]["test"][seed] == pytest.approx(score)


def test_the_network_helps_where_it_holds_the_signal(whole):
    results = read_results(whole)
    gat, n2v, ling = (results["models"][name] for name in ("gat", "n2v", "ling"))
    assert min(np.mean(gat["test"]), np.mean(n2v["test"])) > 0.9 > np.mean(ling["test"])
    expected = stats.ttest_ind(gat["test"], ling["test"], equal_var=False).pvalue
    assert gat["welch"]["ling"]["p"] == pytest.approx(expected)
    assert gat["marks"].startswith("*⋄")
    row = next(line for line in study_tables(results).splitlines() if "LING+GAT" in line)
    assert f"{np.mean(gat['test']):.3f} ± {np.std(gat['test'], ddof=1):.3f} *⋄" in row


@pytest.mark.parametrize("encoder", PAPER_MODELS)
def test_checkpoint_alone_gives_the_predictions(whole, encoder):
    predictions = read_predictions(whole)
    for seed, run in enumerate(stored_probabilities(whole, encoder)[0]):
        guesses = np.array(["normal", "hateful"])[run.argmax(axis=1)]
        assert guesses.tolist() == list(predictions[encoder, seed].values())


def test_each_seed_stops_by_itself_and_keeps_its_best(whole):
    models = read_results(whole)["models"]
    assert any(len(set(one["epochs"])) > 1 for one in models.values())
    record = models["ling"]
    stored, labels = stored_probabilities(whole, "ling", "validation")
    for run, curve in zip(stored, record["validation_curves"], strict=True):
        assert f1_score(labels, run.argmax(axis=1)) == pytest.approx(max(curve))


def test_changing_every_test_label_changes_no_prediction(whole, tmp_path):
    """The contract test shows for every estimator that a fit is handed no test label."""
    posts = flipped(POSTS, lambda post: post["id"] in TEST_LABELS)
    again = study(
        tmp_path, "--encoder=frequency,linear,swe", *SMALL_SOCIALIZED, AS_IN_WHOLE, posts=posts
    )
    assert read_predictions(again).items() < read_predictions(whole).items()


def test_a_seed_alone_is_that_seed_in_a_sweep(whole, tmp_path):
    alone = study(tmp_path, "--encoder=gat", "--seeds=1", "--first_seed=4", AS_IN_WHOLE)
    in_sweep = stored_probabilities(whole, "gat")[0][4]
    np.testing.assert_allclose(stored_probabilities(alone, "gat")[0][0], in_sweep, atol=1e-3)


def test_dropping_stopped_seeds_changes_nothing(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "_TOKENS_WORTH_A_COMPILATION", 1)
    dropped = study(tmp_path, "--encoder=ling", AS_IN_WHOLE)
    expected = stored_probabilities(whole, "ling")[0]
    np.testing.assert_allclose(stored_probabilities(dropped, "ling")[0], expected, atol=1e-3)


def test_the_gat_can_read_socialized_vectors(whole, tmp_path):
    flags = "--encoder=gat", "--gat_vectors=brw", *SMALL_SOCIALIZED, "--max_epochs=1"
    workdir = study(tmp_path, *flags)
    under_gat, brw = (uncalibrated(*one).user_vectors for one in ((workdir, "gat"), (whole, "brw")))
    np.testing.assert_array_equal(under_gat, brw)


def test_all_says_why_it_skips(tmp_path):
    anonymous = [post | {"author": None} for post in POSTS]
    results = read_results(study(tmp_path, "--encoder=all", posts=anonymous, edges=None))
    assert list(results["models"]) == ["frequency", "linear", "ling"]
    assert "Skipping gat: the corpus has no edges." in results["notes"]


def test_given_vectors_are_frozen_and_coverage_and_truncation_reported(tmp_path):
    vectors = tmp_path / "glove.txt"
    vectors.write_text("".join(f"w{i} {i} {i % 3}\n" for i in range(16)))
    flags = "--encoder=ling", f"--word_vectors={vectors}", "--max_tokens=5", "--max_epochs=1"
    workdir = study(tmp_path, *flags)
    notes = " ".join(read_results(workdir)["notes"])
    assert "covers 16 of 32 words" in notes and "truncated at --max_tokens=5" in notes
    assert re.search(r"Text cut.*\n.*\nLING .* 28.6% ", study_tables(read_results(workdir)))
    assert "words" in uncalibrated(workdir, "ling").inputs.frozen


def test_a_single_class_model_is_reported_and_ids_stay_text(tmp_path):
    posts = [post | {"id": f"={post['id']}", "text": "same words"} for post in POSTS]
    workdir = study(tmp_path, "--encoder=linear", posts=posts)
    assert "linear predicts a single class" in " ".join(read_results(workdir)["notes"])
    assert all(name.startswith("'=") for name in read_predictions(workdir)["linear", 0])


def test_probabilities_are_calibrated_where_class_weights_would_triple_them():
    rng = np.random.default_rng(0)
    posts = [
        {"text": f"w{rng.integers(9)} w{rng.integers(50)} n{n}", "author": f"u{n}"}
        | {"label": "hateful" if rng.random() < 0.1 else "normal"}
        for n in range(2000)
    ]
    data = data_of(posts)

    def mean_probability(*flags):
        linear = estimator_of("linear", settings_of("--class_weights", *flags))
        model = linear.fit(data.corpus, data.split, Context()).model
        return model.probabilities(data.corpus.posts(data.test.rows))[..., 1].mean()

    assert mean_probability() == pytest.approx(0.1, abs=0.02)
    assert mean_probability("--nocalibrate") > 0.3


@pytest.mark.parametrize(
    ("lengths", "asked", "read"),
    [
        ([20] * 99, None, 100),
        ([20] * 50 + [420] * 50, None, 450),
        ([9000], None, 1000),
        ([9], 5, 5),
    ],
)
def test_the_default_length_follows_the_corpus(lengths, asked, read):
    assert tokens_to_read(np.array(lengths), asked) == read
