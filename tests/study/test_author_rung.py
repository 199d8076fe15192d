"""The network gets credit only for what the author's own posts do not say, in simulated data."""

import numpy as np
import pandas as pd
import pytest

import jaxsocial
from jaxsocial.data import new_posts
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.reach import Reach
from jaxsocial.study.inspection import network_picture
from jaxsocial.training.context import Context
from tests.helpers import data_of, flipped, read

LABELS = "normal", "hateful"


def posts_by(sides, each, topics=("",), noise=0.35):
    """Each post hints at its author's side on its topic. A fifth of the authors are the test."""
    rng, posts = np.random.default_rng(0), []
    for number in range(len(sides) * each):
        author, topic = number % len(sides), number // len(sides) % len(topics)
        label = np.atleast_1d(sides[author])[topic]
        words = [
            *(f"w{n}" for n in rng.integers(40, size=5)),
            f"cue{label ^ (rng.random() < noise)}",
        ]
        split = ("test", "validation", "train", "train", "train")[5 * author // len(sides)]
        post = {"id": f"p{number}", "text": " ".join(words), "author": f"u{author}", "split": split}
        posts.append(post | {"label": LABELS[label], "topic": topics[topic], "time": number})
    return posts


def links(pairs):
    return [{"source": f"u{source}", "target": f"u{target}"} for source, target in pairs]


def train(folder, posts, edges=None, encoder="propagation", **corpus):
    loaded = jaxsocial.load_corpus(posts, edges=edges, **corpus)
    return jaxsocial.train(loaded, workdir=folder, encoder=encoder, seeds=1, report=False)


def verdict_of(study):
    return study.results["evidence"]["verdict"]


def predicted(model, posts, **settings):
    return pd.DataFrame(jaxsocial.predict(model, posts, **settings).rows).set_index("id")


SIDES = np.random.default_rng(1).integers(2, size=200)
POSTS = posts_by(SIDES, 8)
TEST = [post for post in POSTS if post["split"] == "test"]
RANDOM = links(np.random.default_rng(2).integers(200, size=(600, 2)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return train(tmp_path_factory.mktemp("authors"), POSTS, RANDOM)


def test_a_gain_from_pooling_an_authors_posts_is_not_the_networks(study):
    verdict = verdict_of(study)
    assert verdict["with_author"] > verdict["text"] + 0.08 and abs(verdict["gain"]) < 0.05
    assert (verdict["answer"], verdict["against"]) == ("not_the_network", "with_author")


def test_no_answer_depends_on_order_parts_copies_spelling_or_labels(study, monkeypatch):
    whole = predicted(study, TEST)
    assert [*whole.prediction] == [*pd.read_csv(study.workdir / "verdict.csv").with_network]
    copies = [post | {"id": "copy"} for post in TEST[:50]]
    mixed = [*flipped(TEST, lambda _: True), *copies]
    mixed = [mixed[n] for n in np.random.default_rng(0).permutation(len(mixed))]
    mixed[::2] = [post | {"author": post["author"].upper()} for post in mixed[::2]]
    monkeypatch.setattr(new_posts, "POSTS_AT_ONCE", 37)
    pd.testing.assert_frame_equal(predicted(study, iter(mixed)).loc[whole.index], whole)


def test_timelines_count_as_other_posts_and_explain_shows_their_effect(study, tmp_path):
    first, rest = TEST[:40], TEST[40:]
    exported = jaxsocial.export(
        study, tmp_path / "model", encoder="with_author", personal_data=True
    )
    together = predicted(study, TEST, encoder="with_author").iloc[:40]
    alone = predicted(exported, first, explain=True)
    informed = predicted(exported, first, timelines=rest, explain=True)
    np.testing.assert_allclose(informed.p_hateful, together.p_hateful, atol=2e-6)
    assert [*alone.p_hateful] == [*predicted(study, first, encoder="text").p_hateful]
    assert {*alone.other_posts} == {*alone.other_posts_effect} == {0} and {
        *informed.other_posts
    } == {7}
    moved = (informed.p_hateful - alone.p_hateful) * np.where(
        informed.prediction == "hateful", 1, -1
    )
    np.testing.assert_allclose(informed.other_posts_effect, moved, atol=3e-6)


def test_shares_and_precision_hold_for_posts_that_come_alone(study, tmp_path):
    sides = (np.arange(3000) % 5 == 0).astype(int)
    posts = [{"text": post["text"], "author": f"new {post['id']}"} for post in posts_by(sides, 1)]
    assert (
        jaxsocial.predict(
            study, posts, shares=tmp_path / "shares.csv", timelines=[], assume="stable_errors"
        ).count
        == 3000
    )
    share = pd.read_csv(tmp_path / "shares.csv").set_index("label").loc["hateful"]
    assert 0 < share.low < 0.2 < share.high < 1
    with pytest.raises(jaxsocial.InputError, match="cannot show a precision"):
        jaxsocial.load_model(study).predict(posts[:1], precision=0.7)


def test_the_tests_posts_are_pooled_although_each_labelled_author_has_one(tmp_path):
    posts = posts_by(np.random.default_rng(5).integers(2, size=600), 8)
    posts = [post for n, post in enumerate(posts) if n < 600 or post["split"] == "test"]
    verdict = verdict_of(train(tmp_path, posts, RANDOM))
    assert verdict["with_author"] > verdict["text"] + 0.08


def test_a_studys_timelines_are_pooled_and_are_personal_data(tmp_path):
    study = train(tmp_path / "w", POSTS[:400], RANDOM, timelines=posts_by(SIDES, 30)[400:])
    assert verdict_of(study)["with_author"] > verdict_of(study)["text"] + 0.15
    with pytest.raises(jaxsocial.InputError, match="--personal_data"):
        jaxsocial.export(study, tmp_path / "model", encoder="with_author")
    exported = jaxsocial.export(study, tmp_path / "model", personal_data=True)
    assert predicted(exported, TEST[:40]).equals(predicted(study, TEST[:40]))
    assert not any(b'"u17"' in path.read_bytes() for path in exported.rglob("*") if path.is_file())


def test_under_a_split_by_time_no_later_post_changes_an_answer(tmp_path):
    def answers(folder, posts):
        study = train(tmp_path / folder, posts, RANDOM, split="time")
        assert "other_posts" in study.results["evidence"]["rungs"]["with_author"]["weights"]
        return pd.read_csv(study.workdir / "verdict.csv").drop(columns="label")[:-40]

    # Authors come in bursts, so that the test's are new and have several posts.
    posts = [
        post | {"time": f"2020-01-01 {n // 60:02}:{n % 60:02}"}
        for n, post in enumerate(
            sorted(POSTS, key=lambda post: int(post["author"][1:]) // 20)[:1440]
        )
    ]
    posts = [{key: post[key] for key in post.keys() - {"split"}} for post in posts]
    changed = [
        *posts[:-36],
        *(post | {"text": f"cue1 cue1 {post['text']}"} for post in posts[-36:]),
    ]
    assert answers("first", posts).equals(answers("second", changed))


def test_frequent_replies_to_opponents_tell_each_topics_side(tmp_path):
    rng = np.random.default_rng(3)
    sides, replies = rng.integers(2, size=(200, 2)), []
    for author in range(200):
        opponents = np.flatnonzero((sides != sides[author]).all(axis=1))
        replies.append([*rng.choice(opponents, 2).repeat(3), *rng.integers(200, size=2)])
    posts = posts_by(sides, 8, ("guns", "tax"), noise=0.45)
    posts = [post | {"to": f"u{replies[n % 200][n // 200]}"} for n, post in enumerate(posts)]
    study = train(tmp_path, posts, edge_columns="to")
    verdict, [found] = verdict_of(study), study.results["evidence"]["links"].values()
    assert verdict["answer"] == "helps" and verdict["members"][0] == "collective"
    assert verdict["with_network"] > 0.9 and verdict["control"] < 0.75
    assert found["agreement"] < 0.2 and "Opposition" in str(study)
    test = [post for post in posts if post["split"] == "test"]
    assert jaxsocial.predict(study, test).score == verdict["with_network"]


def test_far_from_any_label_the_author_rung_answers(tmp_path):
    rng = np.random.default_rng(4)
    sides = rng.permutation(np.arange(20) % 2).repeat(10)
    sources = np.arange(200).repeat(4)
    targets = np.where(
        rng.random(800) < 0.05,
        rng.integers(200, size=800),
        sources // 10 * 10 + rng.integers(10, size=800),
    )
    study = train(tmp_path, posts_by(sides, 2), links(zip(sources, targets, strict=True)))
    verdict = verdict_of(study)
    assert verdict["members"] and verdict["with_network"] == verdict["with_author"]
    assert "far from every labelled user" in verdict["sentence"]


def test_no_author_is_far_if_many_labelled_ones_are_as_far_from_each_other():
    hubs = np.random.default_rng(0).integers(150, size=200)
    data = data_of(POSTS[:200], [(f"u{n}", f"hub{hub}") for n, hub in enumerate(hubs)])
    split = FoldedSplit.of(data.corpus, data.split, Context())
    reach = Reach.fit(data.corpus, split)
    assert not reach.of(data.corpus.authors[data.test.rows]).all()
    assert not reach.is_far(data.corpus.posts(data.test.rows)).any()


def test_the_labels_of_accounts_that_wrote_nothing_spread(tmp_path):
    def score(folder, split):
        accounts = [
            {"author": f"U{1000 + n}", "label": LABELS[side], "split": split}
            for n, side in enumerate(SIDES)
        ]
        edges = links((n, 1000 + n) for n in range(200))
        return verdict_of(train(tmp_path / folder, POSTS[:200], edges, author_labels=accounts))[
            "with_network"
        ]

    assert score("known", "train") == 1 and score("held out", "test") < 0.8


def test_the_picture_of_the_network_shows_every_class():
    posts = [
        post | {"label": "c" if n == 177 else "ab"[post["author"] in ("u198", "u199")]}
        for n, post in enumerate(POSTS)
    ]
    edges = links([*((n, n + 1) for n in range(197)), (198, 199)])
    assert {*network_picture(read(posts, "custom", edges=edges)[0])["labels"]} == {0, 1, 2}
