import hashlib
from collections import Counter

import numpy as np
import pytest

import jaxsocial
from jaxsocial.data.copies import TextDigests
from jaxsocial.data.dataset import Post
from jaxsocial.errors import InputError
from jaxsocial.serving.trained_texts import TrainedTexts
from tests.helpers import read, read_predictions, two_camps

POSTS = two_camps(users=70, posts=200)[0]
UNSPLIT = [post | {"split": None} for post in POSTS]


def splits(posts=POSTS, **settings):
    return {post.id: post.split for post in read(posts, **settings)[0].posts}


def test_a_split_by_author_shares_none_and_ignores_order_and_labels():
    found = splits(split="author")
    signed = {(post["author"], found[post["id"]]) for post in POSTS if post["author"]}
    assert len(signed) == 70 and 20 <= Counter(found.values())["test"] <= 22
    others = [post | {"label": post["id"][-1], "split": "?"} for post in POSTS[::-1]]
    assert (
        found
        == splits(others, split="author", task="custom")
        != splits(split="author", data_seed=1)
    )


def test_folds_test_every_post_once_and_share_no_author():
    folds = [splits(folds=3, fold=number) for number in (1, 2, 3)]
    assert all([fold[post["id"]] for fold in folds].count("test") == 1 for post in POSTS)
    for fold in folds:
        assert len({(post["author"], fold[post["id"]]) for post in POSTS if post["author"]}) == 70
        assert 65 <= Counter(fold.values())["test"] <= 68


def test_the_default_is_by_author_and_post_is_the_papers_split():
    assert splits(UNSPLIT) == splits(split="author")
    order = sorted(POSTS, key=lambda post: hashlib.sha256(f"0 {post['id']}".encode()).digest())
    expected = ["test"] * 20 + ["validation"] * 20 + ["train"] * 160
    assert list(map(splits(split="post").get, (post["id"] for post in order))) == expected


def test_too_few_authors_stop_the_job_and_name_the_way_on():
    posts = [post | {"author": f"u{n % 4}"} for n, post in enumerate(UNSPLIT)]
    with pytest.raises(InputError, match=r"4 authors are too few.*--split=post"):
        splits(posts)
    assert (
        len(splits(posts, split="post")) == len(splits(posts, split="post", folds=5, fold=2)) == 200
    )


@pytest.mark.parametrize("settings", [{}, {"split": "post"}, {"folds": 3, "fold": 2}])
def test_each_class_trains_and_no_prolific_author_is_held_out(settings):
    posts = [post | {"author": "busy"} if n < 80 else post for n, post in enumerate(UNSPLIT)]
    posts[-12:] = [post | {"label": f"rare {post['id']}"} for post in posts[-12:]]
    for seed in range(8):
        found = splits(posts, task="custom", data_seed=seed, **settings)
        assert {found[post["id"]] for post in posts[-12:]} == {"train"}
        assert settings or found["p0"] == "train"


def repeated_texts(rng, texts=150, copies=6):
    """Makes texts with random labels, each copied in many ways by many authors."""
    forms = "{}", "RT @some_one: {}", "{} https://t.co/{}", "  {} ", "@u{1} {0}"
    posts = []
    for number in range(texts):
        text, label = " ".join(f"w{n}" for n in rng.integers(300, size=9)), rng.choice(["a", "b"])
        for copy in range(copies):
            spelled = text.upper().replace(" ", "  ") if copy % 2 else text
            post = {"id": f"{number}-{copy}", "label": label, "author": f"u{rng.integers(300)}"}
            posts.append(post | {"text": forms[copy % 5].format(spelled, rng.integers(999))})
    return posts


