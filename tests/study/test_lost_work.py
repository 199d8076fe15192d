"""Failures, edits and odd places lose nothing."""

import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jaxsocial
from jaxsocial.data.importers import writing
from jaxsocial.embeddings import named_vectors
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.store import workdir as workdirs
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store
from jaxsocial.study import classify
from jaxsocial.study.single_split import run_split
from tests.helpers import read_predictions, write_corpus
from tests.jobs import POSTS, TEST, job

QUICK = "--encoder=linear", "--seeds=1"


def visible(workdir):
    files = (path for path in workdir.rglob("*") if path.is_file())
    hidden = (".", "progress")
    return {
        p: p.read_bytes() for p in files if not p.relative_to(workdir).parts[0].startswith(hidden)
    }


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_command_that_fails_changes_nothing_that_was_finished(tmp_path, monkeypatch):
    workdir = job("run", tmp_path, *QUICK)[0]
    before, more = (
        visible(workdir),
        ("--encoder=ling", "--dropout=0.3", "--max_epochs=1"),
    )
    job("run", tmp_path, *QUICK, "--class_weights", status=1)
    with monkeypatch.context() as patch:
        patch.setattr(classify, "weigh_evidence", interrupt)
        job("run", tmp_path, *more, status=130)
    assert visible(workdir) == before
    job("run", tmp_path, *QUICK)
    assert "--dropout=0.3, not 0.4" in job("run", tmp_path, *more, "--dropout=0.4", status=1)[1]
    with monkeypatch.context() as patch:
        patch.setattr(workdirs, "make_way", interrupt)
        job("run", tmp_path, *more, status=130)
    assert "Training" not in job("run", tmp_path, *more)[1]
    assert len(read_predictions(workdir)) == 12 and not [*workdir.glob("*kept*")]


def test_a_note_lasts_only_as_long_as_its_cause(tmp_path):
    posts = [post | {"text": "same words"} for post in POSTS]
    write_corpus(tmp_path / "camps", [])
    (stray := tmp_path / "camps/stray.csv").touch()
    assert "stray.csv" in job("run", tmp_path, *QUICK, posts=posts)[1]
    stray.unlink()
    printed = job("run", tmp_path, "--encoder=frequency", "--seeds=1", posts=posts)[1]
    assert "stray.csv" not in printed and "linear predicts a single class" in printed


def test_an_edited_file_of_the_workdir_is_kept(tmp_path):
    workdir = job("run", tmp_path, *QUICK)[0]
    (workdir / "predictions.csv").write_text("my corrections")
    job("run", tmp_path, *QUICK)
    assert (workdir / "predictions-kept-1.csv").read_text() == "my corrections"
    assert read_predictions(workdir)


def test_brackets_and_backslashes_in_a_path(tmp_path):
    folder = tmp_path / "run [1]\\a"
    assert jaxsocial.predict(job("run", folder, *QUICK)[0], TEST).count == len(TEST)
    Store(folder / "steps").save(Checkpoint({}, {"x": np.arange(3)}))
    assert Store(folder / "steps").load().arrays["x"].tolist() == [0, 1, 2]
    assert [*tmp_path.iterdir()] == [folder]


@pytest.mark.parametrize("flag", ["--workdir=gs://bucket/run", "--cache=s3://bucket"])
def test_a_url_is_refused(tmp_path, monkeypatch, flag):
    monkeypatch.chdir(tmp_path)
    assert "Mount a bucket" in job("run", tmp_path, *QUICK, flag, status=1)[1]
    assert [*tmp_path.iterdir()] == [tmp_path / "camps"]


def damage(folder):
    largest = max((one for one in folder.rglob("*") if one.is_file()), key=os.path.getsize)
    largest.write_bytes(largest.read_bytes()[:-9] + b"123456789")


