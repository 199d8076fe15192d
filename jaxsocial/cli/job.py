"""What run and embed do around their study: the process's devices, its peers, and its signals."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from jaxsocial.config import RuntimeConfig
from jaxsocial.runtime import hosts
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
    with handling_signals():
        yield hosts.is_leader()
