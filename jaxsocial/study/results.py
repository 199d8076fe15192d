"""What results.json says of a job before any model has trained."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import jax

import jaxsocial
from jaxsocial.runtime.devices import describe_devices
from jaxsocial.store.results import FORMAT
from jaxsocial.study.config import JobConfig
from jaxsocial.study.data import StudyData

_LIBRARIES = (
    *("jax", "jaxlib", "flax", "optax", "jraph", "orbax-checkpoint"),
    *("numpy", "scipy", "scikit-learn", "gensim"),
)


def new_results(config: JobConfig, data: StudyData, skipped: Mapping[str, str]) -> dict[str, Any]:
    own = {"jaxsocial": jaxsocial.__version__, "python": platform.python_version()}
    return {
        "format": FORMAT,
        "command": config.command,
        "task": config.corpus.task,
        "metric": data.metric.title if data.dataset.posts else None,
        "devices": min(
            config.seeds, config.runtime.runs_at_once or config.seeds, jax.device_count()
        ),
        "hardware": describe_devices(),
        "seeds": config.seed_numbers,
        "data": data.describe(),
        "finished": False,
        "models": {},
        "skipped": skipped,
        "notes": data.notes.lines,
        "config": dict(config.items()),
        "versions": own | {name: version(name) for name in _LIBRARIES},
    }


def environment(results: Mapping[str, Any]) -> dict[str, Any]:
    """For a model's record, since a later command may run on other hardware."""
    return {key: results[key] for key in ("hardware", "versions")}
