"""Jobs in two processes over loopback, with and without a disk that they share."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import jax
import numpy as np
import pytest

from jaxsocial.errors import InputError
from jaxsocial.runtime import hosts
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.runtime.hosts import join_hosts
from jaxsocial.store.checkpoints import load_checkpoint
from tests.helpers import read_predictions, read_results
from tests.jobs import arguments, job, stored_probabilities
from tests.tiny_encoder import write_encoder

GAT, BRW = ["--encoder=gat", "--max_epochs=4"], ["--method=brw", "--lambda=0.1", "--epochs=3"]


def best_in(folder):
    return [
        "--encoder=best",
        f"--text_encoder={folder / 'tiny'}",
        "--budget_minutes=1",
        "--seeds=2",
    ]


@pytest.fixture(scope="module")
def two_hosts(tmp_path_factory):
    """The folder of their jobs, and what each printed. Only process 1 gets the signals."""
    folder = tmp_path_factory.mktemp("hosts")
    write_encoder(folder / "tiny")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        joining = [f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--processes=2"]
    for n in "01":
        jobs = [
            ("run", "gat", [*GAT, *joining, f"--process={n}"], True),
            ("run", "gat", GAT, False),
            ("embed", "stopped", BRW, True),
            ("embed", f"apart-{n}", BRW, True),
            ("embed", f"apart-{n}", BRW, False),
            ("run", f"best-{n}", best_in(folder), False),
        ]
        plan = [
            [[command, *arguments(command, folder / name, flags)], stops and n == "1", 143 * stops]
            for command, name, flags, stops in jobs
        ]
        (folder / n).write_text(json.dumps(plan))
    script = Path(__file__).with_name("as_a_host.py")
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2", "JAX_COMPILATION_CACHE_DIR": ""}
    processes = []
    for n in "01":
        with (folder / f"{n}.log").open("w") as log:
            command = [sys.executable, script, folder / n]
            processes.append(subprocess.Popen(command, env=environment, stdout=log, stderr=log))
    try:
        statuses = [process.wait(timeout=400) for process in processes]
    finally:
        for process in processes:
            process.kill()
    printed = [(folder / f"{n}.log").read_text(encoding="utf-8") for n in "01"]
    assert statuses == [0, 0], "".join(printed)
    return folder, *printed


def writers_of_progress(workdir, model):
    return {one.name for one in workdir.glob(f"progress/{model}*/**/group-0/*/arrays/ocdbt.*")}


def test_only_the_first_prints_and_what_they_exchange_comes_in_pieces(two_hosts):
    _, first, second = two_hosts
    assert "in 2 processes" in first and "Table 2" in first and "Table 2" not in second
    assert "The largest piece had 2048 bytes." in first


def test_the_gat_is_saved_in_shards_and_resumes_to_what_one_process_finds(two_hosts, tmp_path):
    workdir, expected = two_hosts[0] / "gat" / "work", job("run", tmp_path, *GAT)[0]
    assert writers_of_progress(workdir, "gat") == {"ocdbt.process_0", "ocdbt.process_1"}
    assert read_results(workdir)["models"]["gat"]["resumed_from"] >= 1
    assert read_predictions(workdir) == read_predictions(expected)
    stored = (stored_probabilities(one, "gat")[0] for one in (workdir, expected))
    np.testing.assert_allclose(*stored, atol=1e-3)


def test_embeddings_resume_without_a_shared_disk_and_from_shards_in_one_process(
    two_hosts, tmp_path
):
    folder = two_hosts[0]
    assert len(writers_of_progress(folder / "stopped" / "work", "brw")) == 2
    assert not (folder / "apart-1" / "work").exists()
    expected = load_checkpoint(job("embed", tmp_path, *BRW)[0] / "brw" / "checkpoint").arrays
    for workdir in (folder / "apart-0" / "work", job("embed", folder / "stopped", *BRW)[0]):
        assert read_results(workdir)["models"]["brw"]["resumed_from"] >= 1
        found = load_checkpoint(workdir / "brw" / "checkpoint").arrays
        for table in ("words", "users"):
            np.testing.assert_allclose(found[table], expected[table], atol=1e-5)


def test_best_finds_what_one_process_does(two_hosts, tmp_path):
    folder = two_hosts[0]
    expected = job("run", tmp_path, *best_in(folder))[0]
    assert read_predictions(folder / "best-0" / "work") == read_predictions(expected)
    assert not (folder / "best-1" / "work").exists()


def test_the_coordinator_listens_only_at_the_address_that_was_given():
    config = RuntimeConfig(coordinator="node1:1234", processes=2, process=0)
    with mock.patch.object(jax.distributed, "initialize") as initialize:
        join_hosts(config)
    assert initialize.call_args.kwargs["coordinator_bind_address"] == "node1:1234"


def test_a_coordinator_whose_name_means_loopback_is_refused(monkeypatch):
    monkeypatch.setattr(hosts.socket, "gethostbyname", lambda _: "127.0.1.1")
    monkeypatch.setattr(hosts.jax.distributed, "initialize", pytest.fail)
    with pytest.raises(InputError, match=r"stands for 127\.0\.1\.1"):
        hosts.join_hosts(
            RuntimeConfig.of({"coordinator": "node:1234", "processes": 2, "process": 0})
        )
