import shutil

import numpy as np
import pandas as pd
import pytest

import jaxsocial
from jaxsocial.errors import InputError
from tests.helpers import blocks, read_results
from tests.jobs import job

FLAGS = "--method=w2v,swe", "--epochs=30", "--dimensions=16", "--lambda=0.01"


def two_parties(users=80):
    """Each has words of its own, and uses "bank" as the other uses "loan" or "shore"."""
    rng, posts = np.random.default_rng(0), []
    for number in range(users * 12):
        party, topic = number % 2, ("money", "river")[rng.integers(2)]
        words = [f"{topic}{word}" for word in rng.integers(12, size=10)]
        words[rng.integers(10)] = f"slogan{party}"
        words[rng.integers(10)] = "bank" if (topic == "river") == party else "the"
        posts.append(
            {
                "text": " ".join(words),
                "author": f"u{number % users}",
                "label": ("normal", "hateful")[party],
                "party": ("Left", "Right")[party],
                "split": ("train", "train", "validation", "test")[number % users // 2 % 4],
            }
        )
    return posts, [(f"u{user}", f"u{(user + 2) % users}") for user in range(users)]


POSTS, EDGES = two_parties()


@pytest.fixture(scope="module")
def workdirs(tmp_path_factory):
    folder, corpus = tmp_path_factory.mktemp("vectors"), {"posts": POSTS, "edges": EDGES}
    held_out = shutil.copytree(job("embed", folder, *FLAGS, **corpus)[0], folder / "held_out")
    return held_out, job("embed", folder, *FLAGS, "--all_text", **corpus)[0]


@pytest.fixture(scope="module")
def vectors(workdirs):
    return jaxsocial.load_embeddings(workdirs[1])


def party_of(users):
    return {int(user[1:]) % 2 for user in users}


def test_all_text_covers_held_out_authors_and_changes_no_score(workdirs, vectors):
    before, after = (read_results(one)["models"]["swe"]["test"] for one in workdirs)
    users = jaxsocial.load_embeddings(workdirs[0]).user_table("swe")
    assert before == after and users.from_text["u0"] and not users.from_text["u4"]
    assert (vectors.user_table("swe").posts == 12).all()
    assert (workdirs[1] / "all_text" / "swe" / "users.txt").exists()


def test_every_seed_opens_with_its_counts(vectors):
    first, second = (vectors.word_table("w2v", seed) for seed in vectors.seeds("w2v"))
    uses = sum(post["text"].split().count("bank") for post in POSTS)
    assert first["count"]["bank"] == vectors.words("w2v").get_vecattr("bank", "count") == uses
    np.testing.assert_array_equal(second.loc["bank"][1:], vectors.words("w2v", seed=1)["bank"])
    assert not first.equals(second)


def test_similar_users_are_pooled_over_seeds(vectors):
    found = vectors.similar_users("swe", "u3")
    cosines = [vectors.users("swe", seed).similarity("u3", found.user[0]) for seed in (0, 1)]
    assert party_of(found.user) == {1} and "u3" not in {*found.user}
    assert found.cosine[0] == pytest.approx(np.mean(cosines), abs=1e-5)


def test_a_partys_slogan_marks_it(vectors):
    right = [f"u{user}" for user in range(1, 80, 2)]
    assert vectors.marking_words("swe", right).word[0] == "slogan1"
    assert vectors.marking_words("swe", "u2").word[0] == "slogan0"


def test_a_newcomer_is_placed_by_posts_or_friends(vectors):
    texts = [post["text"] for post in POSTS if post["author"] == "u5"]
    again = vectors.newcomer("swe", texts, friends=["u3", "u7"])
    assert vectors.similar_users("swe", again).set_index("user").cosine["u5"] > 0.9
    assert party_of(vectors.similar_users("swe", vectors.newcomer("swe", friends="u2")).user) == {0}
    with pytest.raises(InputError, match="none of this user's words"):
        vectors.newcomer("swe", "unheard", "nobody")


def test_a_word_with_two_meanings_differs_by_party(vectors):
    use = vectors.word_use(POSTS, by="party")
    table, nearest = use.differences().set_index("word"), use.nearest("Bank", top=5)
    assert table.q["bank"] < 0.05 and table.z["bank"] > 10
    topics = nearest.groupby("group").word.agg(lambda words: words.str[:5].mode()[0])
    assert topics.to_dict() == {"Left": "money", "Right": "river"}
    posts = pd.DataFrame(POSTS)
    shuffled = posts.assign(party=posts.author.map(lambda user: int(user[1:]) // 2 % 2))
    assert vectors.word_use(shuffled, by="party").differences("bank").p[0] > 0.05
    with pytest.raises(InputError, match="has two values of party"):
        vectors.word_use(posts.assign(party=posts.index % 3), by="party")


def test_a_workdir_without_counts_opens(workdirs, tmp_path):
    shutil.rmtree(shutil.copytree(workdirs[0], tmp_path / "old") / "counts")
    vectors = jaxsocial.load_embeddings(tmp_path / "old")
    assert vectors.similar_users("swe", "u0").from_text.isna().all()
    assert vectors.marking_words("swe", "u0").word[0] == "slogan0"
    with pytest.raises(InputError, match="Run embed in a new"):
        vectors.newcomer("swe", "bank")


def test_the_manuals_example(workdirs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(workdirs[1], "W")
    pd.DataFrame(POSTS).to_csv("posts.csv", index=False)
    exec(blocks("embeddings.md")[0][1], names := {})
    assert names["markers"].word[0] == "slogan1" and len(names["like_the_newcomer"]) == 10
