"""The same seeds on one device, on several, and in groups."""

import numpy as np
import pytest

from jaxsocial.estimators.classifier import estimator
from jaxsocial.runtime import devices, memory
from jaxsocial.runtime.sizes import SIZES_VARIABLE
from jaxsocial.training.on_devices import ProblemOnDevices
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


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        ("cpu", [[[0], [1], [2], [3]], [[4], [5], [0], [1]]]),
        ("accelerator", [[[0, 1], [2, 3], [4, 5], [0, 1]]]),
    ],
)
def test_six_seeds_are_spread_over_four_devices(one_device, tmp_path, monkeypatch, kind, layout):
    train, layouts = ProblemOnDevices.train, []

    def watched(self, states, chunk):
        by_round = (state.trial.seed.addressable_shards for state in states)
        layouts.append([[shard.data.tolist() for shard in shards] for shards in by_round])
        return train(self, states, chunk)

    monkeypatch.setenv(SIZES_VARIABLE, kind)
    monkeypatch.setattr(ProblemOnDevices, "train", watched)
    workdir, _ = job("run", tmp_path, "--encoder=ling")
    assert layouts[0] == layout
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


@pytest.mark.parametrize("runs", [1, 3, 4, 5, 11])
def test_unshard_undoes_shard(runs):
    values = np.arange(runs * 2, dtype=np.int32).reshape(runs, 2)
    spread = devices.shard(values, mesh := devices.mesh_for(runs))
    assert spread.sharding.num_devices == min(runs, 4)
    np.testing.assert_array_equal(devices.unshard(spread, runs), values)
    rounds = devices.Rounds.of(runs, mesh)
    np.testing.assert_array_equal(rounds.gather(rounds.spread(values)), values)


def test_seeds_that_stop_give_up_their_turns(one_device, tmp_path, monkeypatch):
    trials, train, turns = estimator.trials_of, ProblemOnDevices.train, []

    def with_wild_seeds(*arguments):
        return [
            t._replace(learning_rate=1e30) if t.seed in (1, 2) else t for t in trials(*arguments)
        ]

    def watched(self, states, chunk):
        turns.append(len(states))
        return train(self, states, chunk)

    monkeypatch.setattr(estimator, "trials_of", with_wild_seeds)
    monkeypatch.setattr(ProblemOnDevices, "train", watched)
    workdir, _ = job("run", tmp_path, "--encoder=ling")
    assert (turns[0], turns[-1]) == (2, 1)
    found, expected = (stored_probabilities(one, "ling")[0] for one in (workdir, one_device))
    np.testing.assert_allclose(found, expected[[0, 3, 4, 5]], atol=1e-3)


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
