import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.store.checkpoints import load_checkpoint
from tests.jobs import TEST, job

NEWCOMER = [{"text": "w1 w2", "author": "new"}]
EDGES = [{"source": "new", "target": f"u{user}"} for user in (1, 3, 5, 7)]


def hateful(predictions):
    return np.array([row["p_hateful"] for row in predictions.rows])


def test_threads_get_the_runs_answers_and_nothing_is_read_or_compiled_again(
    whole, tmp_path, caplog
):
    model = jaxsocial.load_model(
        jaxsocial.export(whole, tmp_path / "model", encoder="gat", personal_data=True)
    )
    stored = load_checkpoint(whole / "gat" / "scored").arrays["test"].mean(axis=0)
    shutil.rmtree(tmp_path / "model")
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda post: hateful(model.predict([post]))[0], TEST))
    np.testing.assert_allclose(found, stored[:, model.classes.index("hateful")], atol=1e-5)
    with jax.log_compiles():
        for words in range(2, 30):
            model.predict(
                [{"text": " ".join(f"w{n}" for n in range(words)), "author": f"u{words}"}]
            )
    assert "Compiling" not in caplog.text


def test_edges_count_for_one_call_or_for_a_new_model(whole):
    model = jaxsocial.load_model(whole, "gat")
    alone, once = hateful(model.predict(NEWCOMER)), hateful(model.predict(NEWCOMER, edges=EDGES))
    wider = model.with_edges(EDGES[:2]).with_edges(EDGES[2:])
    assert once > alone and hateful(model.predict(NEWCOMER)) == alone
    assert hateful(model.with_edges(EDGES).predict(NEWCOMER)) == once
    assert hateful(wider.predict(NEWCOMER)) > alone
    with pytest.raises(jaxsocial.InputError, match="encoder is a setting of load_model"):
        model.predict(NEWCOMER, encoder="ling")


def test_an_export_carries_its_threshold(whole, tmp_path):
    def labels(model, **settings):
        return [row["prediction"] for row in jaxsocial.predict(model, TEST, **settings).rows]

    flags = f"--workdir={whole}", "--encoder=linear", f"--output={tmp_path}", "--threshold=0.01"
    assert main(["export", *flags, "--personal_data"]) == 0
    assert labels(tmp_path) == labels(whole, encoder="linear", threshold=0.01) == ["hateful"] * 60
    assert labels(tmp_path, threshold=1) == ["normal"] * 60
    assert "from a probability of 0.01" in (tmp_path / "MODEL_CARD.md").read_text(encoding="utf-8")


def test_commands_that_train_nothing_ask_for_no_accelerator(whole, tmp_path):
    posts = whole.parent / "camps" / "posts.jsonl"
    commands = [
        ["predict", "--encoder=frequency", f"--posts={posts}", f"--output={tmp_path}/o.csv"],
        ["export", "--encoder=frequency", f"--output={tmp_path}/model"],
        ["report", "--group_by=absent"],
    ]
    program = f"""
import jax
from jaxsocial.cli.main import main
for command in {commands}:
    jax.config.update("jax_platforms", None)
    main([*command, "--workdir={whole}"])
    assert jax.config.values["jax_platforms"] == "cpu"
"""
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ, capture_output=True)
    assert (tmp_path / "o.csv").exists() and (tmp_path / "model").exists()


def test_emptying_the_cache_leaves_other_files(tmp_path, capsys):
    cache = tmp_path / "cache"
    (tmp_path / "glove.txt").write_text("w1 1 2\nw2 2 1\n")
    flags = f"--cache={cache}", f"--word_vectors={tmp_path / 'glove.txt'}"
    job("run", tmp_path, "--encoder=walks", *flags)
    own = [cache / "notes.txt", cache / "lexicons" / "mine.txt", cache / "downloads" / "a.zip"]
    for file in own:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    assert main(["cache", f"--cache={cache}"]) == 0
    assert {"Vectors", "Parsed"} < {*capsys.readouterr().out.split()}
    assert main(["cache", f"--cache={cache}", "--empty"]) == 0
    left = {one for one in cache.rglob("*") if one.is_file() and one.stat().st_size}
    assert left == {*own} and jaxsocial.predict(tmp_path / "work", TEST).count == 60
