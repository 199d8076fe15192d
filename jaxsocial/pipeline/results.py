"""results.json: what a job records, and whether a stored one belongs to the same job."""

import json
import platform
from collections.abc import Mapping, Set
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax

import jaxsocial
from jaxsocial.config.extensions import BEST, ExtensionsConfig
from jaxsocial.config.jobs import JobConfig
from jaxsocial.data.config import ReadingConfig
from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.errors import InputError
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.runtime.devices import describe_devices
from jaxsocial.settings import Settings
from jaxsocial.store.files import replacing
from jaxsocial.training.config import TrainingConfig

FORMAT = 1
RUNTIME_FLAGS = frozenset({*dict(RuntimeConfig().items()), "report", "control"})
_LIBRARIES = (
    *("jax", "jaxlib", "flax", "optax", "jraph", "orbax-checkpoint"),
    *("numpy", "scipy", "scikit-learn", "gensim"),
)
# Files are compared by their content, and further models are added.
_MAY_DIFFER = RUNTIME_FLAGS | {
    *("data", "word_vectors", "encoder", "method", "attention"),
    *dict(ReadingConfig().items()),
}
_DIGESTS = {"digest": "other data", "word_vectors_digest": "other --word_vectors"}


def new_results(
    command: str, config: JobConfig, inputs: Inputs, skipped: Mapping[str, str]
) -> dict[str, Any]:
    """Before any model has trained."""
    own = {"jaxsocial": jaxsocial.__version__, "python": platform.python_version()}
    return {
        "format": FORMAT,
        "command": command,
        "task": config.corpus.task,
        "metric": inputs.metric.title if inputs.corpus.posts else None,
        "devices": min(
            config.seeds, config.runtime.runs_at_once or config.seeds, jax.device_count()
        ),
        "hardware": describe_devices(),
        "seeds": config.seed_numbers,
        "data": inputs.describe(),
        "models": {},
        "skipped": skipped,
        "notes": inputs.notes.lines,
        "config": dict(config.items()),
        "versions": own | {name: version(name) for name in _LIBRARIES},
    }


def environment(results: Mapping[str, Any]) -> dict[str, Any]:
    """For a model's record, since a later command may run on other hardware."""
    return {key: results[key] for key in ("hardware", "versions")}


def write_json(path: Path, content: Mapping[str, Any], indent: int | None = 1) -> None:
    text = json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False)
    with replacing(path) as partial:
        partial.write_text(text + "\n", encoding="utf-8")


def read_results(path: Path) -> dict[str, Any]:
    try:
        results = json.loads(path.read_bytes())
        is_later = results["format"] > FORMAT
        _ = is_later or [results[key] for key in ("command", "config", "data", "models")]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not jaxsocial's. Choose another --workdir.") from error
    if is_later:
        raise InputError(f"{path} is from a later jaxsocial. Please upgrade.")
    return results


def results_in(workdir: str | None) -> tuple[Path, dict[str, Any]]:
    """The folder, and the results of its finished models."""
    folder = Path(workdir or "").expanduser()
    if not (folder / "results.json").is_file():
        raise InputError(f"--workdir={folder} has no results.json. Name a folder that a job wrote.")
    results = read_results(folder / "results.json")
    if not results["models"]:
        raise InputError(f"no model in {folder} has finished. Repeat the job's command.")
    return folder, results


def difference(
    stored: Mapping[str, Any], planned: Mapping[str, Any], defaults: JobConfig, begun: Set[str]
) -> str | None:
    """Why the planned job does not continue the stored one, which has `begun` some work."""
    if stored["command"] != planned["command"]:
        return f"a job of `{stored['command']}`"
    # A flag that is newer than the stored job had its default then.
    before = dict(defaults.items()) | stored["config"]
    finished_seeds = (len(record["epochs"]) for record in stored["models"].values())
    before["seeds"] = max(finished_seeds, default=before["seeds"])
    begun = {*begun, *stored["models"], *stored.get("attention", {})}
    free = _MAY_DIFFER | _unread_flags(stored["command"], begun, before)
    for flag, value in planned["config"].items():
        more_seeds = flag == "seeds" and value > before[flag]
        if value != before[flag] and flag not in free and not more_seeds:
            return f"a job with --{flag}={_spelled(before[flag])}, not {_spelled(value)}"
    for digest, what in _DIGESTS.items():
        if stored["data"].get(digest) != planned["data"].get(digest):
            return f"a job on {what}"
    for what, digest in planned["data"].get("extra_digests", {}).items():
        if stored["data"].get("extra_digests", {}).get(what, digest) != digest:
            return f"a job with other {what}"
    return None


def _unread_flags(command: str, begun: Set[str], config: Mapping[str, Any]) -> set[str]:
    """Those that nothing stored depends on, so that a model can be added with its own flags."""

    def flags(group: Settings) -> list[str]:
        return list(dict(group.items()))

    readers: list[tuple[list[str], set[str]]]
    if command == "embed":
        readers = [([*flags(TrainingConfig()), "max_tokens"], {"hcnn", "hlstm"})]
    else:
        under_gat = {config["gat_vectors"]} if "gat" in begun else set()
        begun = begun | under_gat
        readers = [
            (flags(SocializedConfig()), {"socialized", "swe", "brw"}),
            (flags(Node2VecConfig()), {"node2vec", "n2v", BEST}),
            (["gat_units", "gat_heads"], {"gat", BEST}),
            (["gat_vectors", "grid_gat_units", "grid_gat_heads"], {"gat"}),
            (["pv_epochs"], {"pv"}),
            *(([flag], {*names}) for flag, names in ExtensionsConfig().readers.items()),
        ]
    return {flag for group, names in readers if not names & begun for flag in group}


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "(unset)" if value is None else str(value)
