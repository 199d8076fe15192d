import shutil
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import jaxsocial
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import ON_REQUEST
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings.model_files import ModelFiles
from jaxsocial.estimators.ensemble import best, budget
from jaxsocial.estimators.ensemble.budget import Planner
from jaxsocial.estimators.ensemble.candidates import quick_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.text_encoders import suitable_encoders
from jaxsocial.evaluation.length_weighting import LengthWeighting
from jaxsocial.training.context import Context
from tests.helpers import data_of, read_predictions, read_results
from tests.jobs import EDGES, POSTS, TEST, job, settings_of
from tests.tiny_encoder import write_encoder

QUICK = "--encoder=best", "--seeds=2"
WHY_POINTLESS = best._why_pointless


@pytest.fixture(scope="module", autouse=True)
def fine_tunes_a_random_encoder_on_few_posts():
    hopeful = mock.patch.object(best, "_why_pointless", lambda *_: None)
    with mock.patch.object(budget, "_LEAST_TO_TUNE", 0), hopeful:
        yield


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return f"--text_encoder={write_encoder(tmp_path_factory.mktemp('tiny'))}"


@pytest.fixture(scope="module")
def study(tmp_path_factory, encoder):
    return job("run", tmp_path_factory.mktemp("best"), *QUICK, encoder, "--control", "--report")


def test_it_finds_the_network_and_says_what_it_picked(study):
    workdir, printed = study
    results = read_results(workdir)
    record, tried = results["models"]["best"], results["models"]["best"]["candidates"]
    assert {"words", "characters", "contacts", "spectrum", "propagation", "fine-tuned"} < set(tried)
    assert -1 < printed.find("Provisional result") < printed.find("Fitting quadratic")
    assert tried[record["picked"][0]]["is_social"] and f"weights: {record['picked'][0]}" in printed
    assert min(record["test"]) > max(results["models"]["best_text"]["test"]) + 0.15
    assert results["evidence"]["verdict"]["answer"] == "helps"
    assert "The candidates of best" in (workdir / "report.html").read_text(encoding="utf-8")


def test_best_is_the_top_rung_and_best_text_the_lowest(study):
    verdict, predictions = pd.read_csv(study[0] / "verdict.csv"), read_predictions(study[0])
    assert verdict.with_network.tolist() == [*predictions["best", 0].values()]
    assert verdict.text.tolist() == [*predictions["best_text", 0].values()]


def test_a_job_that_ended_before_its_models_were_saved_trains_nothing_again(
    study, encoder, tmp_path
):
    workdir = shutil.copytree(study[0], tmp_path / "work")
    shutil.rmtree(workdir / "best")
    assert "Fitting" not in job("run", tmp_path, *QUICK, encoder)[1]
    assert read_predictions(workdir) == read_predictions(study[0])
    assert "--n2v_length" in job("run", tmp_path, *QUICK, encoder, "--n2v_length=9", status=1)[1]
    more = "--encoder=ling", *QUICK[1:], encoder
    assert "name best in --encoder too" in job("run", tmp_path, *more, status=1)[1]


def test_an_encoder_that_adds_nothing_is_not_fine_tuned(study, encoder, tmp_path, monkeypatch):
    workdir = shutil.copytree(study[0], tmp_path / "work")
    shutil.rmtree(workdir / "best")
    monkeypatch.setattr(best, "_why_pointless", WHY_POINTLESS)
    job("run", tmp_path, *QUICK, encoder)
    assert "adds nothing" in read_results(workdir)["models"]["best"]["untried"]["fine-tuned"]


def test_a_larger_budget_carries_on_and_ends_where_it_would_have(study, encoder, tmp_path):
    workdir, printed = job("run", tmp_path, *QUICK, encoder, "--budget_minutes=0.1")
    assert "Fitting words" in printed and "Fitting quadratic" not in printed
    printed = job("run", tmp_path, *QUICK, encoder)[1]
    assert "Fitting words" not in printed and "Fitting quadratic" in printed
    assert read_predictions(workdir) == read_predictions(study[0])


def test_an_export_repeats_the_run_explains_it_and_places_a_newcomer(study, tmp_path):
    workdir = study[0]
    with pytest.raises(jaxsocial.InputError, match=r"holds users.*--personal_data"):
        jaxsocial.export(workdir, tmp_path / "model")
    model = jaxsocial.export(workdir, tmp_path / "model", personal_data=True)
    posts = [*TEST, {"text": "w1 hint0", "author": "new"}]
    edges = [{"source": "new", "target": f"u{friend}"} for friend in (1, 3, 5)]
    rows = jaxsocial.predict(model, TEST, seed=1).rows
    assert {row["id"]: row["prediction"] for row in rows} == read_predictions(workdir)["best", 1]
    *rows, newcomer = jaxsocial.predict(model, posts, edges=edges, explain=True).rows
    assert [row["text_alone"] for row in rows] == [
        *read_predictions(workdir)["best_text", 0].values()
    ]
    assert newcomer["prediction"] == "hateful"
    assert {newcomer[f"neighbour_{rank}"] for rank in (1, 2, 3)} == {"u1", "u3", "u5"}


