import csv
import json

import pytest

from jaxsocial.cli.prepare import main


@pytest.fixture
def prepare(tmp_path, capsys):
    """Gives the posts, the typed edges, and what was printed."""

    def prepared(source, path, *flags, status=0):
        output = tmp_path / f"corpus{len([*tmp_path.iterdir()])}"
        arguments = [f"--source={source}", f"--input={path}", f"--output={output}", *flags]
        assert main(arguments) == status and not any(tmp_path.glob(".prepare*"))
        if status:
            return capsys.readouterr().err
        posts = list(map(json.loads, (output / "posts.jsonl").read_bytes().splitlines()))
        rows = csv.DictReader((output / "edges.tsv").read_text().splitlines(), delimiter="\t")
        edges = {(row["source"], row["target"], row["type"]) for row in rows}
        return posts, edges, capsys.readouterr().out

    return prepared