@pytest.mark.parametrize("settings", [{}, {"split": "post"}, {"folds": 4, "fold": 3}])
def test_no_copy_crosses_a_split_and_lol_chains_nobody(settings):
    posts = repeated_texts(np.random.default_rng(0))
    posts += [
        {"id": f"lol-{n}", "text": "LOL", "label": "a", "author": f"u{n}"} for n in range(300)
    ]
    found = splits(posts, task="custom", **settings)
    parts = {(name.partition("-")[0], part) for name, part in found.items()}
    assert len(parts) == len({text for text, _ in parts}) > 140 and ("lol", "train") in parts
    assert 7 <= Counter(part for _, part in parts)["test"] <= 50
    assert splits(posts[::-1], task="custom", **settings) == found
    authors = {(post["author"], found[post["id"]]) for post in posts if post["id"] in found}
    assert "split" in settings or len(authors) == len({author for author, _ in authors})


def test_labels_by_coin_flip_for_each_text_score_at_chance(tmp_path):
    posts = repeated_texts(np.random.default_rng(1), texts=400, copies=4)
    corpus = jaxsocial.load_corpus(posts, task="custom", metric="accuracy", folds=3)
    study = jaxsocial.train(corpus, encoder="linear", seeds=1, report=False, workdir=tmp_path)
    assert study.scores["linear"][0] == pytest.approx(0.5, abs=0.08)


def test_a_retweet_that_was_cut_short_is_a_copy_and_blank_posts_are_not():
    text = " ".join(f"word{n}" for n in range(30))
    texts = (
        text,
        f"RT @a: {text[:133]}…",
        f"{text} more",
        "",
        "",
        "http://a.b",
        "http://c.d",
        "word1",
    )
    found = TextDigests.of([Post(str(n), one) for n, one in enumerate(texts)]).fingerprints()
    assert found[0] == found[1] and len(set(found[2:].tolist())) == 6


def test_an_own_split_stays_and_gets_a_score_on_unseen_texts(tmp_path):
    test = [post for post in POSTS if post["split"] == "test"]
    copies = [post | {"id": f"c{post['id']}", "split": "test"} for post in POSTS[:6]]
    corpus = jaxsocial.load_corpus([*POSTS, *copies], metric="accuracy")
    study = jaxsocial.train(corpus, encoder="linear", seeds=1, report=False, workdir=tmp_path)
    guesses = read_predictions(tmp_path)["linear", 0]
    right = np.mean([guesses[post["id"]] == post["label"] for post in test])
    assert study.results["models"]["linear"]["test_on_unseen_texts"] == [pytest.approx(right)]
    assert len(guesses) == len(test) + 6 and "without the 6 test posts" in repr(study)


def test_anyones_copy_of_a_held_out_post_is_no_timeline():
    test = next(post for post in POSTS if post["split"] == "test")
    timelines = [{"author": "u0", "text": f"RT @x: {post['text']}"} for post in (test, POSTS[0])]
    assert len(read(POSTS, timelines=timelines)[0].timelines) == 1


@pytest.mark.parametrize(
    "form",
    [
        *("RT @a.bsky.social: {}", "rt @a@mas.to {}", "so true RT @a: RT @b: {}", "{} bit.ly/x"),
        *(
            "\u200b{}",
            "RT @a: {:.100}...",
            "RT @a: {:.100}… https://t.co/x",
            "RT @a: {} http://t.c…",
        ),
    ],
)
def test_forms_of_a_copy_also_when_predicting(form):
    text = " ".join(f"word{n}" for n in range(30))
    original, copy, other = (Post("", one) for one in (text, form.format(text), f"not {text}"))
    assert len({*TextDigests.of([original, copy, other]).fingerprints()}) == 2
    for trained in (original, copy):
        known = TrainedTexts.of(TextDigests.of([trained]), ()).salted("salt")
        assert [known.holds([post])[0] for post in (original, copy, other)] == [True, True, False]


def test_a_copy_is_its_first_writers_unless_the_text_is_a_common_phrase():
    texts = ["secret", "Secret", "RT @a: secret", *["lol"] * 5, "RT @a: lol", "one", "two"]
    writers = TextDigests.of(Post("", text) for text in texts).writers(
        np.array([*range(9), -1, -1])
    )
    assert writers.tolist() == [0, 0, 0, 3, 4, 5, 6, 7, 3, -1, -1]
