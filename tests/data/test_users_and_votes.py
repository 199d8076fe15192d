import numpy as np
import pytest

from jaxsocial.data.votes import Votes
from jaxsocial.errors import InputError
from tests.helpers import read, two_camps

POSTS, EDGES = two_camps(users=20, posts=40)
LINKS = [{"source": source, "target": target} for source, target in EDGES]


@pytest.mark.parametrize("gap", ["NA", "nan", "null", "None", "[deleted]", "#N/A"])
def test_a_placeholder_is_nobody(gap):
    def corpus(author, extra):
        posts = [post | {"author": author} for post in POSTS[:5]] + POSTS[5:]
        return read(posts, edges=LINKS + extra)

    found, notes = corpus(gap, [{"source": "u1", "target": gap}, {"source": gap, "target": "x"}])
    assert found.digest == corpus(None, [])[0].digest
    assert f"5 posts have {gap} for an author" in notes and "2 rows have an end such as NA" in notes


def test_posts_whose_ids_are_placeholders_are_distinct():
    assert len(read([post | {"id": "NA"} for post in POSTS])[0].posts) == 40


def test_a_handle_is_one_user_however_it_is_spelled():
    posts = [*POSTS, POSTS[0] | {"id": "x", "text": "more"}]
    shouting = [*posts[:-1], posts[-1] | {"author": "U0"}]
    links = [{"source": edge["source"].upper(), "target": f"@{edge['target']}"} for edge in LINKS]
    found, notes = read(shouting, edges=links)
    assert found.digest == read(posts, edges=LINKS)[0].digest and "U0" not in notes
    assert "U0" in read(shouting, case_sensitive_ids=True)[0].graph.users


@pytest.mark.parametrize("ids", [("aB3xYzQk9LmNpRs", "ab3xYzQk9LmNpRs"), ("Jo Ann", "jo ann")])
def test_ids_whose_case_may_matter_stop_the_job_and_are_shown(ids):
    posts = [post | {"author": one} for post, one in zip(POSTS, ids, strict=False)] + POSTS[2:]
    with pytest.raises(InputError, match=f"{ids[0]!r} and {ids[1]!r}.*--case_sensitive_ids"):
        read(posts)
    assert len({*ids} & {*read(posts, case_sensitive_ids=False)[0].graph.users}) == 1


def test_short_codes_are_told_from_handles_by_their_company():
    rng, letters = np.random.default_rng(0), list("abcdefghABCDEFGH")
    codes = ["abcd", "Abcd", *("".join(rng.choice(letters, 6)) for _ in range(38))]
    with pytest.raises(InputError, match="may be one user or two"):
        read([post | {"author": code} for post, code in zip(POSTS, codes, strict=True)])


def test_the_majority_labels_a_post_and_a_tie_is_left_out():
    again = [POSTS[0] | {"label": "hateful"}] * 2 + [POSTS[1] | {"label": "normal"}, POSTS[2]]
    corpus, notes = read([*POSTS, *again])
    assert [(post.id, post.label) for post in corpus.posts[:2]] == [
        ("p0", "hateful"),
        ("p2", "normal"),
    ]
    assert "3 posts have several labels" in notes and "1 ties are left out" in notes


def test_agreement_on_krippendorffs_own_example():
    """Computing Krippendorff's Alpha-Reliability (2011), example C."""
    votes = Votes()
    for post, labels in enumerate(
        ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11"]
    ):
        for label in labels:
            votes.add(str(post), label)
    assert votes.agreement() == pytest.approx((0.8, 0.743), abs=1e-3)
