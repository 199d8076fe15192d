"""Whole runs of embed.py on a small generated corpus."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from scipy import stats

import jaxsocial
from jaxsocial.embeddings.config import METHODS, SocializedConfig
from jaxsocial.embeddings.embedder import Embedder, Tried
from jaxsocial.embeddings.socialized import epoch_chunks
from jaxsocial.store.checkpoints import load_checkpoint
from tests.helpers import data_of, read_results
from tests.jobs import EDGES, POSTS, job

embed = partial(job, "embed")
SEARCHED = "--lambda=0.1,8", "--seeds=3"  # two runs to choose λ and two more, so one program


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    return embed(tmp_path_factory.mktemp("embedded"), "--method=all", *SEARCHED)


@pytest.mark.parametrize("method", METHODS)
def test_gensim_opens_the_first_seeds_vectors(embedded, method):
    folder = embedded[0] / method
    description, arrays = load_checkpoint(folder / "checkpoint")
    assert (folder / "users.txt").exists() == (method != "w2v")
    for table, names in (("words", "vocabulary"), ("users", "users"))[: len(arrays) - 1]:
        opened = KeyedVectors.load_word2vec_format(folder / f"{table}.txt")
        rows = [description[names].index(name) for name in opened.index_to_key]
        assert rows == np.flatnonzero(arrays[table][0].any(axis=1)).tolist()
        np.testing.assert_allclose(opened.vectors, arrays[table][0, rows], rtol=1e-6)


def test_the_tables_hold_the_results(embedded):
    models, printed = read_results(embedded[0])["models"], embedded[1]
    brw, swe = models["brw"], models["swe"]
    assert all(f"(paper B's Table {number})" in printed for number in (3, 4, 5))
    assert f"{np.mean(brw['test']):.3f} ± {np.std(brw['test'], ddof=1):.3f}" in printed
    assert brw["resumed_from"] == 0
    search = brw["lambda_search"]
    assert brw["validation"][0] == search["validation"][search["lambda"].index(brw["lambda"])]
    evidence = read_results(embedded[0])["evidence"]
    gain = np.mean(brw["test"]) - np.mean(models["w2v"]["test"])
    assert evidence["gains"]["brw"]["gain"] == pytest.approx(gain)
    assert evidence["verdict"]["p"] == evidence["gains"][evidence["verdict"]["model"]]["p"]
    expected = stats.ttest_ind(brw["samples"]["tail"], swe["samples"]["tail"], equal_var=False)
    assert brw["samples_against_swe"]["tail"]["p"] == pytest.approx(expected.pvalue)


def friends_of(folder, edges):
    """With new authors, only friends can tell a test author's camp."""
    flags = "--method=w2v,frw", "--lambda=0.3", "--epochs=10", "--dimensions=16"
    workdir, printed = embed(folder, *flags, edges=edges)
    return read_results(workdir)["evidence"]["verdict"]["friends"], printed


def test_friends_who_tell_the_label_beat_the_author_and_the_control(tmp_path):
    friends, printed = friends_of(tmp_path, EDGES)
    assert friends["answer"] == "helps" and list(friends["comparisons"]) == ["author", "control"]
    assert "The friends add to knowing the author." in printed
    assert "The verdict:" not in friends_of(tmp_path, EDGES)[1]


def test_random_friends_add_nothing_and_need_no_control(tmp_path):
    ends = np.random.default_rng(0).integers(120, size=(360, 2))
    friends, printed = friends_of(tmp_path, [(f"u{a}", f"u{b}") for a, b in ends])
    assert friends["answer"] == "no_gain" and list(friends["comparisons"]) == ["author"]
    assert "does not show that the friends add" in printed


def test_changing_every_test_post_changes_no_vector(embedded, tmp_path):
    changed = {"label": "hateful", "text": "w1 w1 w2"}
    posts = [post | changed if post["split"] == "test" else post for post in POSTS]
    workdir, _ = embed(tmp_path, "--method=brw", *SEARCHED, posts=posts)
    for name in ("brw/words.txt", "brw/users.txt"):
        assert (workdir / name).read_text() == (embedded[0] / name).read_text()


def test_a_probe_that_predicts_one_class_gets_a_warning(tmp_path):
    flags = "--method=w2v", "--epochs=20"  # enough to tell the classes apart
    learned, _ = embed(tmp_path / "learned", *flags)
    assert read_results(learned)["models"]["w2v"]["single_class_seeds"] == []
    posts = [post | {"text": "w1 w2"} if post["split"] == "test" else post for post in POSTS]
    workdir, printed = embed(tmp_path, *flags, posts=posts)
    assert read_results(workdir)["models"]["w2v"]["single_class_seeds"] == [0, 1]
    assert "w2v's probe predicts a single class" in printed


