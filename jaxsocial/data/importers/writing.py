"""Writes a corpus folder, whole or not at all."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError
from jaxsocial.store.files import replacing

Rows = Iterable[Mapping[str, Any]]


def refuse_taken(output: Path) -> None:
    """Raises if the output already holds a corpus. Call it before any long reading."""
    if output.is_file():
        raise InputError(f"--output={output} is a file. Name a folder.")
    for path in output.glob("*"):
        if path.name.lower().startswith(("posts.", "edges.")):
            raise InputError(f"{path} exists already. Choose another --output.")


def write_corpus(
    output: Path,
    posts: Rows,
    edges: Iterable[Sequence[Any]] = (),
    edge_columns: Sequence[str] = (),
) -> None:
    """Writes the posts and then the edges. The posts file is the last to appear."""
    # A full disk may show only when a file is closed, so all are closed before any gets its name.
    with ExitStack() as naming, ExitStack() as closing:

        def create(name: str) -> Any:
            partial = naming.enter_context(replacing(output / name))
            return closing.enter_context(partial.open("w", encoding="utf-8", newline=""))

        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in posts)
        create("posts.jsonl").writelines(lines)
        if not any(output.glob("[tT]imelines.*")):
            create("timelines.jsonl")
        writer = csv.writer(create("edges.tsv"), delimiter="\t", lineterminator="\n")
        writer.writerow(("source", "target", *edge_columns))
        writer.writerows(edges)
