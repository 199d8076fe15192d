"""At an accelerator's sizes, further epochs compile nothing, send little and seldom wait."""

import signal
import threading
import time
from collections import Counter
from dataclasses import replace

import jax
import numpy as np
import pytest
from jax._src.array import ArrayImpl

from jaxsocial.data.documents import Documents
from jaxsocial.embeddings import node2vec
from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.embeddings.embedder import trial_of
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import Trainer
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.estimators.classifier.estimator import trials_of
from jaxsocial.estimators.table import estimator_of
from jaxsocial.runtime import devices, interrupts, memory, threads
from jaxsocial.runtime.sizes import SIZES, SIZES_VARIABLE, operations_per_second
from jaxsocial.store import checkpoints
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store
from jaxsocial.training.batches import Collated, plan_chunks
from jaxsocial.training.context import Context
from jaxsocial.training.groups import Runner
from jaxsocial.training.sweep import train_sweep
from tests.helpers import data_of, graph_of, two_camps
from tests.jobs import settings_of

AHEAD = SIZES["accelerator"].calls_ahead
RING = graph_of([(i, (i + 1) % 64) for i in range(64)])


@pytest.fixture
def counts(monkeypatch):
    """A CPU's guard lets every read pass, so those outside `device_get` are counted here."""
    counts, explicit = Counter(), []
    monkeypatch.setenv(SIZES_VARIABLE, "accelerator")

    def count(owner, name, key, amount=lambda *_: 1):
        function = getattr(owner, name)

        def counted(*arguments, **named):
            counts[key] += amount(*arguments)
            explicit.append(name)
            try:
                return function(*arguments, **named)
            finally:
                explicit.pop()

        monkeypatch.setattr(owner, name, counted)

    def size(tree, *_):
        return sum(one.nbytes for one in jax.tree.leaves(tree))

    def on_event(event, *_, **__):
        counts["compilations"] += event.endswith("backend_compile_duration")

    def over_runs(*arguments, compile_runs=devices.over_runs, **named):
        function = compile_runs(*arguments, **named)

        def dispatch(*inputs):
            counts["dispatches"] += 1
            with jax.transfer_guard("disallow"):
                return function(*inputs)

        dispatch.lower, dispatch.eval_shape = function.lower, function.eval_shape
        return dispatch

    count(jax, "device_get", "waits")
    count(jax, "block_until_ready", "waits")
    count(ArrayImpl, "__array__", "implicit reads", lambda *_: "device_get" not in explicit)
    count(jax, "device_put", "bytes sent", size)
    monkeypatch.setattr(devices, "over_runs", over_runs)
    jax.monitoring.register_event_duration_secs_listener(on_event)
    yield counts
    jax.monitoring.unregister_event_duration_listener(on_event)


def added_by(counts, work, fewer, more):
    """What `more` epochs cost beyond `fewer`, once those have compiled."""
    work(fewer)
    found = []
    for epochs in (fewer, more):
        counts.clear()
        work(epochs)
        found.append(counts.copy())
    assert not found[1]["compilations"]
    return found[1] - found[0]


def test_an_epoch_of_the_gat(counts, monkeypatch):
    many_chunks = SIZES["accelerator"]._replace(least_chunks=100)  # as a large corpus has
    monkeypatch.setitem(SIZES, "accelerator", many_chunks)
    estimator = estimator_of(
        "gat", settings_of("--gat_vectors=pv", "--pv_epochs=1", "--batch_size=4")
    )
    data, settings = data_of(*two_camps(posts=300), estimator.reads), estimator.settings
    problem = estimator.set_up(data.corpus, data.split, Context()).problem(settings)

    def train(epochs):
        config = replace(settings.training, max_epochs=epochs, patience=10**6)
        with jax.transfer_guard("disallow"):
            train_sweep(problem, trials_of(settings, range(6)), config, "gat", Runner(Store(), 6))

    added, chunks = added_by(counts, train, 1, 2), len(problem.train.chunks)
    assert chunks > 2 * AHEAD and not added["implicit reads"]
    assert 0 <= added["dispatches"] - chunks - len(problem.validation.chunks) <= 1
    assert added["waits"] <= chunks // AHEAD + 2  # then validation, and the copy to save
    assert added["bytes sent"] <= 8  # which seeds have improved


def test_a_chunk_has_many_steps_even_on_a_small_corpus(counts):
    chunks = plan_chunks(np.full(2000, 5), lambda posts: Collated({}, posts), 32, seed=0)
    assert min(len(chunk.posts) for chunk in chunks) >= 15