def test_propagation_alone_places_and_explains_a_newcomer_and_guesses_no_absent_class(tmp_path):
    stances = {"normal": "favor", "hateful": "against"}
    posts = [post | {"label": stances[post["label"]]} for post in POSTS]
    flags = "--encoder=propagation", "--task=stance", "--seeds=1"
    workdir = job("run", tmp_path, *flags, posts=posts)[0]
    edges = [{"source": "new", "target": f"u{friend}"} for friend in (1, 3, 5)]
    asked = [{"text": "w1", "author": author} for author in ("new", "stranger")]
    newcomer, stranger = jaxsocial.predict(workdir, asked, edges=edges, explain=True).rows
    assert newcomer["p_against"] > 0.8 > stranger["p_against"]
    assert {newcomer[f"neighbour_{rank}"] for rank in (1, 2, 3)} == {"u1", "u3", "u5"}
    assert newcomer["own_weight"] == 0 and stranger["neighbour_1"] is None
    assert newcomer["p_neutral"] + stranger["p_neutral"] < 1e-3


@pytest.mark.parametrize("power", [0, 0.5])
def test_long_posts_are_trusted_more_only_if_they_earn_it(power):
    rng = np.random.default_rng(0)
    lengths, logits = np.exp(rng.uniform(0, 7, 4000)).astype(int), rng.normal(size=4000)
    true = expit(logits * ((lengths + 1) / (np.median(lengths) + 1)) ** power)
    found = expit(np.column_stack([-logits, logits]))
    weighting = LengthWeighting.fit(found, (rng.random(4000) < true).astype(int), lengths)
    assert np.abs(weighting.apply(found, lengths)[:, 1] - true).mean() < 0.01


def test_the_plan_fits_the_budget(encoder):
    data = data_of(POSTS, EDGES, ON_REQUEST)
    labelled = FoldedSplit.of(data.corpus, data.split, Context())
    quick, names = quick_candidates(data.corpus, labelled), []
    for minutes in (0.1, 0.5, 25):
        settings = settings_of(*QUICK, encoder, f"--budget_minutes={minutes}")
        planner = Planner(settings, data.corpus, labelled, Context([0, 1]))
        slower = planner.slower(quick)
        assert sum(map(planner.seconds, [*quick, *slower])) <= 60 * minutes
        names.append({one.name for one in slower})
    assert names[0] < names[1] < names[2] and "fine-tuned" in names[2]


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("I think that they will win the game tonight", True),
        ("Ich finde, was er da sagt, ist also in Ordnung", False),
        ("No me gusta lo que ha dicho a la prensa", False),
        ("今天的比赛很好看", False),
    ],
)
def test_the_encoder_suits_the_language(text, is_english):
    suitable = suitable_encoders(None, Documents.from_texts([text], Tokenizer()))
    assert ("multilingual" not in suitable[0]) == is_english


def test_an_encoder_that_could_not_be_fetched_is_tried_by_the_next_command(tmp_path, monkeypatch):
    def unreachable(name):
        raise jaxsocial.InputError("the hub is down")

    flags = *QUICK, f"--text_encoder={write_encoder(tmp_path / 'tiny')}", "--max_epochs=1"
    with monkeypatch.context() as patch:
        patch.setattr(ModelFiles, "fetch", unreachable)
        workdir, printed = job("run", tmp_path, *flags, "--budget_minutes=0.7", edges=None)
    assert "best does not try frozen tiny: the hub is down" in printed
    printed = job("run", tmp_path, *flags, "--budget_minutes=0.7", edges=None)[1]
    assert "hub is down" not in printed and "Fitting words" not in printed
    assert "frozen tiny" in read_results(workdir)["models"]["best"]["candidates"]

    monkeypatch.setattr(ModelFiles, "fetch", unreachable)
    assert "hub is" not in job("run", tmp_path, *flags, "--budget_minutes=0.7", edges=None)[1]
    shutil.rmtree(workdir / "progress")
    printed = job("run", tmp_path, *flags, "--budget_minutes=0.7", edges=None, status=1)[1]
    assert "its finished model stays" in printed
    assert "frozen tiny" in read_results(workdir)["models"]["best"]["candidates"]


def test_a_small_budget_drops_characters_and_few_labels_get_no_encoder(monkeypatch):
    def planner(posts, minutes):
        data, context = data_of(posts, EDGES, ON_REQUEST), Context()
        split = FoldedSplit.of(data.corpus, data.split, context)
        settings = settings_of("--encoder=best", f"--budget_minutes={minutes}")
        return Planner(settings, data.corpus, split, context), quick_candidates(data.corpus, split)

    monkeypatch.setattr(ModelFiles, "__init__", lambda *_: pytest.fail("it asks the hub"))
    few, quick = planner(POSTS[:100], 100)
    assert few.affordable(quick) == quick and [one.name for one in few.slower(quick)] == ["walks"]
    hurried, quick = planner([post | {"text": f"{post['text']} " * 900} for post in POSTS], 0.4)
    assert [one.name for one in quick if one not in hurried.affordable(quick)] == ["characters"]
