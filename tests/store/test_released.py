"""Workdirs and exports of each release, written by that release's code from git's history."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.store.results import LATER_SETTINGS
from tests.helpers import read_predictions, read_results, write_corpus
from tests.jobs import EDGES, POSTS, SMALL, TEST
from tests.tiny_encoder import write_encoder

RUN = "run", *SMALL["run"], "--data=camps", "--max_epochs=3"
ONCE = *RUN, "--seeds=1", "--max_epochs=1", "--n2v_epochs=1"
EXTENDED = "--neighbour_labels --fallback --class_weights --calibrate --characters --directed"
EMBED = "embed", *SMALL["embed"], "--data=camps", "--lambda=0.1"
BEST = "--encoder=best", "--text_encoder=tiny"
# By commit and name: the arguments, the models to apply, and the training in which to stop once.
JOBS = {
    "466c080": {
        "paper": ([*ONCE, "--encoder=linear,n2v,gat"], ["linear", "n2v", "gat"], None),
        "extended": ([*ONCE, "--encoder=linear,gat", *EXTENDED.split()], ["linear", "gat"], None),
        "best": ([*ONCE, *BEST, "--budget_minutes=1.5"], ["best"], None),
        "embed": ([*EMBED, "--method=swe"], [], None),
    },
    "df72e15": {
        "paper": ([*RUN, "--encoder=gat", "--control"], ["gat"], "gat/seeds"),
        "best": ([*RUN, *BEST, "--budget_minutes=0.5", "--control"], ["best_text", "best"], None),
        "embed": ([*EMBED, "--method=brw", "--epochs=8"], [], "brw*"),
    },
}
NEW_POSTS = [*POSTS[6:10], {"id": "a", "text": "w1 hint0", "author": "new"}, {"text": "w2"}]
NEW_EDGES = [{"source": "new", "target": f"u{friend}"} for friend in (1, 3, 5)]


def write_inputs(folder):
    write_corpus(folder / "camps", POSTS, EDGES)
    write_encoder(folder / "tiny")


def run_release(folder, commit, **export):
    here = Path(__file__).parent
    archive = ["git", "archive", f"--output={folder / 'code.zip'}", commit, "jaxsocial"]
    if not shutil.which("git") or subprocess.run(archive, cwd=here.parents[1]).returncode:
        give_up = pytest.fail if os.getenv("CI") else pytest.skip
        give_up(f"this checkout lacks commit {commit}. Fetch the whole history.")
    shutil.unpack_archive(folder / "code.zip", folder / "code")
    write_inputs(folder)
    plan = {"jobs": JOBS[commit], "posts": NEW_POSTS, "edges": NEW_EDGES, "export": export}
    (folder / "jobs.json").write_text(json.dumps(plan))
    environment = os.environ | {"PYTHONPATH": str(folder / "code")}
    subprocess.run(
        [sys.executable, here / "released_jobs.py"], cwd=folder, env=environment, check=True
    )
    return folder


@pytest.fixture(scope="module")
def release_0_2(tmp_path_factory):
    return run_release(tmp_path_factory.mktemp("release_0_2"), "466c080")


@pytest.fixture(scope="module")
def release_0_3(tmp_path_factory):
    return run_release(tmp_path_factory.mktemp("release_0_3"), "df72e15", personal_data=True)


def assert_predicts_as_then(released, model, job, encoder):
    expected = json.loads((released / "predictions.json").read_text())[f"{job}/{encoder}"]
    found = jaxsocial.predict(model, NEW_POSTS, edges=NEW_EDGES, explain=True, encoder=encoder)
    is_hashed = (model / ".checksums").exists()
    for row, then in zip(found.rows, expected, strict=True):
        names_user = ("neighbour", "contact") if is_hashed else ()
        same = [name for name in then if "effect" in name or not name.startswith(names_user)]
        assert [row[name] for name in same] == pytest.approx([then[n] for n in same], abs=1e-4)


@pytest.mark.parametrize("job", ["paper", "extended", "best"])
def test_models_of_0_2_predict_and_explain_what_they_did(release_0_2, tmp_path, job):
    workdir, encoders = release_0_2 / job, JOBS["466c080"][job][1]
    for encoder in encoders:
        assert_predicts_as_then(release_0_2, workdir, job, encoder)
    assert_predicts_as_then(release_0_2, release_0_2 / "exports" / job, job, encoder)
    with pytest.raises(jaxsocial.InputError, match="--personal_data"):
        jaxsocial.export(workdir, tmp_path / "model", encoder=encoders[0])
    again = jaxsocial.export(workdir, tmp_path / "model", encoder=encoder, personal_data=True)
    assert job != "paper" or b"hint0" not in b"".join(map(Path.read_bytes, again.rglob("metadata")))
    assert_predicts_as_then(release_0_2, again, job, encoder)


@pytest.mark.parametrize("job", ["best", "embed"])
def test_a_workdir_of_0_2_reports_and_refuses_to_train(release_0_2, monkeypatch, capsys, job):
    monkeypatch.chdir(release_0_2)
    before = read_results(Path(job))
    assert "camps" in jaxsocial.write_report(job).read_text(encoding="utf-8")
    assert main([*JOBS["466c080"][job][0], f"--workdir={job}"]) == 1
    assert "begin a new --workdir" in capsys.readouterr().err and read_results(Path(job)) == before
    assert job != "embed" or jaxsocial.load_embeddings(job).users("swe").vectors.shape[1] == 8


@pytest.mark.parametrize("job", ["paper", "best"])
def test_models_of_0_3_predict_and_explain_what_they_did(release_0_3, tmp_path, job):
    workdir, encoders = release_0_3 / job, JOBS["df72e15"][job][1]
    again = jaxsocial.export(workdir, tmp_path / "model", encoder=encoders[-1], personal_data=True)
    for model in (workdir, release_0_3 / "exports" / job, again):
        for encoder in encoders:
            assert_predicts_as_then(release_0_3, model, job, encoder)


@pytest.mark.parametrize("job", JOBS["df72e15"])
def test_a_finished_job_of_0_3_trains_nothing_again(
    release_0_3, tmp_path, monkeypatch, capsys, job
):
    monkeypatch.chdir(release_0_3)
    monkeypatch.setattr("jaxsocial.users.node2vec.node2vec", lambda *_: pytest.fail("it walks"))
    workdir = shutil.copytree(job, tmp_path / "work")
    assert main([*JOBS["df72e15"][job][0], f"--workdir={workdir}", "--cache=empty"]) == 0
    printed, before, after = capsys.readouterr().err, read_results(Path(job)), read_results(workdir)
    # Only the control, which is another than that release's, is trained.
    fitted = {line.split()[1] for line in printed.splitlines() if line.startswith("Fitting")}
    assert "Training" not in printed and (job == "paper" or fitted <= {"contacts"})  # by counts
    assert all(model["resumed_from"] for name, model in after["models"].items() if name == "gat")
    assert list(after["models"]) == list(before["models"])
    later = {"user_scale": 1} if job == "embed" else {"hidden_author_weight": 0, "user_dropout": 0}
    later["walk_share"] = 1
    assert later.items() <= after["config"].items()  # so that further models are comparable
    assert not any(flag in printed for flag in later)
    if job == "embed":
        assert after["models"]["brw"]["test"] == before["models"]["brw"]["test"]
        return
    old, new = (pd.read_csv(folder / "verdict.csv") for folder in (Path(job), workdir))
    assert old.text.equals(new.text)
    assert [row["prediction"] for row in jaxsocial.predict(workdir, TEST).rows] == [
        *new.with_network
    ]
    assert job == "best" or read_predictions(workdir) == read_predictions(Path(job))


@pytest.mark.parametrize("job", ["paper", "embed"])
def test_a_stopped_job_of_0_3_carries_on(release_0_3, tmp_path, monkeypatch, capsys, job):
    """Its command names no workdir, so the default name must be the release's too."""
    monkeypatch.chdir(shutil.copytree(release_0_3 / "stopped" / job, tmp_path / "home"))
    write_inputs(Path())
    assert main(JOBS["df72e15"][job][0]) == 0
    (workdir,) = Path("runs").iterdir()
    assert "resumes in epoch" in capsys.readouterr().err
    if job == "paper":  # the remaining epochs have other batches than that release's
        ours, theirs = (read_results(one)["models"]["gat"] for one in (workdir, release_0_3 / job))
        losses = np.array([model["validation_losses"] for model in (ours, theirs)])
        np.testing.assert_array_equal(*losses[..., 0])
        np.testing.assert_allclose(*losses[..., 1].mean(axis=1), atol=0.03)
    else:
        ours, theirs = (
            KeyedVectors.load_word2vec_format(folder / "brw" / "users.txt").vectors
            for folder in (workdir, release_0_3 / job)
        )
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_settings_that_a_workdir_keeps_are_not_taken_for_the_users(tmp_path, capsys):
    write_corpus(tmp_path / "camps", POSTS, EDGES)
    workdir, job = tmp_path / "work", ["run", "--encoder=frequency", "--folds=2", "--noreport"]
    assert main([*job, f"--data={tmp_path / 'camps'}", f"--workdir={workdir}"]) == 0
    for path in workdir.rglob("results.json"):  # as a release before these settings wrote it
        results = json.loads(path.read_bytes())
        for flag in LATER_SETTINGS["run"]:
            del results["config"][flag]
        path.write_text(json.dumps(results))
    for _ in range(2):  # the first repeat rewrites the flagfile
        assert main(["run", f"--flagfile={workdir / 'study.flags'}", f"--workdir={workdir}"]) == 0
    assert "no model of this job reads" not in capsys.readouterr().err