def test_epochs_of_socialized_embeddings(counts):
    words, tokens = [f"w{n}" for n in range(50)], np.arange(64 * 128, dtype=np.int32) % 50
    documents = Documents(words, tokens, np.arange(65) * 128)
    stream = TokenStream(documents, documents.counts(), 0)

    def train(epochs):
        config = SocializedConfig(dimensions=4, walks=1, walk_length=4, epochs=epochs)
        pairs = SocialPairs(
            METHODS["brw"], config, RING, np.ones(64, bool), np.arange(64, dtype=np.int32)
        )
        trials = [trial_of(config, seed, 0.1) for seed in range(6)]
        Trainer(stream, pairs, 0, "brw", True).train(trials, None, lambda _: None)

    added, chunks = added_by(counts, train, 5, 15), 10 * stream.expected_chunks
    assert added["dispatches"] == chunks and not added["implicit reads"]
    assert added["waits"] <= chunks / AHEAD
    assert added["bytes sent"] < 13 * 10 * len(tokens)  # a word, its document and its author


def test_epochs_of_node2vec(counts, monkeypatch):
    monkeypatch.setattr(node2vec, "_LEAST_CHUNKS_BETWEEN_SAVES", 10**6)

    def train(epochs):
        node2vec.node2vec(
            RING,
            4,
            Node2VecConfig(n2v_length=4, n2v_walks=32 * AHEAD, n2v_epochs=epochs),
            0,
            Store(),
        )

    added = added_by(counts, train, 1, 3)
    assert added["waits"] == 4 and not added["implicit reads"]  # for 4 × AHEAD chunks
    assert added["bytes sent"] < 7 * 2 * 64 * 32 * AHEAD  # each walk's start


def test_training_goes_on_while_a_save_is_written(tmp_path, monkeypatch):
    store, may_finish, seal = Store(tmp_path), threading.Event(), checkpoints._seal
    store.save(Checkpoint({"epoch": 1}, {}))
    monkeypatch.setattr(checkpoints, "_seal", lambda folder: may_finish.wait(60) and seal(folder))
    with store.saving() as save:
        save(Checkpoint({"epoch": 2}, {"weights": np.ones(3)}))
        assert (tmp_path / "0").exists() and not (tmp_path / "1").exists()
        may_finish.set()
    assert store.load().description == {"epoch": 2} and not (tmp_path / "0").exists()


def test_a_signal_waits_for_the_last_save(tmp_path, monkeypatch):
    seal, sent = checkpoints._seal, threading.Lock()

    def seal_after_a_signal(folder):
        while not interrupts._signals.deferred:
            time.sleep(0.001)
        if sent.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        seal(folder)

    monkeypatch.setattr(checkpoints, "_seal", seal_after_a_signal)
    with interrupts.handling_signals(), pytest.raises(KeyboardInterrupt):
        Store(tmp_path).save(Checkpoint({"epoch": 1}, {"weights": np.ones(3)}))
    assert Store(tmp_path).load().description == {"epoch": 1}


def test_work_beside_a_failing_block_is_abandoned():
    def endless():
        while True:
            threads.stop_if_abandoned()

    with (
        pytest.raises(ZeroDivisionError),
        threads.side_by_side([lambda: threads.all_at_once([endless])]),
    ):
        _ = 1 / 0


def test_memory_counts_only_the_arrays_that_are_held_at_once():
    def chain(array):
        for _ in range(50):
            array = jax.numpy.sin(array)
        return array

    assert memory.bytes_for(chain, (), np.zeros(1000, np.float32)) == 3 * 4000


def test_a_plan_expects_more_of_a_larger_accelerator():
    kinds = (
        "Quadro P400",
        "NVIDIA A10G",
        "NVIDIA L4",
        "NVIDIA L40S",
        "TPU v5 lite",
        "NVIDIA A100-SXM4-80GB",
        "TPU v5",
        "NVIDIA H100 80GB HBM3",
    )
    speeds = list(map(operations_per_second, kinds))
    assert speeds == sorted(set(speeds))
    assert operations_per_second("NVIDIA RTX A1000") == operations_per_second("Quadro P400")
    assert operations_per_second("TPU v5e") == operations_per_second("TPU v5 lite")
    assert operations_per_second("TPU7x") > operations_per_second("TPU v6 lite")
