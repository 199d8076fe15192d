"""Whether a command continues the job that a workdir holds."""

from collections.abc import Mapping, Set
from typing import Any, TypeVar

from jaxsocial.data.config import ReadingConfig
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.study.config import JobConfig

# No stored work depends on these. best names what it keeps by its budget.
RUNTIME_FLAGS = frozenset(
    {*RuntimeConfig.flags(), "report", "control", "verdict", "baseline", "budget_minutes"}
    | {"learning_curve", "all_text"}
)
# Files are compared by their content, and further models are added.
_MAY_DIFFER = (
    RUNTIME_FLAGS
    | ReadingConfig.flags()
    | {"data", "word_vectors", "encoder", "method", "attention"}
)
_DIGESTS = {"digest": "other data", "word_vectors_digest": "other --word_vectors"}
# Of results.json's `extra_digests`: those that stand for a flag's file or folder.
DIGEST_NAMES = {"text_encoder": "weights in its --text_encoder", "user_vectors": "--user_vectors"}


Job = TypeVar("Job", bound=JobConfig)


def difference(
    stored: Mapping[str, Any], planned: Mapping[str, Any], config: JobConfig, begun: Set[str]
) -> str | None:
    """Why the planned job does not continue the stored one, which has `begun` some models."""
    if stored["command"] != planned["command"]:
        return f"a job of `{stored['command']}`"
    # A flag that is newer than the stored job had its default then.
    before = dict(type(config)().items()) | stored["config"]
    finished_seeds = (len(record["epochs"]) for record in stored["models"].values())
    before["seeds"] = max(finished_seeds, default=before["seeds"])
    old, new = (one["data"].get("extra_digests", {}) for one in (stored, planned))
    # A model may be added with flags of its own, which nothing stored depends on.
    free = _MAY_DIFFER | config.model_flags - config.flags_read_by({*begun, *models_in(stored)})
    free |= {"split"} if stored["data"]["digest"] == planned["data"]["digest"] else set()
    unbound = {name for flag, name in DIGEST_NAMES.items() if flag in free}
    free |= {flag for flag, name in DIGEST_NAMES.items() if name in old and name in new}
    for flag, value in planned["config"].items():
        more_seeds = flag == "seeds" and value > before[flag]
        if value != before[flag] and flag not in free and not more_seeds:
            return f"a job with --{flag}={_spelled(before[flag])}, not {_spelled(value)}"
    for digest, what in _DIGESTS.items():
        if stored["data"].get(digest) != planned["data"].get(digest):
            return f"a job on {what}"
    changed = (what for what in sorted(new.keys() & old.keys() - unbound) if old[what] != new[what])
    return next((f"a job with other {what}" for what in changed), None)


def models_in(results: Mapping[str, Any]) -> list[str]:
    return [*results.get("models", ()), *results.get("attention", ())]


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "(unset)" if value is None else str(value)
