"""Any damaged input gives a corpus or an InputError, and never another exception."""

import gzip
import io
import json
from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite

import jaxsocial
from jaxsocial.cli.prepare import main
from jaxsocial.data.compression import zstd
from jaxsocial.errors import InputError
from tests.helpers import two_camps

POSTS = [
    post | {"author": str(n % 12 + 1), "time": f"2024-03-{n + 1:02} 08:00 CET", "to": f"p{n // 2}"}
    for n, post in enumerate(two_camps(users=20, posts=24)[0])
]
FRAME = pd.DataFrame(POSTS)
GRAPH = nx.DiGraph((n + 1, (n + 2) % 12 + 1, {"weight": 2.0}) for n in range(12))
LINKS = nx.to_pandas_edgelist(GRAPH)
SPLINTERS = [
    *(bytes([one]) for one in b"\"'\\,;|\t\n\r #%[]{}<>&@:.-e0\0\xff"),
    *(b"\xef\xbb\xbf", b"\\ud83d", b"1e999", b"null", b"[[", b"9" * 5000, b"&#" + b"9" * 5000),
    *(b"b'\\x", b"</p>", b"GMT+99", b"source", b"text", "²٣".encode()),
]
ODD_VALUES = [None, "", [], {}, [[1], {"a": None}], 1e999, -1, True, "\ud83d", "9" * 5000, "at://"]


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


FILES = {
    "posts.csv": FRAME.to_csv().encode(),
    "posts.tsv": FRAME.to_csv(sep="\t", index=False).encode(),
    "posts.jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "posts.json": FRAME.to_json(orient="records", indent=1).encode(),
    "posts.parquet": FRAME.to_parquet(),
    "posts.xlsx": written(FRAME.to_excel),
    "posts.csv.gz": gzip.compress(FRAME.to_csv().encode(), mtime=0),
    "posts.csv.zst": zstd.compress(FRAME.to_csv().encode()),
    "posts.csv.zip": written(lambda file: FRAME.to_csv(file, compression="zip")),
    "edges.csv": LINKS.to_csv(index=False).encode(),
    "edges.txt": LINKS.to_csv(index=False, header=False, sep=" ").encode(),
    "edges.edgelist": written(lambda file: nx.write_edgelist(GRAPH, file)),
    "edges.graphml": written(lambda file: nx.write_graphml(GRAPH, file)),
    "edges.gexf": written(lambda file: nx.write_gexf(GRAPH, file)),
    "edges.mtx": written(lambda file: mmwrite(file, nx.to_scipy_sparse_array(GRAPH))),
}
SETTINGS = [{}, {"split": "time"}, {"html": True, "mentions": True, "edge_columns": "to"}]
ROUNDS = 30


def damaged(content, rng):
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(min(len(content), rng.choice([40, 10**6])) + 1)
        end = start + rng.choice([0, 0, 1, 10, 10**6], p=[0.3, 0.3, 0.2, 0.15, 0.05])
        content = content[:start] + SPLINTERS[rng.integers(len(SPLINTERS))] + content[end:]
    return content


def with_an_odd_value(value, rng):
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return ODD_VALUES[rng.integers(len(ODD_VALUES))]
    key = [*(value if isinstance(value, dict) else range(len(value)))][rng.integers(len(value))]
    value = value.copy()
    value[key] = with_an_odd_value(value[key], rng)
    return value


def is_read(*tables, **settings):
    with suppress(InputError):
        data = jaxsocial.load_corpus(*tables, task="custom", quiet=True, **settings)._data
        return len(data.corpus.documents) > 0
    return False


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(tmp_path, name):
    rng, file = np.random.default_rng(0), tmp_path / name
    tables = {"data": POSTS, "edges": file} if name.startswith("edges") else {"data": file}
    for turn in range(ROUNDS):
        file.write_bytes(damaged(FILES[name], rng) if turn > 2 else FILES[name])
        assert is_read(**tables, **SETTINGS[turn % 3]) or turn > 2


def test_odd_values_in_memory():
    rng, links = np.random.default_rng(0), LINKS.to_dict("records")
    outcomes = set()
    for turn in range(5 * ROUNDS):
        tables = with_an_odd_value([POSTS, links], rng)
        if (
            isinstance(tables, list)
            and len(tables) == 2
            and all(isinstance(t, list) for t in tables)
        ):
            outcomes.add(is_read(tables[0], edges=tables[1], **SETTINGS[turn % 3]))
    assert outcomes == {False, True}


ACCOUNT = {"id": "1", "acct": "a", "url": "https://one.example/@a"}
URI = "at://did:a/app.bsky.feed.post/1"
RECORD = {"text": "a", "createdAt": "2024-01-01T00:00:00Z", "reply": {"parent": {"uri": URI}}}
RECORDS = {
    "reddit": {"id": "a", "author": "b", "body": "c", "parent_id": "t1_a", "created_utc": 1},
    "bluesky": {"feed": [{"post": {"uri": URI, "author": {"did": "did:a"}, "record": RECORD}}]},
    "mastodon": [{"id": "1", "account": ACCOUNT, "content": "<p>a</p>", "mentions": [ACCOUNT]}],
    "twitter": {"data": [{"id": "1", "author_id": "2", "text": "a", "created_at": "2024-01-01"}]},
}


@pytest.mark.parametrize("source", RECORDS)
def test_a_platforms_damaged_records_spoil_no_other(tmp_path, capsys, source):
    rng, whole = np.random.default_rng(0), json.dumps(RECORDS[source]).encode()
    lines = [whole, *(damaged(whole, rng) for _ in range(10 * ROUNDS))]
    lines += [json.dumps(with_an_odd_value(RECORDS[source], rng)).encode() for _ in lines]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    assert main([f"--source={source}", f"--input={tmp_path}", f"--output={tmp_path / 'out'}"]) == 0
    assert "broken lines" in capsys.readouterr().out
