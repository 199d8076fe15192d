from collections import Counter
from datetime import UTC, datetime, timedelta, timezone

import pytest

from jaxsocial.errors import InputError
from tests.helpers import read, two_camps

POSTS = two_camps(users=70, posts=200)[0]
MOMENTS = [
    datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=31 * (n * 7 % 200)) for n in range(200)
]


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


@pytest.mark.parametrize(
    "spell",
    [
        lambda moment: moment,
        lambda moment: moment.timestamp() * 1000,
        lambda moment: moment.astimezone(timezone(timedelta(hours=moment.hour))).isoformat(),
        *(
            lambda moment, pattern=pattern: moment.strftime(pattern)
            for pattern in (
                *("%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y", "%Y/%m/%d", "%b %d, %Y"),
                "%a %b %d %H:%M:%S %z %Y",
                "%a %b %d %H:%M:%S PDT %Y",
            )
        ),
    ],
)
def test_a_split_by_time_in_any_spelling(spell):
    dated = [post | {"Time": spell(moment)} for post, moment in zip(POSTS, MOMENTS, strict=True)]
    found = splits(dated, split="time")
    in_order = [found[f"p{n}"] for n in sorted(range(200), key=MOMENTS.__getitem__)]
    assert in_order == ["train"] * 160 + ["validation"] * 20 + ["test"] * 20


def test_times_in_doubt_are_refused_until_a_format_is_given():
    dated = [post | {"time": f"{n % 10 + 1}/02/2024"} for n, post in enumerate(POSTS)]
    with pytest.raises(InputError, match="which part of 1/02/2024 is the day"):
        splits(dated, split="time")
    assert splits(dated, split="time", time_format="%d/%m/%Y")["p9"] == "test"
    for time, message in (
        (None, "p0 has no time"),
        ("May 5", "p0 has the time 'May 5'"),
        ("24-10-09", "is the day"),
        ("03.2024", "cannot be read"),
    ):
        with pytest.raises(InputError, match=message):
            splits([post | {"time": time} for post in POSTS], split="time")


def test_a_split_by_time_keeps_the_future_out_of_timelines():
    dated = [post | {"time": n} for n, post in enumerate(POSTS)]
    timelines = [{"author": "u0", "text": f"at {n}", "time": n} for n in (159, 160)]
    corpus = read(dated, split="time", timelines=timelines)[0]
    assert [post.text for post in corpus.timelines] == ["at 159"]
