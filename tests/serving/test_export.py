"""What leaves with an export, and what damage does to one."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import jax
import numpy as np
import pytest

import jaxsocial
from jaxsocial.embeddings import word_lookup
from jaxsocial.estimators.table import estimator_of, restore_model
from jaxsocial.store.checkpoints import load_checkpoint
from jaxsocial.training.context import Context
from tests.helpers import data_of, read_results
from tests.jobs import EDGES, POSTS, TEST, hurried, job, settings_of, stored_model

WORD, HANDLE = "zqplanted", "zqhandle"


def everything_in(folder):
    """Its files, and the arrays of its checkpoints, however those are stored."""
    arrays = [load_checkpoint(one).arrays for one in folder.glob("*/checkpoint")]
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return b"".join([*files, *(array.tobytes() for array in jax.tree.leaves(arrays))])


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    folder, renamed = tmp_path_factory.mktemp("planted"), {"u0": HANDLE}
    posts = [post | {"author": renamed.get(post["author"], post["author"])} for post in POSTS]
    posts[0] |= {"text": f"{WORD} w1 {WORD} {WORD}", "topic": WORD}
    posts[1] |= {"text": f"RT @{HANDLE}: {posts[0]['text']}"}
    posts = [{"topic": "usual"} | post for post in posts]
    edges = [[renamed.get(user, user) for user in edge] for edge in EDGES]
    flags = "--characters", "--topic", "--hops=2", "--fanout=3,2", "--seeds=1", "--max_epochs=1"
    flags = *flags, f"--cache={folder / 'cache'}"
    return job("run", folder, "--encoder=linear,gat", *flags, posts=posts, edges=edges)[0]


@pytest.mark.parametrize("encoder", ["linear", "gat"])
def test_a_planted_word_and_handle_are_in_no_file_and_it_predicts_the_same(
    workdir, tmp_path, encoder
):
    model = jaxsocial.export(workdir, tmp_path / "model", encoder=encoder, personal_data=True)
    content = everything_in(model)
    assert b"hint0" in content and b"zq" not in b"".join(
        map(Path.read_bytes, model.rglob("metadata"))
    )
    assert WORD.encode() not in content and HANDLE.encode() not in content
    assert WORD.encode() not in everything_in(workdir / encoder)
    edges = [{"source": "u6", "target": f"u{n}"} for n in range(1, 60, 6)]
    own, exported = (
        [
            row["p_hateful"]
            for row in jaxsocial.predict(one, TEST, encoder=encoder, edges=edges).rows
        ]
        for one in (workdir, model)
    )
    np.testing.assert_allclose(exported, own, atol=1e-5)


@pytest.mark.parametrize("encoder", ["words", "names"])
def test_a_handle_that_many_mention_is_hashed_and_still_counts(tmp_path, encoder):
    posts = [post | {"text": f"{post['text']} @{HANDLE}_{post['label']}"} for post in POSTS]
    workdir = job("run", tmp_path, f"--encoder={encoder}", posts=posts)[0]
    model = jaxsocial.export(workdir, tmp_path / "model")
    assert HANDLE.encode() not in everything_in(model)
    own, exported = (jaxsocial.predict(one, posts[:2]).rows for one in (workdir, model))
    assert exported == own and [row["prediction"] for row in own] == ["normal", "hateful"]


def test_no_default_export_answers_by_the_author(whole, tmp_path):
    results, allowed = read_results(whole), set()
    posts = [{"text": "w1 w2", "author": author} for author in ("u0", "u1", "u2", "nobody", None)]
    for encoder in [*results["models"], *results["saved_rungs"]["test"]]:
        try:
            model = jaxsocial.export(whole, tmp_path / encoder, encoder=encoder)
        except jaxsocial.InputError as refusal:
            assert "--personal_data" in str(refusal) and "--encoder=text" in str(refusal)
            continue
        allowed.add(encoder)
        loaded = jaxsocial.load_model(model)
        assert len({loaded.predict([post]).rows[0]["p_hateful"] for post in posts}) == 1
    assert allowed >= {"text", "ling"} and not allowed & {"gat", "n2v", "random", "with_network"}


def test_an_output_may_be_a_link_or_a_pipe(workdir, tmp_path):
    (link := tmp_path / "link.csv").symlink_to(tmp_path / "real.csv")
    for _ in range(2):
        jaxsocial.predict(workdir, TEST, encoder="linear", output=link)
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as threads:
        piped = threads.submit(pipe.read_bytes)
        jaxsocial.predict(workdir, TEST, encoder="linear", output=pipe)
    assert link.is_symlink() and piped.result() == link.read_bytes() != b""


def test_two_exports_share_no_hash(workdir, tmp_path):
    first, second = (
        {
            *stored_model(
                jaxsocial.export(workdir, tmp_path / name, encoder="gat", personal_data=True), "gat"
            ).contents.users
        }
        for name in "ab"
    )
    assert len(first) == 120 and not first & second


def test_given_vectors_put_no_rare_word_into_a_model_and_still_serve_it():
    vectors = {WORD: np.ones(2, np.float32), "w1": np.arange(2, dtype=np.float32)}
    data = data_of([POSTS[0] | {"text": WORD}, *POSTS[1:]])
    lexicon = mock.Mock(
        vectors_of=lambda wanted, strict=False: {w: vectors[w] for w in vectors if w in wanted}
    )
    flags = "--word_vectors=file", "--train_word_vectors", "--max_epochs=1", "--nocalibrate"
    with mock.patch.object(word_lookup, "lexicon_of", lambda *_: lexicon), hurried():
        model = (
            estimator_of("ling", settings_of(*flags)).fit(data.corpus, data.split, Context()).model
        )
    posts, restored = data.corpus.posts(data.test.rows * 0), restore_model(model.checkpoint())
    assert WORD not in str(model.checkpoint().description)
    found = restored.with_words(posts.documents, lexicon).probabilities(posts)
    np.testing.assert_allclose(found, model.probabilities(posts), atol=1e-6)


def test_one_authors_corpus_trains_and_its_text_leaves_only_on_request(tmp_path):
    posts = [post | {"author": "me"} for post in POSTS]
    workdir = job("run", tmp_path, "--encoder=linear", "--split=post", posts=posts, edges=None)[0]
    with pytest.raises(jaxsocial.InputError, match=r"only one author used.*--personal_data"):
        jaxsocial.export(workdir, tmp_path / "model")


def test_everything_is_for_the_owner_alone(workdir, tmp_path):
    before = os.umask(0o022)
    (tmp_path / "model").mkdir(0o700)
    model = jaxsocial.export(workdir, tmp_path / "model", personal_data=True)
    jaxsocial.predict(model, TEST, output=model / "out.csv")
    assert os.umask(before) == 0o022
    for folder in (workdir, model, workdir.parent / "cache"):
        assert not [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


def test_damage_to_any_file_that_is_read_gives_one_message(workdir, tmp_path):
    model = jaxsocial.export(workdir, tmp_path / "model", encoder="linear")
    expected, refused = jaxsocial.predict(model, TEST, threshold="f1").rows, 0
    for path in [one for one in model.rglob("*") if one.is_file() and one.stat().st_size]:
        whole = path.read_bytes()
        middle = len(whole) // 2
        path.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        try:
            assert jaxsocial.predict(model, TEST, threshold="f1").rows == expected
        except jaxsocial.InputError as error:
            refused += 1
            assert "is damaged. Copy the folder again" in str(error)
        path.write_bytes(whole)
    shutil.rmtree(model / "linear/checkpoint/arrays")
    with pytest.raises(jaxsocial.InputError, match="is damaged"):
        jaxsocial.predict(model, TEST)
    assert refused > 15
