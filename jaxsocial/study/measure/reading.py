"""Finds and opens the tables that `sample` and `measure` are given."""

from collections.abc import Mapping
from pathlib import Path

from jaxsocial.data.folder import find_tables
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.tables.table import Source
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.study.measure.config import PileConfig


def tables_of(config: PileConfig, frames: Mapping[str, Source], notes: Notes) -> dict[str, Source]:
    """Returns the tables by role. One in `frames` replaces the file of its role."""
    files = {"edges": config.edges, "labelled": config.tables.labelled}
    given: dict[str, Source] = {
        role: Path(file).expanduser() for role, file in files.items() if file
    }
    given |= frames
    if "posts" in given:
        return given
    config.require("data")
    if not (path := Path(config.data or "").expanduser()).exists():
        raise InputError(f"--data={path}: no such folder or file.")
    return find_tables(path, given, notes)


def posts_of(config: PileConfig, source: Source, notes: Notes) -> NewPosts:
    """Opens the posts. --label_column may name a column that only the sheets have."""
    settings = {flag: value for flag, value in config.tables.items() if value is not None}
    given = config.tables.replacing({"label_column": None})
    return NewPosts(source, given, {**settings, "task": config.task}, notes)


def classes_of(config: PileConfig) -> list[str]:
    """Returns the labels that are allowed. An empty list allows any."""
    task = TASKS[config.task]
    return [*dict.fromkeys(canonical_label(label, task) for label in config.classes or task.labels)]
