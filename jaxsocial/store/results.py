"""results.json, which says what a workdir holds. An export's model.json is an excerpt of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError
from jaxsocial.store.files import replacing
from jaxsocial.store.records import Digests, EmbeddingRecord, ModelRecord, Record, SavedRungs

FORMAT = 1
RESULTS = "results.json"
# The version of how tables are read, tokenised and split, which is stored as `data.rules`.
READING_VERSION, FIRST_RULES_OF_0_3 = 4, 3
# The flags that may name a file or folder of the user's.
FILE_FLAGS = (
    *("data", "edges", "timelines", "author_labels", "labelled", "baseline", "workdir"),
    *("word_vectors", "user_vectors", "text_encoder"),
)
# By command, the settings whose default is not what the releases before them did, and what those
# did. A workdir keeps its values of these, so that its models stay comparable.
LATER_SETTINGS = {
    "run": {"user_dropout": 0.0, "hidden_author_weight": 0.0, "walk_share": 1.0},
    "embed": {"user_scale": 1.0, "walk_share": 1.0},
}


@dataclass(frozen=True)
class StoredJob:
    """What later commands need to know of a job, from the results.json of any release."""

    command: str
    settings: Mapping[str, Any]  # by flag
    seeds: list[int]
    digests: Digests
    records: dict[str, Any]  # a ModelRecord or an EmbeddingRecord for each finished model
    attention: dict[str, dict[str, Record]]  # paper B's Table 6, by architecture and row
    saved_rungs: SavedRungs | None
    is_finished: bool
    has_final_models: bool  # after --folds, those that were fitted on all posts
    is_from_0_2: bool
    ids_are_handles: bool
    has_shared_words_only: bool  # no model keeps a word that only one author used
    content: dict[str, Any]  # the whole file, for a report

    @classmethod
    def of(cls, results: dict[str, Any]) -> "StoredJob":
        data = results["data"]
        kind = ModelRecord if results["command"] == "run" else EmbeddingRecord
        extra = dict(data.get("extra_digests", {}))
        if is_before_0_4(results) and not results["config"].get("edge_weights"):
            # Repeated links had weight 1. Only the rungs read them, and those are fitted again.
            extra = {name: digest for name, digest in extra.items() if "edge weights" not in name}
        return cls(
            command=results["command"],
            settings=LATER_SETTINGS[results["command"]] | results["config"],
            seeds=results["seeds"],
            digests=Digests(data.get("digest"), data.get("word_vectors_digest"), extra),
            records={name: kind.from_json(entry) for name, entry in results["models"].items()},
            attention={
                architecture: {name: Record.from_json(row) for name, row in rows.items()}
                for architecture, rows in results.get("attention", {}).items()
            },
            saved_rungs=SavedRungs(**rungs) if (rungs := results.get("saved_rungs")) else None,
            is_finished=results.get("finished", False),
            has_final_models=results.get("final_models", False),
            is_from_0_2=is_from_0_2(results),
            ids_are_handles=data.get("ids_are_handles", False),
            has_shared_words_only=data.get("shared_words_only", False),
            content=results,
        )

    @property
    def rules(self) -> int:
        """The version by which its tables were read."""
        return self.content["data"].get("rules", 1)

    @property
    def reading(self) -> dict[str, Any]:
        """Its settings, with what it decided of its tables, so that new ones are read alike."""
        columns = self.content["data"].get("edge_columns")
        return {**self.settings, **({"edge_columns": columns} if columns else {})}

    @property
    def models(self) -> list[str]:
        return [*self.records, *self.attention]


def write_json(path: Path, content: Mapping[str, Any], indent: int | None = 1) -> None:
    text = json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False)
    with replacing(path) as partial:
        partial.write_text(text + "\n", encoding="utf-8")


def read_results(path: Path) -> dict[str, Any]:
    try:
        results = json.loads(path.read_bytes())
        if results["format"] > FORMAT:
            raise InputError(f"{path} is from a later jaxsocial. Please upgrade.")
        StoredJob.of(results)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged, or is not jaxsocial's. Restore it from a copy, or choose another "
            "--workdir."
        ) from error
    return results


def is_from_0_2(results: Mapping[str, Any]) -> bool:
    """Says whether release 0.2.0 wrote these results, so that its models need its tokens."""
    return results["data"].get("rules", 1) < FIRST_RULES_OF_0_3


def is_before_0_4(results: Mapping[str, Any]) -> bool:
    """Says whether release 0.2.0 or 0.3.0 wrote these results. Both call themselves 0.2.0."""
    return results["versions"]["jaxsocial"] == "0.2.0"


def results_in(workdir: str | None) -> tuple[Path, dict[str, Any]]:
    """Returns the folder and its results, which must have a finished model."""
    folder = Path(workdir or "").expanduser()
    if not (folder / RESULTS).is_file():
        raise InputError(f"--workdir={folder} has no results.json. Name a folder that a job wrote.")
    results = read_results(folder / RESULTS)
    if not results["models"]:
        raise InputError(f"no model in {folder} has finished. Repeat the job's command.")
    return folder, results
