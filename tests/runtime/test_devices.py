"""The same seeds on one device, on several, in groups, and in two processes."""

import socket
from unittest import mock

import jax
import numpy as np
import pytest

from jaxsocial.estimators.classifier import estimator
from jaxsocial.runtime import devices, memory
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.runtime.hosts import join_hosts
from jaxsocial.training.problem import ProblemOnDevices
from tests.helpers import read_predictions, read_results
from tests.jobs import job, start, stored_probabilities


@pytest.fixture(scope="module")
def one_device(tmp_path_factory):
    """Compiled as for a user, and not in the tests' quick way."""
    folder = tmp_path_factory.mktemp("one")
    environment = {"JAX_NUM_CPU_DEVICES": "1", "JAX_COMPILATION_CACHE_DIR": "", "XLA_FLAGS": ""}
    process = start("run", folder, "--encoder=ling", f"--cache={folder}", **environment)
    assert "Devices: 1 ×" in process.communicate()[0] and process.returncode == 0
    assert any((folder / "compiled").iterdir())
    return folder / "work"


def assert_same_predictions(workdir, expected):
    assert read_predictions(workdir) == read_predictions(expected)
    stored = (stored_probabilities(one, "ling")[0] for one in (workdir, expected))
    np.testing.assert_allclose(*stored, atol=1e-3)


def test_six_seeds_are_spread_over_four_devices(one_device, tmp_path, monkeypatch):
    train, layouts = ProblemOnDevices.train, []

    def watched(self, state, chunk):
        state, loss = train(self, state, chunk)
        kernel = state.params["layers"]["bilstm"]["kernel"]
        assert [len(shard.data) for shard in kernel.addressable_shards] == [2] * 4
        layouts.append({s.device.id: s.data.tolist() for s in state.trial.seed.addressable_shards})
        return state, loss

    monkeypatch.setattr(ProblemOnDevices, "train", watched)
    workdir, _ = job("run", tmp_path, "--encoder=ling")
    assert layouts[0] == {0: [0, 4], 1: [1, 5], 2: [2, 0], 3: [3, 1]}
    assert read_results(workdir)["hardware"]["count"] == read_results(workdir)["devices"] == 4
    assert_same_predictions(workdir, one_device)


def test_a_sweep_too_large_for_memory_runs_in_groups(one_device, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_SHARE_OF_HOST", 0)
    workdir, printed = job("run", tmp_path, "--encoder=ling")
    assert "6 runs train in 6 groups" in printed
    assert_same_predictions(workdir, one_device)


def test_a_core_holds_fewer_large_runs_than_small_ones(monkeypatch):
    monkeypatch.setattr(memory, "_host_memory", lambda: 10**12)
    fitting = [memory.runs_that_fit(1000, lambda size=size: size) for size in (10**8, 10**9)]
    assert fitting == [4 * 16, 4 * 2]


def test_two_processes_agree_with_one_and_only_the_first_writes(one_device, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        flags = [f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--processes=2"]
    environment = {"JAX_NUM_CPU_DEVICES": "2", "JAX_COMPILATION_CACHE_DIR": ""}
    processes = [
        start("run", tmp_path / n, "--encoder=ling", *flags, f"--process={n}", **environment)
        for n in "01"
    ]
    try:
        first, second = (process.communicate(timeout=300)[0] for process in processes)
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], first + second
    assert "in 2 processes" in first and "Table 2" in first and "Table 2" not in second
    assert not (tmp_path / "1" / "work").exists()
    assert_same_predictions(tmp_path / "0" / "work", one_device)


@pytest.mark.parametrize("runs", [1, 3, 4, 5, 11])
def test_unshard_undoes_shard(runs):
    values = np.arange(runs * 2, dtype=np.int32).reshape(runs, 2)
    spread = devices.shard(values, devices.mesh_for(runs))
    assert spread.sharding.num_devices == min(runs, 4)
    np.testing.assert_array_equal(devices.unshard(spread, np.arange(runs)[::-1]), values[::-1])


def test_a_seed_that_diverges_is_reported_and_spoils_no_other(one_device, tmp_path, monkeypatch):
    trials = estimator.trials_of

    def with_a_wild_seed(*arguments):
        return [t._replace(learning_rate=1e30) if t.seed == 2 else t for t in trials(*arguments)]

    monkeypatch.setattr(estimator, "trials_of", with_a_wild_seed)
    workdir, printed = job("run", tmp_path, "--encoder=frequency,ling")
    record, expected = (read_results(one)["models"]["ling"] for one in (workdir, one_device))
    assert record["test"] == [*expected["test"][:2], None, *expected["test"][3:]]
    assert record["diverged_seeds"] == [2] and record["welch"]["frequency"]["p"] is not None
    assert "seed 2 diverged" in printed and "(5 of 6)" in printed


def test_the_coordinator_listens_only_at_the_address_that_was_given():
    config = RuntimeConfig(coordinator="node1:1234", processes=2, process=0)
    with mock.patch.object(jax.distributed, "initialize") as initialize:
        join_hosts(config)
    assert initialize.call_args.kwargs["coordinator_bind_address"] == "node1:1234"
