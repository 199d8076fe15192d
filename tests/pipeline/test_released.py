"""Workdirs that the first release writes, in format 1. Its code comes from git's history."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jaxsocial
from tests.helpers import read_predictions, read_results
from tests.jobs import POSTS, job, stored_probabilities

RELEASE = "01685cb"
FLAGS = {"run": ("--encoder=gat",), "embed": ("--method=brw", "--lambda=0.1", "--epochs=8")}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder, here = tmp_path_factory.mktemp("released"), Path(__file__).parent
    archive = ["git", "archive", f"--output={folder / 'code.zip'}", RELEASE]
    if subprocess.run(archive, cwd=here.parents[1]).returncode:
        pytest.skip(f"this checkout lacks commit {RELEASE}")
    shutil.unpack_archive(folder / "code.zip", folder / "code")
    environment = os.environ | {"PYTHONPATH": str(folder / "code")}
    script = [sys.executable, here / "write_released.py"]
    subprocess.run(script, cwd=folder, env=environment, check=True)
    return folder


def test_a_released_model_predicts_what_it_did(released, tmp_path):
    workdir = shutil.copytree(released / "ended" / "work", tmp_path / "work")
    before = read_predictions(workdir)
    assert "gat has finished already" in job("run", tmp_path, *FLAGS["run"])[1]
    assert read_predictions(workdir) == before
    expected = np.load(released / "probabilities.npy")
    np.testing.assert_allclose(stored_probabilities(workdir, "gat")[0], expected, atol=1e-5)


def test_a_released_workdir_predicts_reports_and_exports(released, tmp_path):
    workdir = shutil.copytree(released / "ended" / "work", tmp_path / "work")
    test = [post for post in POSTS if post["split"] == "test"]
    rows = jaxsocial.predict(jaxsocial.export(workdir, tmp_path / "model"), test).rows
    expected = np.load(released / "probabilities.npy").mean(axis=0)[:, 1]
    np.testing.assert_allclose([row["p_hateful"] for row in rows], expected, atol=1e-5)
    assert "LING+GAT" in jaxsocial.write_report(workdir).read_text(encoding="utf-8")


@pytest.mark.parametrize(("command", "model"), [("run", "gat"), ("embed", "brw")])
def test_a_released_job_carries_on(released, tmp_path, command, model):
    workdir = shutil.copytree(released / command / "work", tmp_path / "work")
    assert f"{model} resumes in epoch" in job(command, tmp_path, *FLAGS[command])[1]
    record = read_results(workdir)["models"][model]
    assert record["resumed_from"] > 0 and min(record["test"]) > 0.6
