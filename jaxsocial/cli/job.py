"""What run and embed do around their study: the process's devices, its peers, and its signals."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import jax

from jaxsocial.errors import InputError
from jaxsocial.runtime import hosts
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.runtime.interrupts import handling_signals
from jaxsocial.runtime.progress import log


@contextmanager
def joined_job(config: RuntimeConfig) -> Iterator[bool]:
    """Yields whether this is the process that reports."""
    prepare_cpu()
    hosts.join_hosts(config)
    if not hosts.is_leader():
        log.setLevel(logging.WARNING)
    try:
        with handling_signals():
            yield hosts.is_leader()
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(
            "a device ran out of memory. Lower --runs_at_once. Runs that have begun stay together, "
            "unless you delete the workdir's progress folder."
        ) from error
