"""results.json, which says what a workdir holds."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError
from jaxsocial.store.files import replacing

FORMAT = 1
RESULTS = "results.json"
# The version of how tables are read, tokenised and split, which is stored as `data.rules`.
READING_VERSION = 3
# An entry after --folds: the workdir itself has models, which were fitted on all posts.
FINAL_MODELS = "final_models"
# Of its `config`: the flags that may name a file or folder of the user's.
FILE_FLAGS = (
    *("data", "edges", "timelines", "author_labels", "labelled", "baseline", "workdir"),
    *("word_vectors", "user_vectors", "text_encoder"),
)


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
        raise InputError(
            f"{path} is damaged, or is not jaxsocial's. Restore it from a copy, or choose another "
            "--workdir."
        ) from error
    if is_later:
        raise InputError(f"{path} is from a later jaxsocial. Please upgrade.")
    return results


def is_from_0_2(results: Mapping[str, Any]) -> bool:
    """Says whether release 0.2.0 wrote these results, so that its models need its tokens."""
    return results["data"].get("rules", 1) < READING_VERSION


def results_in(workdir: str | None) -> tuple[Path, dict[str, Any]]:
    """The folder, and the results of its finished models."""
    folder = Path(workdir or "").expanduser()
    if not (folder / RESULTS).is_file():
        raise InputError(f"--workdir={folder} has no results.json. Name a folder that a job wrote.")
    results = read_results(folder / RESULTS)
    if not results["models"]:
        raise InputError(f"no model in {folder} has finished. Repeat the job's command.")
    return folder, results
