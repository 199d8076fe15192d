import shutil

import numpy as np
import pytest
from scipy.special import expit

import jaxsocial
from jaxsocial.cli.flags import parse_flags
from jaxsocial.config.jobs import StudyConfig
from jaxsocial.pipeline import best, candidates
from jaxsocial.pipeline.calibration import weigh_by_length, weighed_by_length
from jaxsocial.pipeline.study import plan_study
from jaxsocial.pipeline.text_encoders import suitable_encoders
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.workdir import job_inputs
from jaxsocial.store.checkpoints import load_checkpoint
from tests.helpers import read_predictions, read_results
from tests.jobs import POSTS, arguments, job
from tests.tiny_encoder import write_encoder

TEST = [post for post in POSTS if post["split"] == "test"]
QUICK = "--encoder=best", "--seeds=2", "--n2v_epochs=3"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return f"--text_encoder={write_encoder(tmp_path_factory.mktemp('tiny'))}"


@pytest.fixture(scope="module")
def study(tmp_path_factory, encoder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(best, "_HOPELESS_GAP", 1)
        yield job("run", tmp_path_factory.mktemp("best"), *QUICK, encoder, "--control", "--report")


def planned(folder, *flags, **corpus):
    config = parse_flags(StudyConfig, arguments("run", folder, [*QUICK, *flags], **corpus))
    return plan_study(config, job_inputs(config))[0]


def test_it_finds_the_network_and_says_what_it_picked(study):
    workdir, printed = study
    results = read_results(workdir)
    record, tried = results["models"]["best"], results["models"]["best"]["candidates"]
    assert {"linear", "characters", "frozen", "quadratic", "fine-tuned"} <= set(tried)
    assert {"propagation", "labels", "attention"} <= set(tried)
    assert tried[record["picked"][0]]["is_social"] and f"weights: {record['picked'][0]}" in printed
    assert min(record["test"]) > max(results["models"]["best_text"]["test"]) + 0.15
    assert results["evidence"]["verdict"]["answer"] == "helps"
    assert "The candidates of best" in (workdir / "report.html").read_text(encoding="utf-8")


def test_changing_every_test_label_changes_no_prediction(study, encoder, tmp_path):
    other = {"normal": "hateful", "hateful": "normal"}
    flipped = [post | {"label": other[post["label"]]} if post in TEST else post for post in POSTS]
    again = job("run", tmp_path, *QUICK, encoder, posts=flipped)[0]
    assert read_predictions(again) == read_predictions(study[0])


def test_a_job_that_ended_before_its_models_were_saved_trains_nothing_again(
    study, encoder, tmp_path
):
    workdir = shutil.copytree(study[0], tmp_path / "work")
    shutil.rmtree(workdir / "best")
    assert "best tries" not in job("run", tmp_path, *QUICK, encoder)[1]
    assert read_predictions(workdir) == read_predictions(study[0])
    assert "--gat_units" in job("run", tmp_path, *QUICK, encoder, "--gat_units=9", status=1)[1]
    more = "--encoder=ling", *QUICK[1:], encoder
    assert "name best in --encoder too" in job("run", tmp_path, *more, status=1)[1]


def test_an_export_repeats_the_run_explains_it_and_places_a_newcomer(study, tmp_path):
    workdir = study[0]
    model = jaxsocial.export(workdir, tmp_path / "model")
    posts = [*TEST, {"text": "w1 hint0", "author": "new"}]
    edges = [{"source": "new", "target": f"u{friend}"} for friend in (1, 3, 5)]
    rows = jaxsocial.predict(model, TEST, seed=1).rows
    assert {row["id"]: row["prediction"] for row in rows} == read_predictions(workdir)["best", 1]
    *rows, newcomer = jaxsocial.predict(model, posts, edges=edges, explain=True).rows
    alone = load_checkpoint(workdir / "best_text" / "scored")
    answers = np.argmax(alone.arrays["test"].mean(axis=0) * alone.description["leanings"], axis=1)
    assert [row["text_alone"] for row in rows] == [("normal", "hateful")[one] for one in answers]
    assert newcomer["prediction"] == "hateful"
    assert {newcomer[f"neighbour_{rank}"] for rank in (1, 2, 3)} == {"u1", "u3", "u5"}


def test_propagation_alone_places_and_explains_a_newcomer_and_guesses_no_absent_class(tmp_path):
    stances = {"normal": "favor", "hateful": "against"}
    posts = [post | {"label": stances[post["label"]]} for post in POSTS]
    flags = "--task=stance", "--seeds=1"
    with pytest.MonkeyPatch.context() as patch:
        plan = [{"name": name, "model": name} for name in ("linear", "propagation")]
        patch.setattr(best, "plan_candidates", lambda _: plan)
        workdir = job("run", tmp_path, *QUICK, *flags, posts=posts)[0]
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
    chances, model = expit(np.column_stack([-logits, logits]))[None], TrainedModel({}, {})
    weigh_by_length(model, chances, (rng.random(4000) < true).astype(int), lengths)
    assert np.abs(weighed_by_length(model, chances, lengths)[0, :, 1] - true).mean() < 0.01


def test_the_plan_fits_the_budget_and_the_texts_part_ignores_the_graph(tmp_path, encoder):
    def plan(name, minutes, **corpus):
        flags = encoder, f"--budget_minutes={minutes}"
        return candidates.plan_candidates(planned(tmp_path / name, *flags, **corpus))

    short, long = plan("short", 1), plan("long", 25)
    assert len(short) < len(long) and sum(one["seconds"] for one in short) <= 60
    of_text = [one for one in long if not candidates.Candidate(**one).is_social]
    assert plan("alone", 25, edges=None) == of_text


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("I think that they will win the game tonight", True),
        ("Ich finde, was er da sagt, ist also in Ordnung", False),
        ("No me gusta lo que ha dicho a la prensa", False),
        ("今天的比赛很好看", False),
    ],
)
def test_the_encoder_suits_the_language(tmp_path, text, is_english):
    inputs = planned(tmp_path, posts=[post | {"text": text} for post in POSTS]).inputs
    assert ("multilingual" not in suitable_encoders(inputs)[0]) == is_english
