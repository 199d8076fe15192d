"""Claims a workdir for a job: locks it, and checks that the job continues the one stored there."""

from collections.abc import Iterator, Set
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxsocial.data.config import ReadingConfig
from jaxsocial.errors import InputError
from jaxsocial.runtime import hosts
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.progress import log
from jaxsocial.runtime.sizes import SIZES_VARIABLE, sizes
from jaxsocial.store import cache
from jaxsocial.store.results import FILE_FLAGS, StoredJob
from jaxsocial.store.workdir import OWN_NAMES
from jaxsocial.study.config import RUNTIME_FLAGS
from jaxsocial.study.flagfile import write_flagfile
from jaxsocial.study.job import Job, stored_job
from jaxsocial.training.groups import Runner

# The names of the digests that stand for a flag's file or folder.
DIGEST_NAMES = {"text_encoder": "weights in its --text_encoder", "user_vectors": "--user_vectors"}
# Files are compared by their content, and further models are added.
_MAY_DIFFER = {"data", "word_vectors", "encoder", "method", "attention"}
_PER_HOST = {*FILE_FLAGS, "cache", "coordinator", "process"} - {"data", "text_encoder"}


@contextmanager
def claimed(job: Job) -> Iterator[None]:
    """Locks the workdir, and gives the job its stored models and a context that saves there.

    What a finished job has stored stays as it is until `Job.finish`.
    """
    config, workdir = job.config, job.workdir
    with ExitStack() as stack:
        _check_hosts_agree(job)
        cache_folder = _writable_cache(job)
        hosts.on_leader(lambda: workdir.lock(stack))
        stored = stored_job(workdir)
        if conflict := _resume(job, stored) if stored else _foreign_file(job):
            raise InputError(f"{workdir.path} holds {conflict}. Choose another --workdir.")
        others = [name for name in (stored.models if stored else ()) if name not in job.asked]
        models = [*job.asked, *others]
        if unread := config.unread_flags(models):
            listed = ", ".join(f"--{flag}" for flag in unread)
            job.context.notes.add(f"Warning: no model of this job reads {listed}.")
        # Further seeds are listed only once a model has them.
        workdir.write_results(job.render() | ({"seeds": stored.seeds} if stored else {}))
        write_flagfile(workdir, config.also_naming(job.asked, others), models, job.data.frames)
        log.info(_devices_in_words(**job.environment["hardware"]))
        stack.enter_context(cache.keeping_compilations(cache_folder))
        stack.enter_context(multiplying_in(bool(config.bfloat16)))
        job.context = replace(
            job.context,
            runner=Runner(workdir.progress, config.runtime.runs_at_once),
            vector_cache=cache.feature_store(cache_folder, bool(config.bfloat16)),
        )
        yield


def _resume(job: Job, stored: StoredJob) -> str | None:
    """Takes over what is stored, or returns how the stored job differs from this one."""
    if stored.command != job.config.command:
        return f"a job of `{stored.command}`"
    begun = hosts.on_leader(lambda: sorted(job.workdir.begun_models()))
    read_by = job.config.flags_read_by
    waiting = (read_by(begun) - read_by([*job.asked, *stored.models])) & stored.settings.keys()
    job.waiting_flags = {flag: stored.settings[flag] for flag in waiting}
    if difference := _difference(job, stored, read_by([*begun, *stored.models])):
        return difference
    job.records, job.attention = stored.records, stored.attention
    job.saved_rungs = stored.saved_rungs
    job.digests = job.digests._replace(extra={**stored.digests.extra, **job.digests.extra})
    if stored.is_finished:
        job.workdir.stage()
    return None


def _difference(job: Job, stored: StoredJob, flags_in_use: Set[str]) -> str | None:
    config, old, new = job.config, stored.digests, job.digests
    # A flag that is newer than the stored job had its default then.
    before = {**dict(type(config)().items()), **stored.settings}
    finished_seeds = (len(record.epochs) for record in stored.records.values())
    before["seeds"] = max(finished_seeds, default=before["seeds"])
    # A model may be added with flags of its own, which nothing stored depends on.
    free = _MAY_DIFFER | RUNTIME_FLAGS | ReadingConfig.flags() | config.model_flags - flags_in_use
    free |= job.waiting_flags.keys() | ({"split"} if old.corpus == new.corpus else set())
    compared = old.extra.keys() & new.extra.keys()
    compared -= {name for flag, name in DIGEST_NAMES.items() if flag not in flags_in_use}
    free |= {flag for flag, name in DIGEST_NAMES.items() if name in compared}
    for flag, value in config.items():
        adds_seeds = flag == "seeds" and value > before[flag]
        if value != before[flag] and flag not in free and not adds_seeds:
            return f"a job with --{flag}={_spelled(before[flag])}, not {_spelled(value)}"
    if old.corpus != new.corpus:
        return "a job on other data"
    if old.word_vectors != new.word_vectors:
        return "a job on other --word_vectors"
    changed = sorted(name for name in compared if old.extra[name] != new.extra[name])
    return f"a job with other {changed[0]}" if changed else None


def _foreign_file(job: Job) -> str | None:
    names = *OWN_NAMES, *job.asked, *job.rung_folders
    taken = hosts.on_leader(lambda: [name for name in names if (job.workdir.path / name).exists()])
    return f"{taken[0]}, which is not from this job" if taken else None


def _writable_cache(job: Job) -> Path:
    named = job.config.runtime.cache
    failure = hosts.on_leader(lambda: cache.make_cache_folder(named))
    if failure and named:
        raise InputError(f"--cache={named} cannot be written: {failure}.")
    return job.workdir.path / "cache" if failure else cache.cache_folder(named)


def _check_hosts_agree(job: Job) -> None:
    own = {flag: value for flag, value in job.config.items() if flag not in _PER_HOST}
    extra = dict(job.digests.extra)
    own |= {flag: extra.pop(name) for flag, name in DIGEST_NAMES.items() if name in extra}
    own |= {"data": [job.digests.corpus, extra], "word_vectors": job.digests.word_vectors}
    leader, its_sizes = hosts.on_leader(lambda: [own, [*sizes()]])
    with hosts.failing_together():
        if its_sizes != [*sizes()]:
            raise InputError(f"this process has other devices or {SIZES_VARIABLE} than process 0.")
        if differing := [flag for flag in own if own[flag] != leader.get(flag)]:
            raise InputError(f"this process has another --{differing[0]} than process 0.")


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "(unset)" if value is None else str(value)


def _devices_in_words(platform: str, kinds: list[str], count: int, processes: int) -> str:
    hosts = f", in {processes} processes" if processes > 1 else ""
    return f"Devices: {count} × {', '.join(kinds)} ({platform}){hosts}."
