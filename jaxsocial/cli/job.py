"""Sets up the process for a command that uses JAX: its devices, other hosts, and signals."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import jax

from jaxsocial.errors import InputError
from jaxsocial.report.study_tables import study_tables
from jaxsocial.runtime import hosts
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.runtime.interrupts import handling_signals
from jaxsocial.runtime.progress import log
from jaxsocial.study.config import JobConfig


def run_and_print(study: Callable[..., tuple[dict, Path]], config: JobConfig, saved: str) -> None:
    """Runs a study, and prints its tables and paths. `saved` says what the workdir holds."""
    with job_runtime(config.runtime):
        results, workdir = study(config)
    if hosts.is_leader():
        print(f"{study_tables(results)}\n\n{saved}: {workdir}")
        if config.report:
            print(f"Report: {workdir / 'report.html'}")


@contextmanager
def job_runtime(config: RuntimeConfig) -> Iterator[None]:
    """Joins any other hosts, handles signals, and explains running out of device memory."""
    prepare_cpu()
    hosts.join_hosts(config)
    if not hosts.is_leader():
        log.setLevel(logging.WARNING)
    try:
        with handling_signals():
            yield
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(
            "a device ran out of memory. Lower --runs_at_once. Runs that have begun stay together, "
            "unless you delete the workdir's progress folder."
        ) from error
