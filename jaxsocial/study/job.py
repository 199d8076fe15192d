"""What `run` and `embed` do around their models: name a workdir, claim it, and continue it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxsocial.data.dataset import Dataset
from jaxsocial.data.reads import Reads
from jaxsocial.errors import InputError
from jaxsocial.estimators.estimator import BUDGET, FAILED_DOWNLOAD, OUT_OF_FOLD
from jaxsocial.runtime import hosts
from jaxsocial.runtime.devices import multiplying_in, prefers_bfloat16
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.runtime.sizes import SIZES_VARIABLE, sizes
from jaxsocial.store import cache
from jaxsocial.store.results import RESULTS, is_from_0_2, read_results
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, PROGRESS, Workdir
from jaxsocial.study.compatibility import (
    DIGEST_NAMES,
    RUNTIME_FLAGS,
    Job,
    difference,
    models_in,
)
from jaxsocial.study.config import JobConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.flagfile import write_flagfile
from jaxsocial.study.unread_flags import note_unread_flags
from jaxsocial.training.context import Context
from jaxsocial.training.groups import Runner

_PER_HOST = (
    *("workdir", "cache", "coordinator", "process"),
    *("word_vectors", "user_vectors", "baseline", "edges", "timelines", "author_labels"),
    "labelled",
)
_OWN_NAMES = (
    *("predictions.csv", "trials.csv", "verdict.csv", "baseline", "figure1.png", PROGRESS, LEXICON),
    *("report.html", "analysis.json", "tables.md", "tables.tex", "control", "fold-1"),
)


def stored_job(workdir: str | Path | None) -> dict[str, Any]:
    """The results of a job that has begun there, or nothing. All hosts must call this."""
    return hosts.on_leader(lambda: _read(Path(workdir).expanduser()) if workdir else {})


def open_job(
    config: Job, data: StudyData | None, reads: Reads, models: Iterable[str]
) -> tuple[Job, StudyData, Workdir]:
    stored_job(config.runtime.workdir)
    with hosts.failing_together():
        data = data or StudyData.load(config.corpus, config.runtime.cache, None, reads)
        data = data.having(reads)
    workdir = workdir_of(config, data.dataset, models)
    stored = stored_job(workdir.path)
    if config.bfloat16 is None:  # a job keeps its precision on other devices
        usual = prefers_bfloat16()
        config = replace(config, bfloat16=stored["config"]["bfloat16"] if stored else usual)
    return config, data, workdir


def workdir_of(config: JobConfig, dataset: Dataset, models: Iterable[str]) -> Workdir:
    """Touches nothing yet. The default name follows from the config and the data."""
    settings = {flag: one for flag, one in config.changes().items() if flag not in RUNTIME_FLAGS}
    if not config.bfloat16:
        settings.pop("bfloat16", None)
    parts = (dataset.name, config.corpus.task, "+".join(models))
    readable = re.sub(r"[^\w+-]+", "_", "-".join(filter(None, parts)))[:80]
    digest = digest_of(config.stored_name, settings, dataset.digest)[:10]
    return Workdir(Path(config.runtime.workdir or f"runs/{readable}-{digest}").expanduser())


def unsaved_context(config: JobConfig, notes: Notes) -> Context:
    return Context(
        config.seed_numbers,
        config.corpus.data_seed,
        notes,
        cache_folder=config.runtime.cache,
        encoding=config.corpus.reading.encoding,
    )


@contextmanager
def claimed(
    workdir: Workdir,
    config: JobConfig,
    data: StudyData,
    asked: Sequence[str],
    planned: dict[str, Any],
) -> Iterator[Context]:
    """Locks the folder, and adds to the `planned` results what the job has stored there before.

    What a finished job stored stays as it is until `finish`.
    """
    with ExitStack() as stack:
        _check_hosts_agree(planned)
        cache_folder = _writable_cache(config.runtime.cache, workdir)
        stored = hosts.on_leader(lambda: _lock_and_read(workdir, config, asked, planned, stack))
        planned |= {key: stored[key] for key in ("models", "attention") if key in stored}
        if digests := stored.get("data", {}).get("extra_digests"):
            planned["data"]["extra_digests"] = digests | planned["data"].get("extra_digests", {})
        planned["config"] |= stored.get("waiting", {})
        if stored.get("finished"):
            workdir.stage()
        others = [name for name in models_in(stored) if name not in asked]
        note_unread_flags(config, [*asked, *others], data.notes)
        # Further seeds are listed once a model has them.
        workdir.write_results(planned | {"seeds": stored.get("seeds", planned["seeds"])})
        whole = config.also_naming(asked, others)
        write_flagfile(workdir, whole, [*asked, *others], data.frames)
        log.info(_devices_in_words(**planned["hardware"]))
        stack.enter_context(cache.keeping_compilations(cache_folder))
        stack.enter_context(multiplying_in(bool(config.bfloat16)))
        yield replace(
            unsaved_context(config, data.notes),
            runner=Runner(workdir.progress, config.runtime.runs_at_once),
            vector_cache=cache.feature_store(cache_folder, bool(config.bfloat16)),
        )


def finish(workdir: Workdir, results: dict[str, Any]) -> None:
    results["finished"] = True
    workdir.write_results(results)
    workdir.commit()


def has_finished(name: str, results: dict[str, Any], workdir: Workdir, *checkpoints: str) -> bool:
    """With every seed that is asked for now. Notes that it needed no epoch of this command."""
    record = results["models"].get(name, {"epochs": []})
    if len(record["epochs"]) < len(results["seeds"]) or record.get(FAILED_DOWNLOAD):
        return False
    if record.get(OUT_OF_FOLD) and record.get(BUDGET) not in (None, results["config"].get(BUDGET)):
        return False
    if not workdir.holds(name, *checkpoints):
        return False
    log.info("%s has finished already.", name)
    record["resumed_from"] = max(record["epochs"])
    recall_notes(record, results)
    return True


def recall_notes(record: Mapping[str, Any], results: dict[str, Any]) -> None:
    """A note outlives its command only with the model that it is about."""
    results["notes"] += [note for note in record.get("notes", ()) if note not in results["notes"]]


def _writable_cache(named: str | None, workdir: Workdir) -> Path:
    folder = cache.cache_folder(named)
    failure = hosts.on_leader(lambda: cache.make_cache_folder(named))
    if failure and named:
        raise InputError(f"--cache={named} cannot be written: {failure}.")
    return workdir.path / "cache" if failure else folder


def _check_hosts_agree(planned: Mapping[str, Any]) -> None:
    own = {flag: value for flag, value in planned["config"].items() if flag not in _PER_HOST}
    data, extra = planned["data"], dict(planned["data"].get("extra_digests", {}))
    own |= {flag: extra.pop(name) for flag, name in DIGEST_NAMES.items() if name in extra}
    own |= {"data": [data["digest"], extra], "word_vectors": data.get("word_vectors_digest")}
    leader, its_sizes = hosts.on_leader(lambda: [own, [*sizes()]])
    with hosts.failing_together():
        if its_sizes != [*sizes()]:
            raise InputError(f"this process has other devices or {SIZES_VARIABLE} than process 0.")
        if differing := [flag for flag in own if own[flag] != leader.get(flag)]:
            raise InputError(f"this process has another --{differing[0]} than process 0.")


def _lock_and_read(
    workdir: Workdir,
    config: JobConfig,
    asked: Sequence[str],
    planned: Mapping[str, Any],
    stack: ExitStack,
) -> dict[str, Any]:
    """Under `waiting` are the flags of begun models that this command does not carry on."""
    workdir.lock(stack)
    folder, conflict = workdir.path, None
    if stored := _read(folder):
        begun = _begun_models(folder)
        in_use = config.flags_read_by({*asked, *models_in(stored)})
        waiting = (config.flags_read_by(begun) - in_use) & stored["config"].keys()
        stored["waiting"] = {flag: stored["config"][flag] for flag in waiting}
        own = planned["config"] | stored["waiting"]
        conflict = difference(stored, {**planned, "config": own}, config, begun)
    elif taken := [name for name in (*_OWN_NAMES, *asked) if (folder / name).exists()]:
        conflict = f"{taken[0]}, which is not from this job"
    if conflict:
        raise InputError(f"{folder} holds {conflict}. Choose another --workdir.")
    return stored


def _read(folder: Path) -> dict[str, Any]:
    """With the settings of the last command, even if that failed: its progress depends on them."""
    if not (folder / RESULTS).is_file():
        return {}
    stored = read_results(folder / RESULTS)
    if not stored["models"] and not any((folder / name).exists() for name in _OWN_NAMES):
        return {}
    if is_from_0_2(stored):
        raise InputError(
            f"{folder} is from jaxsocial 0.2.0, whose split lets authors and copied texts leak "
            "into the test. It still predicts, reports and exports. To train, begin a new "
            "--workdir."
        )
    if (pending := Workdir(folder).pending / RESULTS).is_file():
        stored |= {key: read_results(pending)[key] for key in ("config", "data")}
    return stored


def _begun_models(folder: Path) -> set[str]:
    """Here or in a fold. Cached vectors are named by their inputs, and so bind no flag."""
    patterns = f"{PROGRESS}/*/*", f"fold-*/{PROGRESS}/*/*", f"fold-*/*/{CHECKPOINT}"
    places = [one for pattern in patterns for one in folder.glob(pattern)]
    names = {one.parent.name.partition("-")[0] for one in places if not one.match("vectors/*-*")}
    return {"n2v" if name == "node2vec" else name for name in names}


def _devices_in_words(platform: str, kinds: list[str], count: int, processes: int) -> str:
    hosts = f", in {processes} processes" if processes > 1 else ""
    return f"Devices: {count} × {', '.join(kinds)} ({platform}){hosts}."
