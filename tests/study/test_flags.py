"""The flags that a workdir keeps, and those that no model reads."""

import json
from pathlib import Path

import pytest

from jaxsocial.cli.flags import parse_flags
from jaxsocial.cli.main import main
from jaxsocial.embeddings.config import METHODS
from jaxsocial.estimators import text_encoders
from jaxsocial.estimators.table import MODEL_NAMES
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.study.flagfile import FLAGFILE, write_flagfile
from tests.helpers import read_predictions, read_results, write_corpus
from tests.jobs import EDGES, POSTS, job
from tests.tiny_encoder import write_encoder

LINEAR = "--encoder=linear", "--noreport", "--data=camps"


@pytest.fixture(autouse=True)
def beside_a_corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "camps", POSTS, EDGES)


def test_the_flagfile_repeats_a_study_of_several_commands_from_another_folder(
    tmp_path, monkeypatch, capsys
):
    flags = "--seeds=2", "--label_map=normal=a b,hateful=c", "--task=custom", "--split=author"
    assert main(["run", *LINEAR, *flags, "--class_weights", "--workdir=w"]) == 0
    assert main(["run", "--flagfile=w/study.flags", "--encoder=propagation,linear,frequency"]) == 0
    assert main(["run", *LINEAR, *flags, "--class_weights", "--workdir=w"]) == 0
    monkeypatch.chdir(tmp_path / "camps")
    assert main(["run", "--flagfile=../w/study.flags", "--workdir=again"]) == 0
    assert read_predictions(Path("again")) == read_predictions(tmp_path / "w")
    assert (
        len(read_predictions(Path("again"))) == 6
        and "no model of this job reads" not in capsys.readouterr().err
    )


@pytest.mark.parametrize("kind", [StudyConfig, EmbedConfig])
def test_a_flagfile_gives_back_every_setting(kind, tmp_path):
    values = {"data": tmp_path / "camps", "workdir": tmp_path, "skip_labels": ['a,"b', "--seeds=2"]}
    values |= {"encoder": "all", "gat_vectors": "pv"} if kind is StudyConfig else {"lambda": [1, 2]}
    config = kind.of(values | {"report": False, "walks": 3})
    write_flagfile(Workdir(tmp_path), config, [*MODEL_NAMES, *METHODS], ())
    assert parse_flags(kind, [f"--flagfile={tmp_path / FLAGFILE}"]) == config


def test_no_value_becomes_a_flag_and_no_file_of_the_users_is_replaced(tmp_path):
    config = StudyConfig.of({"data": "the posts", "text_column": "a\n--seeds=2"})
    write_flagfile(Workdir(tmp_path), config, [], ["posts"])
    read = parse_flags(StudyConfig, [f"--flagfile={tmp_path / FLAGFILE}"])
    assert read.changes() == {"data": "the posts", "workdir": str(tmp_path)}
    (tmp_path / FLAGFILE).write_text("--seeds=3")
    write_flagfile(Workdir(tmp_path), config, [], [])
    assert (tmp_path / FLAGFILE).read_text() == "--seeds=3"


def test_a_flag_that_no_model_reads_is_named_until_one_does(capsys):
    flags = "--workdir=w", "--pv_epochs=3", "--dropout=0.1", "--seeds=1"
    assert main(["run", *LINEAR, *flags]) == 0
    assert "no model of this job reads --dropout, --pv_epochs." in capsys.readouterr().out
    assert main(["run", *LINEAR, "--workdir=w", "--seeds=1"]) == 0
    assert "no model of this job reads" not in capsys.readouterr().out


def test_embed_names_an_unread_flag_too(tmp_path):
    assert (
        "no model of this job reads --walks, --walk_length."
        in job("embed", tmp_path, "--method=w2v")[1]
    )


def test_every_models_flag_has_a_reader():
    assert StudyConfig().flags_read_by(MODEL_NAMES) == StudyConfig.model_flags
    assert EmbedConfig().flags_read_by([*METHODS, "hcnn"]) == EmbedConfig.model_flags


def test_a_stopped_cross_validation_keeps_its_flags(tmp_path):
    flags = "--encoder=linear", "--folds=2", "--seeds=1"
    workdir = job("run", tmp_path, *flags)[0]
    (workdir / "results.json").write_text(json.dumps(read_results(workdir) | {"models": {}}))
    assert "--class_weights=False" in job("run", tmp_path, *flags, "--class_weights", status=1)[1]
    assert "--noclass_weights" in (workdir / FLAGFILE).read_text()


def test_further_seeds_of_a_stored_model_get_what_it_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(text_encoders, "_MULTILINGUAL", [str(write_encoder(tmp_path / "tiny"))])
    job("run", tmp_path, "--encoder=quadratic", "--seeds=1")
    workdir = job("run", tmp_path, "--encoder=propagation", "--seeds=2", "--verdict")[0]
    results = read_results(workdir)
    assert len(results["models"]["quadratic"]["test"]) == 2
    assert results["evidence"]["verdict"]["model"] == "propagation"
