import numpy as np
import pytest

import jaxsocial
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.pretrained import load_pretrained
from tests.helpers import read_predictions, read_results
from tests.jobs import EDGES, POSTS, TEST, job, uncalibrated
from tests.tiny_encoder import write_encoder


def repeats_the_run(workdir, encoder, posts=TEST, **settings):
    rows = jaxsocial.predict(workdir, posts, encoder=encoder, seed=0, **settings).rows
    assert {row["id"]: row["prediction"] for row in rows} == read_predictions(workdir)[encoder, 0]
    return rows


def test_a_frozen_encoder_joins_user_vectors_and_runs_once(tmp_path):
    flags = f"--text_encoder={write_encoder(tmp_path / 'tiny')}", "--seeds=1", "--patience=99"
    flags += (f"--cache={tmp_path / 'cache'}",)
    workdir, printed = job("run", tmp_path, "--encoder=random,gat", "--fallback", *flags)
    assert printed.count("The vectors of the text encoder are computed") == 1
    assert read_results(workdir)["models"]["gat"]["test"][0] > 0.85
    write_encoder(tmp_path / "tiny", layer_norm_eps=1)
    assert "other weights" in job("run", tmp_path, "--fallback", *flags, status=1)[1]
    repeats_the_run(workdir, "random")
    assert repeats_the_run(workdir, "gat", explain=True)[0]["neighbour_1"]


def test_fine_tuning_moves_the_encoder_by_its_own_rate(tmp_path):
    folder = write_encoder(tmp_path / "tiny")
    flags = f"--text_encoder={folder}", "--finetune", "--finetune_epochs=1", "--finetune_rate=1e-4"
    workdir = job("run", tmp_path, "--encoder=ling", "--seeds=1", "--l2=0.1", *flags)[0]
    tuned = uncalibrated(workdir, "ling").params["layers"]["encoder"]
    moved = np.abs(tuned["positions"][0] - load_pretrained(str(folder)).params["positions"])
    assert 1e-5 < moved[:9].max() < 6e-4 and not moved[9:].any()
    repeats_the_run(workdir, "ling")


def test_every_kind_of_attention_is_applied_and_explained(tmp_path):
    flags = "--gat_query=post", "--neighbour_labels", "--neighbour_texts", "--hops=2", "--directed"
    workdir = job("run", tmp_path, *flags, "--edge_weights", "--seeds=1")[0]
    assert read_results(workdir)["models"]["gat"]["test"][0] > 0.85
    repeats_the_run(workdir, "gat")
    posts = [{"text": text, "author": "a new one"} for text in ("w1 hint0", "hint1 w9 w9")]
    edges = [{"source": "a new one", "target": f"u{n}", "weight": n**4} for n in (1, 9)]
    rows = jaxsocial.predict(workdir, posts, edges=edges, explain=True).rows
    assert [row["neighbour_1"] for row in rows] == ["u9", "u9"]
    assert rows[0]["own_weight"] != rows[1]["own_weight"]
    assert sum(rows[0][key] for key in ("own_weight", "weight_1", "weight_2")) == pytest.approx(
        1, 1e-5
    )


def test_the_topic_decides_what_a_word_means_and_calibration_changes_no_answer(tmp_path):
    posts = [
        post
        | {"text": f"w{n % 2} w5", "topic": (" Cats", "cats", "Dogs")[n % 3]}
        | {"label": ("normal", "hateful")[(n + (n % 3 == 2)) % 2]}
        for n, post in enumerate(POSTS)
    ]
    flags = "--encoder=linear,ling", "--topic", "--class_weights", "--calibrate", "--seeds=1"
    workdir = job(
        "run", tmp_path, *flags, "--characters", "--dropout=0", "--patience=40", posts=posts
    )[0]
    for name, record in read_results(workdir)["models"].items():
        assert record["test"] == [1] and record["calibration_error"] < 0.02
        repeats_the_run(workdir, name, [post for post in posts if post["split"] == "test"])
    assert "60 of 60 posts have none" in str(jaxsocial.predict(workdir, TEST[:1] * 60).notes)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--encoder=ling", "--hops=2"], "--hops is for --encoder=gat"),
        (["--encoder=best", "--topic"], "best chooses that itself"),
        (["--finetune"], "needs --text_encoder"),
        (["--finetune_epochs=2"], "needs --finetune"),
        (["--hops=2", "--fanout=9"], "a number for each"),
        (["--budget_minutes=5"], "is for --encoder=best"),
        (["--encoder=ling", "--user_vectors=v.txt"], "is for --encoder=vectors"),
        (["--encoder=vectors"], "it needs --user_vectors"),
        (["--walks=2"], "--walks is for --encoder=brw. The classifier has"),
        (["--topic"], "no training post has one"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(tmp_path, flags, message):
    workdir, printed = job("run", tmp_path, *flags, status=1)
    assert message in printed and not workdir.exists()


def test_tables_in_memory_are_read_again_only_if_they_are_unchanged():
    posts, edges = list(POSTS), ({"source": a, "target": b} for a, b in EDGES)
    data = jaxsocial.load_corpus(posts, edges=edges)._data
    assert len(data.having(Reads.DIRECTION).corpus.arc_weights) == len(data.corpus.graph.neighbours)
    posts.pop()
    with pytest.raises(jaxsocial.InputError, match="changed since load_corpus"):
        data.having(Reads.DIRECTION)


def test_a_sentence_encoder_reads_no_more_than_it_was_trained_to(tmp_path):
    folder = write_encoder(tmp_path / "tiny")
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    printed = job("run", tmp_path, "--encoder=ling", "--seeds=1", f"--text_encoder={folder}")[1]
    assert "It reads up to 8 tokens" in printed
