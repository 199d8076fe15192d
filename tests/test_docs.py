"""The code of the manual's pages. Only the size of their training is changed."""

import http.server
import json
import shlex
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import jaxsocial
from jaxsocial.api import jobs as api
from jaxsocial.cli.main import main
from tests.data.test_twitter import v1
from tests.helpers import blocks, read_results
from tests.jobs import EDGES, POSTS, SMALL, hurried

ROOT = Path(__file__).parents[1]
QUICK = [flag for flag in SMALL["run"] if not flag.startswith("--no")]


def commands(block, *flags):
    for line in block.replace("\\\n", "").splitlines():
        _, command, *own = shlex.split(line)
        yield [command, *own, *(flags if command == "run" and "flagfile" not in line else ())]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with hurried():
        yield


def test_the_tutorial(capsys):
    for language, block in blocks("tutorial.md"):
        if language == "python":
            exec(block, {})
        else:
            assert all(
                main(one) == 0
                for one in commands(block, *QUICK, "--seeds=2", "--max_epochs=3", "--noreport")
            )
    printed, rows = capsys.readouterr(), pd.read_csv("labelled.csv")
    assert "The network helps." in printed.out and printed.err.count("Training gat\n") == 1
    assert rows.prediction.tolist() == ["favor", "against"] and rows.text_alone.nunique() == 1
    assert list(read_results(Path("study"))["models"]) == ["linear", "ling", "gat"]
    assert Path("model/MODEL_CARD.md").exists()


def test_from_an_export_to_a_share():
    rng, tweets = np.random.default_rng(0), []
    for number in range(1, 901):
        camp = number % 3 == 0
        link = ("retweet", 9000 + number, 500 + camp) if rng.random() < 0.3 + 0.4 * camp else None
        when = {"created_at": f"Thu {['Apr', 'May'][number % 2]} 30 21:34:06 +0000 2015"}
        tweets.append(v1(number, number % 150, f"w{number % 7} w{number}", link) | when)
    Path("tweets.jsonl").write_text("\n".join(map(json.dumps, tweets)))
    drawing, measuring, regression = (block for _, block in blocks("shares.md"))
    assert not any(map(main, commands(drawing)))
    book = openpyxl.load_workbook("sheets/ann.xlsx")
    for post, _, _, label, *_ in book["posts"].iter_rows(2):
        label.value = "favor" if int(post.value) % 3 else "against"
    book.save("sheets/ann.xlsx")
    assert not any(map(main, commands(measuring)))
    found = pd.read_csv("shares/shares.csv").query("label == 'against'")
    assert found.group.tolist() == ["2015-04", "2015-05"]
    assert (found.low < 1 / 3).all() and (found.high > 1 / 3).all()
    exec(regression, names := {})
    rows = names["rows"]
    truth = np.polyfit(rows.retweet, rows.id.astype(int) % 3 == 0, 1)[0]
    low, high = names["fit"].conf_int().loc["retweet"]
    assert 0 < low < truth < high


def test_a_layer_in_ones_own_model():
    exec(blocks("extending.md")[0][1], names := {})
    layers = names["gradients"]["params"]
    assert layers["BiLSTM_0"]["kernel"].any() and layers["GraphAttention_0"]["attention"].any()


def test_a_source_an_estimator_and_an_importer_need_only_the_pages_edits():
    shutil.copytree(ROOT / "jaxsocial", "jaxsocial")
    for language, block in blocks("extending.md")[1:]:
        first, *lines = block.splitlines()
        if language == "python":
            Path(first.removeprefix("# ")).write_text(block)
        elif language == "diff":
            table = Path(first.removeprefix("--- "))
            for anchor, added in zip(lines[::2], lines[1::2], strict=True):
                table.write_text(
                    table.read_text().replace(anchor[1:], f"{anchor[1:]}\n{added[1:]}")
                )
        else:
            jobs = list(commands(block, *QUICK, "--seeds=1", "--noreport"))
    friend = dict(EDGES)
    rows = [
        {
            "body": p["text"],
            "user": p["author"],
            "tag": p["label"],
            "reply_to": friend.get(p["author"]),
        }
        for p in POSTS
        if p["author"]
    ]
    pd.DataFrame(rows).to_json("forum.jsonl", orient="records", lines=True)
    program = f"from jaxsocial.cli.main import main; raise SystemExit(any(map(main, {jobs})))"
    subprocess.run([sys.executable, "-c", program], check=True)
    models = read_results(Path("study"))["models"]
    assert list(models) == ["spectral", "shares"] and models["shares"]["test"][0] > 0.8
    assert np.mean(pd.read_csv("labelled.csv").prediction == [row["tag"] for row in rows]) > 0.9


def test_the_python_page(monkeypatch):
    def small(kind, corpus, settings):
        flags = dict(flag[2:].split("=") for flag in [*QUICK, "--control=0", "--report=0"])
        flags = flags if kind.command == "run" else {}
        return job_config(
            kind, corpus, flags | {k: v for k, v in settings.items() if v is not None}
        )

    job_config = api._job_config
    monkeypatch.setattr(api, "_job_config", small)
    posts = pd.DataFrame(POSTS).rename(columns={"author": "user"})
    posts.assign(label=(posts.label == "hateful") * 1).to_csv("posts.csv", index=False)
    posts.drop(columns="label").head(5).to_csv("next_week.csv", index=False)
    pd.DataFrame(EDGES, columns=["source", "target"]).to_csv("follows.csv", index=False)
    names = {}
    for _, example in blocks("python.md"):
        exec(example, names)
    assert len(names["study"].scores["gat"]) == 2 and "Table 2" in repr(names["study"])
    assert len(names["flagged"]) == 5 and names["users"].vectors.shape[1] == 100
    assert "word2vec" in (names["vectors"].workdir / "report.html").read_text(encoding="utf-8")
    assert not any("Word vectors" in note for note in names["vectors"].results["notes"])


def test_comparing_two_sets_of_predictions():
    exec(blocks("evidence.md")[0][1], names := {})
    assert names["found"].gain == pytest.approx(2 / 3) and names["found"].p < 0.01


def test_the_web_service(whole):
    jaxsocial.export(whole, "model", encoder="gat", personal_data=True)
    exec(blocks("predicting.md")[0][1], names := {"__name__": "imported"})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), names["Classify"]) as service:
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{service.server_port}"
        with urllib.request.urlopen(address, b'[{"text": "w1", "author": "u1"}]') as answer:
            assert json.load(answer)[0]["prediction"] == "hateful"
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.urlopen(address, b'"model/model.json"')
        service.shutdown()
