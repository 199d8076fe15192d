"""The settings that say where a job runs."""

import re
from dataclasses import dataclass

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting


@dataclass(frozen=True)
class RuntimeConfig(Settings):
    """Where and how a job runs. None of this changes a result beyond rounding."""

    title = "Devices, hosts and the cache"

    workdir: str | None = setting(
        None, "Where results go. By default, a folder under runs/.", is_place=True
    )
    cache: str | None = setting(
        None,
        "The folder for downloads, vectors and compiled programs. By default ~/.cache/jaxsocial.",
        is_place=True,
    )
    runs_at_once: int | None = setting(
        None, "The most seeds and trials that train together. By default, what fits in memory.", 1
    )
    distributed: bool = setting(False, "Join the other hosts of a TPU slice or a Slurm job.")
    coordinator: str | None = setting(None, "Process 0's HOST:PORT, to join hosts by hand.")
    processes: int | None = setting(None, "With --coordinator: how many processes there are.", 1)
    process: int | None = setting(None, "With --coordinator: this process's number, from 0.", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({part is None for part in (self.coordinator, self.processes, self.process)}) > 1:
            raise InputError("--coordinator, --processes and --process go together.")
        if self.coordinator and not re.fullmatch(r".+:\d{1,5}", self.coordinator):
            raise InputError(f"--coordinator={self.coordinator} must be HOST:PORT.")
        if self.processes and (self.process or 0) >= self.processes:
            raise InputError(
                f"--process={self.process} must be below --processes={self.processes}."
            )