def test_a_damaged_model_is_made_again_by_the_command_that_its_message_names(tmp_path):
    workdir = job("run", tmp_path, *QUICK)[0]
    expected = jaxsocial.predict(workdir, TEST).rows
    damage(workdir / "linear/checkpoint")
    with pytest.raises(jaxsocial.InputError, match=r"is damaged\. Repeat the job's command"):
        jaxsocial.predict(workdir, TEST)
    job("run", tmp_path, *QUICK)
    assert jaxsocial.predict(workdir, TEST).rows == expected


def test_a_damaged_cache_entry_is_rebuilt_and_damaged_progress_is_not_trusted(tmp_path):
    saved = Checkpoint({}, {"x": np.arange(9999)})
    Store(tmp_path / "steps").save(saved)
    damage(tmp_path / "steps")
    with pytest.raises(jaxsocial.InputError, match="Delete the workdir's progress"):
        Store(tmp_path / "steps").load()
    Store(tmp_path / "steps", is_cache=True).remember(lambda: saved)
    assert Store(tmp_path / "steps").load().arrays["x"][-1] == 9998

    (tmp_path / "glove.txt").write_text("word" + " 1" * 99)
    damage(Lexicon.of(tmp_path / "glove.txt", tmp_path).folder)
    assert Lexicon.of(tmp_path / "glove.txt", tmp_path).vectors_of({"word"})["word"][-1] == 1


def test_a_full_disk_leaves_nothing_of_a_prepared_corpus(tmp_path):
    """The limit on a file's size stands in for the disk's, and is met only as the posts close."""
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            writing.write_corpus(tmp_path, POSTS[:5], [("a", "b")])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not [*tmp_path.iterdir()]


def test_a_full_disk_during_a_background_save_gives_one_message(tmp_path):
    program = f"""
import asyncio, gc, pathlib, resource, signal, time, numpy
from jaxsocial.store.steps import Checkpoint, InputError, Store
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
for attempt in range(30):  # it is a matter of chance when the other writes fail
    try:
        Store(pathlib.Path("{tmp_path}", str(attempt))).save(
            Checkpoint({{}}, {{str(n): numpy.ones(300_000) for n in range(30)}})
        )
    except InputError as error:
        print(error)
asyncio.new_event_loop().create_future().set_exception(ValueError("the user's own"))
gc.collect()
time.sleep(0.3)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.stdout.count("Is the disk full?") == 30 and "Traceback" not in ended.stderr
    assert "the user's own" in ended.stderr


def test_jobs_that_want_the_same_word_vectors_fetch_them_once(tmp_path, monkeypatch):
    def load(name, return_path):
        (tmp_path / f"{name}_tmp").mkdir()
        time.sleep(0.05)
        (tmp_path / f"{name}_tmp" / f"{name}.gz").touch()
        (tmp_path / f"{name}_tmp").rename(tmp_path / name)

    monkeypatch.setattr(named_vectors.downloader, "BASE_DIR", tmp_path)
    monkeypatch.setattr(named_vectors.downloader, "load", load)
    (tmp_path / "glove-twitter-25_tmp").mkdir()
    with ThreadPoolExecutor(3) as pool:
        found = set(pool.map(named_vectors.find_word_vectors, ["glove-twitter-25"] * 3))
    assert len(found) == 1 and found.pop().is_file()


def test_a_failure_in_a_later_fold_changes_no_earlier_one(tmp_path, monkeypatch):
    def second_fails(plan, *more, **named):
        return interrupt() if plan.config.corpus.fold == 2 else run_split(plan, *more, **named)

    workdir = job("run", tmp_path, *QUICK, "--folds=2")[0]
    before = visible(workdir / "fold-1")
    with monkeypatch.context() as patch:
        patch.setattr(classify, "run_split", second_fails)
        job("run", tmp_path, *QUICK, "--folds=2", "--seeds=2", status=130)
    assert visible(workdir / "fold-1") == before
    job("run", tmp_path, *QUICK, "--folds=2")
