"""Jobs that are killed, stopped, extended or refused."""

import resource
import shutil
import signal
import time

import jax
import numpy as np
import pytest
from filelock import FileLock

from jaxsocial.embeddings import node2vec
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.errors import InputError
from jaxsocial.runtime import interrupts
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint
from jaxsocial.store.steps import Store
from jaxsocial.training.groups import Runner
from jaxsocial.training.step import Trial
from tests.helpers import graph_of, read_predictions, read_results
from tests.jobs import POSTS, job, start, stored_probabilities

JOBS = {
    "run": ("gat", ["--encoder=gat"]),
    "embed": ("brw", ["--method=brw", "--lambda=0.1", "--epochs=8"]),
}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return {name: job(name, tmp_path_factory.mktemp(name), *JOBS[name][1])[0] for name in JOBS}


def assert_same_model(workdir, expected, model):
    arrays = (load_checkpoint(one / model / "checkpoint").arrays for one in (workdir, expected))
    jax.tree.map(np.testing.assert_array_equal, *arrays)
    scores = (read_results(one)["models"][model]["test"] for one in (workdir, expected))
    assert next(scores) == next(scores)


def saved_epochs(workdir, model):
    """Each epoch ends with one save, and saves are numbered from 0."""
    saves = workdir.glob(f"progress/{model}*/**/group-0/[0-9]*")
    return max((int(save.name) + 1 for save in saves if save.name.isdecimal()), default=0)


def signal_at_check(monkeypatch, number, check):
    """Sends a real signal when a training loop has looked for one so many times."""
    checks, on_any_host = iter(range(10**9)), interrupts.hosts.on_any_host

    def counting(condition):
        if interrupts._signals.deferred and next(checks) == check:
            signal.raise_signal(number)
        return on_any_host(condition)

    monkeypatch.setattr(interrupts.hosts, "on_any_host", counting)


@pytest.mark.parametrize(("command", "delay"), [("run", 0), ("embed", 0.1)])
def test_sigkill_in_a_save_or_after_one_changes_nothing(unbroken, tmp_path, command, delay):
    (model, flags), workdir = JOBS[command], tmp_path / "work"
    with start(command, tmp_path, *flags) as process:
        groups = []
        while not any(any(group.glob("[3-9].*tmp*")) for group in groups):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.002 if groups else 0.05)
            groups = groups or list(workdir.glob(f"progress/{model}*/**/group-0"))
        time.sleep(delay)
        process.kill()
    reached = saved_epochs(workdir, model)
    job(command, tmp_path, *flags)
    assert read_results(workdir)["models"][model]["resumed_from"] == reached >= 3
    assert_same_model(workdir, unbroken[command], model)


@pytest.mark.parametrize(("command", "number"), [("run", signal.SIGTERM), ("embed", signal.SIGINT)])
def test_a_signal_saves_within_an_epoch(unbroken, tmp_path, monkeypatch, command, number):
    model, flags = JOBS[command]
    signal_at_check(monkeypatch, number, check=6)
    workdir, printed = job(command, tmp_path, *flags, status=128 + number, hurry=False)
    (group,) = workdir.glob(f"progress/{model}*/**/group-0")
    assert Store(group).load().description["chunk"] > 0 and "Stopped" in printed
    job(command, tmp_path, *flags)
    assert_same_model(workdir, unbroken[command], model)


def test_node2vec_carries_on_exactly(tmp_path, monkeypatch):
    config = Node2VecConfig(n2v_length=4, n2v_epochs=20)
    arguments = graph_of([(i, i + 1) for i in range(99)]), 4, config, 0
    expected = node2vec.node2vec(*arguments, Store())[1]
    signal_at_check(monkeypatch, signal.SIGTERM, check=2)
    with interrupts.handling_signals(), pytest.raises(KeyboardInterrupt):
        node2vec.node2vec(*arguments, Store(tmp_path))
    assert Store(tmp_path).at("walks", 20_000).load().description["chunk"] == 3
    np.testing.assert_array_equal(node2vec.node2vec(*arguments, Store(tmp_path))[1], expected)


