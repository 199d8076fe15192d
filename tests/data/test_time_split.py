from datetime import UTC, datetime, timedelta, timezone

import pytest

import jaxsocial
from jaxsocial.data.reads import Reads
from jaxsocial.errors import InputError
from tests.helpers import read, two_camps

POSTS = two_camps(users=70, posts=200)[0]
MOMENTS = [
    datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=31 * (n * 7 % 200)) for n in range(200)
]


def splits(posts=POSTS, **settings):
    return {post.id: post.split for post in read(posts, **settings)[0].posts}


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


DATED = [post | {"time": f"2024-01-01 {n // 60:02}:{n % 60:02}"} for n, post in enumerate(POSTS)]


def at(minute):
    return datetime(2024, 1, 1, tzinfo=UTC).timestamp() + 60 * minute


def test_no_later_edge_trains_and_a_test_post_gets_only_earlier_ones():
    minutes = 0, 159, 160, 179, 180, 187, 500
    edges = [{"source": "u0", "target": f"at{n}", "time": at(n)} for n in minutes]
    corpus = read(DATED, split="time", edges=[*edges, {"source": "u1", "target": "u2"}])[0]

    def contacts(graph):
        neighbours = graph.adjacency[[graph.node_of("u0")]].indices
        return [int(graph.users[node][2:]) for node in neighbours]

    assert contacts(corpus.graph) == [0, 159] and "at500" not in corpus.graph.users
    assert [(one.posts.tolist()[0], contacts(one.graph)) for one in corpus.network.arrivals] == [
        (0, [160, 179]),
        (5, [160, 179, 180]),
        (10, [160, 179, 180, 187]),
        (15, [160, 179, 180, 187]),
    ]
    assert corpus.network.undated_rows == 1


@pytest.mark.parametrize(("minute", "is_known"), [(170, True), (500, False), (None, True)])
def test_edges_tell_a_new_authors_label_only_if_they_precede_the_post(tmp_path, minute, is_known):
    posts = [
        p | {"author": f"u{n}", "label": ("normal", "hateful")[n % 2]} for n, p in enumerate(DATED)
    ]
    edges = [
        {"source": f"u{n}", "target": f"camp{n % 2}", "time": minute and at(minute * (n >= 180))}
        for n in range(200)
    ]
    corpus = jaxsocial.load_corpus(posts, edges=edges, split="time", metric="accuracy")
    study = jaxsocial.train(corpus, encoder="propagation", seeds=1, report=False, workdir=tmp_path)
    assert study.scores["propagation"] == [1.0 if is_known else 0.5]
    assert ("200 edges have no time" in study.verdict) == (minute is None)


def test_weights_that_total_later_links_are_not_read():
    edge = {"source": "u0", "target": "u1", "weight": 9, "time": at(0), "last_time": at(500)}
    data = jaxsocial.load_corpus(DATED, edges=[edge], split="time")._data.having(Reads.WEIGHTS)
    assert data.corpus.arc_weights.max() == 1


def test_a_text_counts_in_the_first_split_that_has_it():
    posts = [*DATED[:-1], DATED[-1] | {"text": f"RT @u3: {DATED[3]['text']}"}]
    assert splits(posts, split="time").keys() == {post["id"] for post in DATED[:-1]}


def test_an_edge_with_a_bare_date_counts_from_the_end_of_its_day():
    edges = [{"source": "u0", "target": day, "date": day} for day in ("2023-12-31", "2024-01-01")]
    corpus = read(DATED, split="time", edges=edges)[0]
    assert corpus.graph.edge_count == 1 and not corpus.network.arrivals
