"""Versioned orbax checkpoints: nested dicts of arrays, and a JSON description."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from jaxsocial.errors import InputError

FORMAT = 1


def save_checkpoint(folder: Path, description: dict[str, Any], arrays: dict[str, Any]) -> None:
    with ocp.Checkpointer(ocp.CompositeCheckpointHandler()) as checkpointer:
        checkpointer.save(
            folder.resolve(),
            args=ocp.args.Composite(
                description=ocp.args.JsonSave({"format": FORMAT, **description}),
                arrays=ocp.args.StandardSave(jax.tree.map(np.asarray, arrays)),
            ),
            force=True,
        )


def load_checkpoint(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Arrays come back on the host, so a checkpoint opens whatever devices wrote it."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no checkpoint there.")
    with ocp.Checkpointer(ocp.CompositeCheckpointHandler()) as checkpointer:
        restored = checkpointer.restore(
            folder.resolve(),
            args=ocp.args.Composite(
                description=ocp.args.JsonRestore(), arrays=ocp.args.StandardRestore()
            ),
        )
    description = dict(restored["description"])
    version = description.pop("format")
    if version > FORMAT:
        raise InputError(f"{folder} has format {version}, from a later jaxsocial. Please upgrade.")
    return description, restored["arrays"]