def test_a_write_that_fails_leaves_the_last_checkpoint_good(tmp_path, caplog):
    store, limits = Store(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    store.save(Checkpoint({"epoch": 1}, {"weights": np.ones(100_000)}))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(InputError, match="Is the disk full"):
            store.save(Checkpoint({"epoch": 2}, {"weights": np.arange(100_000)}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    description, arrays = store.load()
    assert "Traceback" not in caplog.text
    assert description == {"epoch": 1} and arrays["weights"].sum() == 100_000


def test_a_step_that_a_kill_left_half_deleted_or_half_written_is_passed_over(tmp_path):
    store = Store(tmp_path)
    for epoch in (1, 2):
        store.save(Checkpoint({"epoch": epoch}, {}))
    for leftover in ("0/arrays", "2.orbax-checkpoint-tmp/description"):
        (tmp_path / leftover).mkdir(parents=True)
    assert store.load().description == {"epoch": 2}
    store.save(Checkpoint({"epoch": 3}, {}))
    assert store.load().description == {"epoch": 3}
    assert sorted(path.name for path in tmp_path.iterdir()) == [".lock", "2"]


def test_more_seeds_and_another_encoder_are_added(unbroken, tmp_path):
    workdir, _ = job("run", tmp_path, "--encoder=gat", "--seeds=1")
    first = stored_probabilities(workdir, "gat")[0]
    _, printed = job("run", tmp_path, "--encoder=frequency")
    assert "node2vec come from the cache" in printed
    assert len(Store(workdir / "progress/gat/seeds/group-1").load().description["histories"]) == 5
    extended, expected = (stored_probabilities(w, "gat")[0] for w in (workdir, unbroken["run"]))
    np.testing.assert_allclose(extended[:1], first, atol=1e-6)
    np.testing.assert_allclose(extended, expected, atol=1e-3)

    before = read_predictions(workdir)
    _, printed = job("run", tmp_path, "--encoder=linear,gat")
    assert "gat has finished already" in printed and "Training gat" not in printed
    assert list(read_results(workdir)["models"]) == ["frequency", "linear", "gat"]
    assert before.items() <= read_predictions(workdir).items() and len(before) == 12


def test_a_workdir_keeps_its_vectors_when_the_cache_is_lost(unbroken, tmp_path, monkeypatch):
    shutil.copytree(unbroken["run"], tmp_path / "work")
    shutil.rmtree(tmp_path / "work" / "gat")
    monkeypatch.setattr(
        "jaxsocial.users.node2vec.node2vec", lambda *_, **__: pytest.fail("computed again")
    )
    workdir, _ = job("run", tmp_path, "--encoder=gat", f"--cache={tmp_path / 'empty'}")
    assert_same_model(workdir, unbroken["run"], "gat")


def test_groups_are_the_same_after_a_stop_between_them(tmp_path):
    trials, groups = [Trial(seed, 0, 0, 0, 0) for seed in range(7)], []

    def train(group, saved, save):
        groups.append([trial.seed for trial in group])
        if len(groups) == 2:
            raise KeyboardInterrupt
        save(Checkpoint({}, {}))
        return group

    runner = Runner(Store(tmp_path), runs_at_once=3)
    with pytest.raises(KeyboardInterrupt):
        runner.in_groups(trials, None, train)
    assert runner.in_groups(trials, None, train) == trials
    assert groups[2:] == [[0, 1, 2], [3, 4, 5], [6]]


def test_a_signal_during_garbage_collection_is_not_lost():
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    with interrupts.handling_signals(), pytest.raises(KeyboardInterrupt):
        Garbage()
        time.sleep(30)


def test_a_model_may_bring_flags_that_nothing_stored_has_read(unbroken, tmp_path):
    shutil.copytree(unbroken["run"], tmp_path / "work")
    job("run", tmp_path, "--pv_epochs=3")
    assert "--n2v_q=1.0, not 2.0" in job("run", tmp_path, "--n2v_q=2", status=1)[1]


def test_embed_adds_a_method(unbroken, tmp_path):
    shutil.copytree(unbroken["embed"], tmp_path / "work")
    workdir, printed = job("embed", tmp_path, *JOBS["embed"][1], "--method=w2v")
    assert list(read_results(workdir)["models"]) == ["w2v", "brw"] and "Training brw" not in printed


@pytest.mark.parametrize(
    ("flag", "posts", "message"),
    [
        ("--dropout=0.1", POSTS, "--dropout=0.5, not 0.1"),
        ("--seeds=2", POSTS, "--seeds=6, not 2"),
        ("--bfloat16", POSTS, "--bfloat16=False, not True"),
        ("--encoder=gat", POSTS[1:], "other data"),
    ],
)
def test_another_job_is_refused_and_the_workdir_kept(unbroken, tmp_path, flag, posts, message):
    shutil.copytree(unbroken["run"], tmp_path / "work")
    workdir, printed = job("run", tmp_path, flag, posts=posts, status=1)
    assert message in printed and read_results(workdir) == read_results(unbroken["run"])


def test_word_vectors_are_compared_by_content(tmp_path):
    flags = "--encoder=frequency", f"--word_vectors={tmp_path / 'glove.txt'}"
    for status, last in enumerate("12"):
        (tmp_path / "glove.txt").write_text(f"w1 0 0\nw2 1 {last}\n")
        _, printed = job("run", tmp_path, *flags, status=status)
    assert "other --word_vectors" in printed


def test_two_jobs_cannot_write_one_workdir(tmp_path):
    with FileLock(tmp_path / "work" / ".lock"):
        workdir, printed = job("run", tmp_path, status=1)
    assert "another job is writing" in printed and not (workdir / "results.json").exists()
