"""Workdirs and exports of release 0.2, written by that release's code from git's history."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jaxsocial
from jaxsocial.cli.main import main
from tests.helpers import read_results, write_corpus
from tests.jobs import EDGES, POSTS, SMALL
from tests.tiny_encoder import write_encoder

RELEASE = "466c080"
RUN = "run", *SMALL["run"], "--data=camps", "--seeds=1", "--max_epochs=2", "--n2v_epochs=2"
EXTENDED = "--neighbour_labels --fallback --class_weights --calibrate --characters --directed"
EMBED = "--data=camps", "--method=w2v,brw", "--lambda=0.1", "--epochs=3", "--seeds=1"
# The arguments, the training in which the job is stopped, and the models to apply.
JOBS = {
    "paper": ([*RUN, "--encoder=linear,n2v,gat"], "gat/seeds", ["linear", "n2v", "gat"]),
    "extended": ([*RUN, "--encoder=linear,gat", *EXTENDED.split()], "gat/seeds", ["linear", "gat"]),
    "best": (
        [*RUN, "--encoder=best", "--text_encoder=tiny", "--budget_minutes=1.5"],
        "best/labels/seeds",
        ["best"],
    ),
    "embed": (["embed", *SMALL["embed"], *EMBED], "brw*", []),
}
UNTIDY = [post | {"split": None, "time": number} for number, post in enumerate(POSTS)]
UNTIDY += [post | {"id": f"again {post['id']}", "author": "NA"} for post in UNTIDY[:60]]
UNTIDY += [UNTIDY[0] | {"label": "hateful"}, UNTIDY[1] | {"id": "NA", "author": "U1"}]
SPLITS = {
    name: ["run", "--data=untidy", "--encoder=linear", "--seeds=1", "--noreport", *flags]
    for name, flags in {
        "post": [],
        "author": ["--split=author"],
        "time": ["--split=time"],
        "folds": ["--folds=2"],
    }.items()
}
NEW_POSTS = [*POSTS[6:10], {"id": "a", "text": "w1 hint0", "author": "new"}, {"text": "w2"}]
NEW_EDGES = [{"source": "new", "target": f"u{friend}"} for friend in (1, 3, 5)]


def write_inputs(folder):
    write_corpus(folder / "camps", POSTS, EDGES)
    write_corpus(folder / "untidy", UNTIDY, [*EDGES, ("NA", "u1"), ("U2", "u3")])
    write_encoder(folder / "tiny")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder, here = tmp_path_factory.mktemp("released"), Path(__file__).parent
    archive = ["git", "archive", f"--output={folder / 'code.zip'}", RELEASE, "jaxsocial"]
    if not shutil.which("git") or subprocess.run(archive, cwd=here.parents[1]).returncode:
        give_up = pytest.fail if os.getenv("CI") else pytest.skip
        give_up(f"this checkout lacks commit {RELEASE}. Fetch the whole history.")
    shutil.unpack_archive(folder / "code.zip", folder / "code")
    write_inputs(folder)
    plan = {"jobs": JOBS, "splits": SPLITS, "posts": NEW_POSTS, "edges": NEW_EDGES}
    (folder / "jobs.json").write_text(json.dumps(plan))
    environment = os.environ | {"PYTHONPATH": str(folder / "code")}
    script = [sys.executable, here / "released_jobs.py"]
    subprocess.run(script, cwd=folder, env=environment, check=True)
    return folder


def assert_predicts_as_then(released, model, job, encoder):
    expected = json.loads((released / "predictions.json").read_text())[f"{job}/{encoder}"]
    found = jaxsocial.predict(model, NEW_POSTS, edges=NEW_EDGES, explain=True, encoder=encoder)
    is_hashed = (model / ".checksums").exists()
    for row, then in zip(found.rows, expected, strict=True):
        same = [name for name in then if not (is_hashed and name.startswith("neighbour"))]
        assert [row[name] for name in same] == pytest.approx([then[n] for n in same], abs=1e-4)


@pytest.mark.parametrize("job", ["paper", "extended", "best"])
def test_workdirs_and_exports_predict_and_explain_what_they_did(released, tmp_path, job):
    for encoder in JOBS[job][2]:
        assert_predicts_as_then(released, released / job, job, encoder)
    assert_predicts_as_then(released, released / "exports" / job, job, encoder)
    with pytest.raises(jaxsocial.InputError, match="--personal_data"):
        jaxsocial.export(released / job, tmp_path / "model", encoder=JOBS[job][2][0])
    flags = {"encoder": encoder, "personal_data": job != "paper"}
    again = jaxsocial.export(released / job, tmp_path / "model", **flags)
    assert job != "paper" or b"hint0" not in b"".join(map(Path.read_bytes, again.rglob("metadata")))
    assert_predicts_as_then(released, again, job, encoder)


@pytest.mark.parametrize("job", JOBS)
def test_a_workdir_reports_and_refuses_to_train(released, tmp_path, monkeypatch, capsys, job):
    monkeypatch.chdir(released)
    workdir = shutil.copytree(released / job, tmp_path / "work")
    assert "camps" in jaxsocial.write_report(workdir).read_text(encoding="utf-8")
    assert main([*JOBS[job][0], f"--workdir={workdir}"]) == 1
    assert "begin a new --workdir" in capsys.readouterr().err
    assert read_results(workdir) == read_results(released / job)
