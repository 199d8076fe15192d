"""Runs the commands of a JSON file, one after another, as one of several processes."""

import json
import os
import signal
import sys
from pathlib import Path

from jax.experimental import multihost_utils

from jaxsocial.cli.main import main
from jaxsocial.runtime import hosts
from jaxsocial.training import groups

hosts._BYTES_AT_ONCE = 4096
saver, allgather, gathered = groups._saver, multihost_utils.process_allgather, [0]


def measured(array, **named):
    gathered.append(array.nbytes)
    return allgather(array, **named)


def signalling_saver(save, trials):
    def save_and_signal(checkpoint):
        saver(save, trials)(checkpoint)
        os.kill(os.getpid(), signal.SIGTERM)

    return save_and_signal


multihost_utils.process_allgather = measured
for arguments, gets_signal, status in json.loads(Path(sys.argv[1]).read_text()):
    groups._saver = signalling_saver if gets_signal else saver
    assert main(arguments) == status
print(f"The largest piece had {max(gathered)} bytes.")
