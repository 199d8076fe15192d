"""Workdirs that commit 01685cb wrote for the generated corpus of `tests.jobs`, in format 1.

`ended` holds a whole GAT job. In `run` and `embed`, SIGTERM came in the middle of an epoch.
Orbax's commit_success.txt files are emptied, since they named a path.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import read_predictions, read_results
from tests.jobs import job, stored_probabilities

FLAGS = {"run": ("--encoder=gat",), "embed": ("--method=brw", "--lambda=0.1", "--epochs=8")}


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), folder / "released")
    return (folder / "released" / name).rename(folder / "work")


def test_a_released_model_predicts_what_it_did(tmp_path):
    workdir = unpacked("ended", tmp_path)
    before = read_predictions(workdir)
    assert "gat has finished already" in job("run", tmp_path, *FLAGS["run"])[1]
    assert read_predictions(workdir) == before
    expected = np.load(tmp_path / "released" / "probabilities.npy")
    np.testing.assert_allclose(stored_probabilities(workdir, "gat")[0], expected, atol=1e-5)


@pytest.mark.parametrize(("command", "model"), [("run", "gat"), ("embed", "brw")])
def test_a_released_job_carries_on(tmp_path, command, model):
    workdir = unpacked(command, tmp_path)
    assert f"{model} resumes in epoch" in job(command, tmp_path, *FLAGS[command])[1]
    record = read_results(workdir)["models"][model]
    assert record["resumed_from"] > 0 and min(record["test"]) > 0.6
