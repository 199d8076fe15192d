"""Loads what --data names: a file, a folder, a public corpus or, by default, simulated data."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import Dataset
from jaxsocial.data.folder import find_tables, read_dataset
from jaxsocial.data.importers.public import CORPORA, public_folder
from jaxsocial.data.reads import Reads
from jaxsocial.data.simulate import simulate_community
from jaxsocial.data.simulate_reviews import simulate_reviewers
from jaxsocial.data.splitting import split_posts, unit_of_split
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tables.table import Source
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.cache import cache_of_this_host


def load_dataset(
    config: DataConfig,
    cache: str | None,
    frames: Mapping[str, Frame],
    notes: Notes,
    reads: Reads,
) -> Dataset:
    """Loads the corpus. A data frame in `frames` replaces the file of its role, such as `edges`."""
    if config.data is None:
        notes.add("No --data was given: this is SIMULATED data, and no evidence about anything.")
        if config.task == "ratings":
            corpus = simulate_reviewers(config.homophily, config.data_seed)
        else:
            corpus = simulate_community(config.task, config.homophily, config.data_seed)
        posts = split_posts(corpus.posts, config, notes)
        return replace(corpus, posts=posts, split=unit_of_split(posts, config))
    roles = "edges", "timelines", "author_labels", "labelled"
    files = {role: getattr(config.reading, role) for role in roles}
    given: dict[str, Source] = {
        role: Path(file).expanduser() for role, file in files.items() if file
    }
    given |= frames
    if "posts" in frames:
        return read_dataset("data frame", given, config, notes, reads)
    path = Path(config.data).expanduser()
    if not path.exists():
        path = _public(config.data, config, cache, notes)
    name = path.resolve().name if path.is_dir() else path.name.partition(".")[0]
    return read_dataset(name, find_tables(path, given, notes), config, notes, reads)


def _public(written: str, config: DataConfig, cache: str | None, notes: Notes) -> Path:
    if (name := written.lower()) not in CORPORA:
        raise InputError(
            f"--data={written}: no such folder or file. Public corpora: {', '.join(CORPORA)}."
        )
    corpus = CORPORA[name]
    if config.task not in (corpus.task, "custom") and not config.reading.label_map:
        raise InputError(f"--data={name} needs --task={corpus.task}, not {config.task}.")
    notes.add(f"{name}: {corpus.credit}")
    return public_folder(name, cache_of_this_host(cache))
