"""Posts and labels as tools save them: each gives the clean corpus, or a refusal with its cause."""

import csv
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import jaxsocial
from jaxsocial.errors import InputError
from tests.helpers import read, two_camps

POSTS = [
    post | {"text": f'a "{post["text"]}", é\\', "author": f"u{number % 20}"}
    for number, post in enumerate(two_camps(users=20, posts=40)[0])
]
FRAME, CLEAN = pd.DataFrame(POSTS), read(POSTS)[0]


def changed(**functions):
    return [post | {name: f(post) for name, f in functions.items()} for post in POSTS]


def content(dataset):
    return sorted(post[:5] for post in dataset.posts)


def telegram(post):
    return [post["text"][:3], {"type": "bold", "text": post["text"][3:]}]


def coded(path):
    table = pa.table(FRAME.assign(label=(FRAME.label == "hateful") * 1))
    unlabelled = pa.table(FRAME[:1].assign(id="x", label=-1, text="later"), table.schema)
    features = {"label": {"names": ["normal", "hateful"], "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pa.concat_tables([table, unlabelled]).replace_schema_metadata(about), path)


def in_parts(path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for number in range(20):
        FRAME[2 * number : 2 * number + 2].to_csv(path / f"{number}.part")


WRITERS = {
    "array.json": (lambda path: FRAME.to_json(path, orient="records", indent=2), {}),
    "wrapped.json": (
        lambda path: path.write_text(
            json.dumps({"name": "chat", "messages": changed(text=telegram)})
        ),
        {},
    ),
    "nested.parquet": (
        lambda path: pd.DataFrame(changed(author=lambda p: {"Name": p["author"]})).to_parquet(path),
        {"author_column": "author.name"},
    ),
    "nested.csv": (
        lambda path: pd.DataFrame(changed(author=lambda p: {"name": p["author"]})).to_csv(path),
        {"author_column": "author.name"},
    ),
    "lists.csv": (
        lambda path: pd.DataFrame(changed(label=lambda p: [p["label"]])).to_csv(path),
        {},
    ),
    "bytes.csv": (lambda path: FRAME.assign(text=FRAME.text.map(str.encode)).to_csv(path), {}),
    "html.csv": (
        lambda path: FRAME.assign(text="<p><b>" + FRAME.text + "</b></p>").to_csv(path),
        {"html": True},
    ),
    "spark.csv": (
        lambda path: FRAME.to_csv(path, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
        {"backslash_escapes": True},
    ),
    "r.tsv": (lambda path: FRAME.to_csv(path, sep="\t", index_label=False), {}),
    "partitions.parquet": (lambda path: FRAME.to_parquet(path, partition_cols=["split"]), {}),
    "parts.csv": (in_parts, {}),
    "coded.parquet": (coded, {}),
    "codes.parquet": (coded, {"label_map": "0=normal,1=hateful"}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_clean_posts(tmp_path, name):
    write, settings = WRITERS[name]
    write(tmp_path / name)
    assert content(read(tmp_path / name, **settings)[0]) == content(CLEAN)


@pytest.mark.parametrize(
    ("name", "flag"),
    [("html.csv", "--html"), ("spark.csv", "--backslash_escapes"), ("nested.parquet", "user.name")],
)
def test_the_refusal_names_the_flag(tmp_path, name, flag):
    WRITERS[name][0](tmp_path / name)
    with pytest.raises(InputError, match=flag):
        read(tmp_path / name)


def test_html_keeps_what_is_no_tag():
    text = "<p>a < b &amp; <3<br/>@<span>you</span> <!-- x --><script>no</script></p>"
    assert read([{"text": text}], html=True)[0].timelines[0].text == "a < b & <3\n@you"
    assert read([{"text": "<a " * 300_000}], html=True)[0].timelines[0].text.count("<a") == 300_000


def test_a_partly_named_index_keeps_its_authors():
    assert content(read(FRAME.set_index("author", append=True))[0]) == content(CLEAN)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"label": "NA"}, "--label_map='NA='"),
        ({"label": "None"}, "--label_map='None='"),
        ({"label": 0.73}, "looks like a score"),
        ({"label": "normal;hateful"}, "only one label"),
        ({"label": "normal, hateful"}, "only one label"),
        ({"label": ["normal", "hateful"]}, "only one label"),
        ({"text": np.array(["a", "b"])}, "'text' must be text"),
    ],
)
def test_what_is_no_label_or_no_text_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        read([POSTS[0] | fields, *POSTS[1:]], "custom")


def test_a_round_number_as_r_writes_it_is_exact():
    assert read([{"text": "a", "author": "1.2e+07"}])[0].timelines[0].author == "12000000"
    with pytest.raises(InputError, match="has been rounded"):
        read([{"text": "a", "author": "1.23457e+12"}])


def test_annotators_columns_are_resolved_as_their_rows_are():
    rng = np.random.default_rng(0)
    votes = rng.choice(["normal", "hateful", "", "unsure"], (40, 3), p=[0.4, 0.4, 0.1, 0.1])
    votes[:, 0] = np.where(np.isin(votes[:, 0], ["", "unsure"]), "normal", votes[:, 0])
    wide = FRAME.drop(columns="label").assign(**dict(zip("ABC", votes.T, strict=True)))
    long = wide.melt(["id", "text", "author", "split"], value_name="label")
    (columns, notes), (rows, of_rows) = (
        read(table, skip_labels="unsure", label_column=names)
        for table, names in ((wide, "a,b,c"), (long, "label"))
    )
    assert content(columns) == content(rows) and 25 < len(rows.posts) < 40
    assert notes.partition("have several")[2] == of_rows.partition("have several")[2] != ""
    with pytest.raises(InputError, match="no 'd' column"):
        read(wide, label_column="a,d")


def test_labels_by_author_reach_their_posts(tmp_path):
    labels = FRAME[["author", "label"]].drop_duplicates()
    labels.assign(author="@" + labels.author.str.upper()).to_csv(tmp_path / "users.csv")
    dataset, notes = read(FRAME.drop(columns="label"), author_labels=tmp_path / "users.csv")
    assert content(dataset) == content(CLEAN) and "40 posts take their author's label" in notes
    with pytest.raises(InputError, match="none of its ids, such as '7'"):
        read(FRAME, author_labels=[{"user": 7, "label": "normal"}])


def test_validation_is_carved_from_training_if_there_is_none():
    dataset, notes = read(changed(split=lambda p: p["split"].replace("validation", "train")))
    train, validation, test = ({*dataset.authors[rows]} for rows in dataset.splits.values())
    assert validation and not validation & train and "no validation split" in notes
    assert test == {*CLEAN.authors[CLEAN.splits["test"]]}


@pytest.mark.parametrize(
    "zones",
    [
        {"GMT+0200 (Eastern European Time)": 2, "GMT-0500": -5},
        {"UTC+2": 2, "UTC-03:00": -3},
        {"CET": 1, "CEST": 2, "JST": 9},
        {"IST": 0},
    ],
)
def test_time_zones_order_the_posts_as_they_were_written(zones):
    def written(number):
        name, hours = [*zones.items()][number % len(zones)]
        moment = pd.Timestamp("2024-03-01") + pd.Timedelta(minutes=10 * number + 60 * hours)
        return f"{moment:%a %b %d %Y %H:%M:%S} {name}"

    dataset = read(changed(time=lambda post: written(int(post["id"][1:]))), split="time")[0]
    assert dataset.splits["test"].tolist() == [36, 37, 38, 39]


def test_a_zone_with_several_meanings_is_refused_beside_another():
    posts = changed(
        time=lambda p: f"2024-03-01 07:{p['id'][1:]:0>2} {'IST' if p['id'] > 'p3' else 'CET'}"
    )
    with pytest.raises(InputError, match="the time zone IST has"):
        read(posts, split="time")


def test_a_script_without_spaces_is_learned(tmp_path):
    rng, words = np.random.default_rng(0), ["ฉัน", "วันนี้", "กิน", "ข้าว", "บ้าน", "มาก"]
    posts = [
        {"text": "".join(rng.permutation([*rng.choice(words, 5), word])), "label": word}
        for word in ["ชอบ", "เกลียด"] * 60
    ]
    corpus = jaxsocial.load_corpus(posts, task="custom")
    study = jaxsocial.train(corpus, encoder="linear", seeds=1, workdir=tmp_path, report=False)
    assert study.scores["linear"] == [1]