def test_posts_without_labels_still_give_vectors(tmp_path):
    posts = [{"text": post["text"], "author": f"user {post['author']}"} for post in POSTS]
    edges = [(f"user {source}", f"user {target}") for source, target in EDGES]
    workdir, printed = embed(tmp_path, "--method=swe", posts=posts, edges=edges)
    assert "user%20u3" in KeyedVectors.load_word2vec_format(workdir / "swe" / "users.txt")
    assert read_results(workdir)["models"]["swe"]["lambda_from"] == "rule"
    assert "not scored" in printed and "Table 3" not in printed


def test_the_search_carries_each_winner_on_and_draws_figure_1(tmp_path):
    grids = "walks=2 walk_length=6 p=0.5,2 q=1 alpha=0,0.5 beta=0.5"
    flags = [f"--grid_{grid}" for grid in grids.split()]
    workdir, printed = embed(tmp_path, "--method=brw", "--lambda=0.1", "--search", *flags)
    results = read_results(workdir)
    settings = load_checkpoint(workdir / "brw" / "checkpoint").description["settings"]
    assert [grid["method"] for grid in results["grids"]] == ["frw", "srw", "brw"]
    assert all(grid["best"].items() <= settings.items() for grid in results["grids"])
    (winner,) = results["grids"][2]["validation"][[0, 0.5].index(settings["alpha"])]
    assert results["models"]["brw"]["validation"][0] == winner
    assert printed.count("Figure 1)") == 3
    assert (workdir / "figure1.png").read_bytes().startswith(b"\x89PNG")


def test_table_6_has_every_kind_of_attention(tmp_path):
    flags = "--method=swe", "--lambda=0.1", "--attention=hcnn", "--max_epochs=1"
    workdir, printed = embed(tmp_path, *flags)
    rows = read_results(workdir)["attention"]["hcnn"]
    assert list(rows) == ["none", "shared", "per_user", "swe"]
    assert all(len(row["test"]) == 2 for row in rows.values())
    assert "SWE, fixed attention" in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method=brw", "no author who gets a vector has an edge"),
        ("--method=swe --min_documents=99", "no author has 99 or more"),
        ("--min_count=9999", "fewer than two words"),
        ("--method=w2v --search", "needs frw, srw or brw"),
        ("--grid_p=1,2", "--grid_p needs --search"),
        ("--learning_rate=0.1", "--cbow_learning_rate"),
        ("--lambda=much", "--lambda=much"),
        ("--r1=1", "must not be above --r2"),
    ],
)
def test_a_mistake_gets_one_message_before_training(tmp_path, flags, message):
    workdir, printed = embed(tmp_path, *flags.split(), edges=None, status=1)
    assert message in printed.splitlines()[-1] and not workdir.exists()


@pytest.mark.parametrize(
    ("tokens", "fitted"),
    [(25_000, (200, 2e-4)), (1_500_000, (10, 1e-4)), (500_000_000, (5, 1e-4))],
)
def test_the_defaults_follow_the_amount_of_text_up_to_the_papers(tokens, fitted):
    config = SocializedConfig().fitted_to(tokens)
    assert (config.epochs, config.subsampling) == fitted


def test_default_word_vectors_of_a_small_corpus_do_not_collapse(real_data, tmp_path):
    posts = pd.read_json(real_data / "corpora/fox_comments/posts.jsonl.gz", lines=True, nrows=150)
    corpus, small = jaxsocial.load_corpus(posts), {"dimensions": 16, "seeds": 1, "report": False}
    found = jaxsocial.embed(corpus, method="w2v", workdir=tmp_path, **small)
    units = found.words("w2v").get_normed_vectors()
    cosine = (units @ units.T)[~np.eye(len(units), dtype=bool)].mean()
    assert found.results["models"]["w2v"]["word_cosine"] == [pytest.approx(cosine, abs=1e-4)]
    assert cosine < 0.3


def test_the_search_never_chooses_collapsed_users(monkeypatch):
    def try_out(self, method, config, trials, keep_vectors):
        return [Tried(one.lambda_, 0.99 if one.lambda_ > 0.05 else 0.1) for one in trials]

    monkeypatch.setattr(Embedder, "try_out", try_out)
    data = data_of(POSTS, EDGES)
    for asked, chosen in (((0.02, 8), 0.02), ((1, 8), 0.01)):
        embedder = Embedder(data.corpus, data.split, SocializedConfig(lambda_=asked))
        assert embedder.choose_lambda("swe", embedder.config)["lambda"] == chosen


def test_epochs_that_the_words_need_bring_no_more_walks_than_a_budget():
    data = data_of(POSTS, EDGES)

    def walks(**settings):
        embedder = Embedder(data.corpus, data.split, SocializedConfig(**settings))
        pairs = embedder.pairs("frw", embedder.config)
        chunks = (
            one for epoch in range(20) for one in epoch_chunks(embedder.stream, pairs, epoch, 0)
        )
        return 10 * sum(np.sum(chunk.pairs >= 0) for chunk in chunks)

    assert 60 * walks() == pytest.approx(5e6, rel=0.05)
    assert walks(epochs=200, walk_share=1) > 4 * walks()
    assert 60 * walks(epochs=200) == pytest.approx(5e6, rel=0.05)
