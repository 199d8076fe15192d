"""The folder that a job writes: its name, what it may replace, and its files' formats."""

import csv
import hashlib
import json
import platform
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax

import jaxsocial
from jaxsocial.config import JobConfig
from jaxsocial.errors import InputError
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.runtime.files import replacing

FORMAT = 1
_LIBRARIES = (
    *("jax", "jaxlib", "flax", "optax", "jraph", "orbax-checkpoint"),
    *("numpy", "scipy", "scikit-learn", "gensim"),
)
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def new_results(
    command: str, config: JobConfig, inputs: Inputs, skipped: Mapping[str, str]
) -> dict[str, Any]:
    """The content of results.json before any model has trained."""
    own = {"jaxsocial": jaxsocial.__version__, "python": platform.python_version()}
    return {
        "command": command,
        "task": config.corpus.task,
        "metric": inputs.metric.title if inputs.corpus.posts else None,
        "devices": 1,
        "platform": jax.default_backend(),
        "seeds": config.seed_numbers,
        "data": inputs.describe(),
        "models": {},
        "skipped": skipped,
        "notes": inputs.notes.lines,
        "config": dict(config.items()),
        "versions": own | {name: version(name) for name in _LIBRARIES},
    }


def claim_workdir(planned: Mapping[str, Any], asked: Sequence[str], models: Sequence[str]) -> Path:
    """Makes the folder. Refuses one whose results the planned job would not produce again."""
    workdir = Path(planned["config"]["workdir"] or _default_workdir(planned, asked)).expanduser()
    try:
        workdir.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=workdir).close()
    except OSError as error:
        raise InputError(f"--workdir={workdir} cannot be written: {error.strerror}.") from error
    if (workdir / "results.json").exists():
        difference = _difference(workdir / "results.json", planned, models)
    else:
        taken = [name for name in ("predictions.csv", *models) if (workdir / name).exists()]
        difference = f"{taken[0]}, which is not from this job" if taken else None
    if difference:
        raise InputError(f"{workdir} holds {difference}. Choose another --workdir.")
    if not (workdir / "results.json").exists():
        write_results(workdir, planned)
    return workdir


def _default_workdir(planned: Mapping[str, Any], asked: Sequence[str]) -> Path:
    data = planned["data"]
    identity = json.dumps([planned["config"], data["digest"]], sort_keys=True)
    readable = re.sub(r"[^\w+-]+", "_", f"{data['name']}-{planned['task']}-{'+'.join(asked)}")
    return Path("runs") / f"{readable[:80]}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


def _difference(path: Path, planned: Mapping[str, Any], models: Sequence[str]) -> str | None:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            return "the results of a later jaxsocial"
        command, config, digest = stored["command"], stored["config"], stored["data"]["digest"]
    except (ValueError, KeyError, TypeError):
        return "a results.json that is not jaxsocial's"
    if not stored["models"]:
        return None
    if command != planned["command"]:
        return f"the results of `{command}`"
    for flag, value in config.items():
        more_seeds = flag == "seeds" and value <= planned["config"][flag]
        free = flag in ("workdir", "data", "encoder", "method") or more_seeds
        if not free and value != planned["config"][flag]:
            return f"results with --{flag}={value}, not {planned['config'][flag]}"
    if digest != planned["data"]["digest"]:
        return "results on other data"
    if lost := [name for name in stored["models"] if name not in models]:
        return f"results for {', '.join(lost)}, which this command does not train"
    return None


def write_results(workdir: Path, results: Mapping[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **results}, indent=1, ensure_ascii=False, allow_nan=False)
    with replacing(workdir / "results.json") as path:
        path.write_text(text + "\n", encoding="utf-8")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([_as_text(str(cell)) for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
