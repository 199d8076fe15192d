import bz2
import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from jaxsocial.data import compression
from jaxsocial.errors import InputError
from tests.helpers import read, two_camps, write_corpus

POSTS, EDGES = two_camps(users=20, posts=45)
AWKWARD = ['"Hello," she said; twice', "two\nlines,\n\nand a\ttab", "=1+1", "é | 中", "NA", "007"]
POSTS = [post | {"text": text} for post, text in zip(POSTS, AWKWARD, strict=False)] + POSTS[6:]
POSTS[7]["author"] = "1234567890123456789"
FRAME, LINKS = pd.DataFrame(POSTS), pd.DataFrame(EDGES, columns=["source", "target"])


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(write_corpus(tmp_path_factory.mktemp("clean"), POSTS, EDGES))[0].digest


def untidy_rows(frame):
    rows = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    header, blank = [f" {name.title()} " for name in frame], [""] * frame.shape[1]
    return [
        ["Export: text, source", *blank[1:]],
        blank,
        header,
        *rows[:3],
        blank,
        header,
        *rows[3:],
    ]


def as_text(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def save_workbook(path, rows, other=(("Notes",),)):
    book = openpyxl.Workbook()
    for sheet, content in ((book.active, other), (book.create_sheet("Data"), rows)):
        for row in content:
            sheet.append([None, *row])
    book.save(path)


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False, quoting=csv.QUOTE_ALL),
    "csv.zip": lambda frame, path: frame.to_csv(path, index=False),
    "TSV": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "jsonl.xz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: save_workbook(path, untidy_rows(frame)),
    "txt": lambda frame, path: path.write_bytes(
        as_text(untidy_rows(frame), delimiter=";").encode("utf-8-sig")
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_corpus(tmp_path, clean, suffix):
    for name, frame in (("Posts", FRAME), ("edges", LINKS)):
        WRITERS[suffix](frame, tmp_path / f"{name}.{suffix}")
    assert read(tmp_path)[0].digest == clean


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        pa.table,
        lambda frame: frame.set_index(frame.columns[0], drop=False),
        lambda frame: frame.to_dict("records"),
    ],
)
def test_frames_give_the_same_corpus(clean, convert):
    assert read(convert(FRAME), edges=convert(LINKS))[0].digest == clean


def test_posts_without_ids_are_split_alike_in_every_format(tmp_path):
    bare = FRAME.drop(columns=["id", "split"])
    WRITERS["txt"](bare, tmp_path / "posts.txt")
    assert read(tmp_path)[0].digest == read(bare)[0].digest


def test_another_encoding_is_named_and_not_guessed(tmp_path, clean):
    FRAME.to_csv(tmp_path / "posts.txt", sep="\t", encoding="utf-16")
    with pytest.raises(InputError, match=r"line 1: not UTF-8 .*--encoding=utf-16"):
        read(tmp_path)
    assert read(tmp_path, edges=LINKS, encoding="utf-16")[0].digest == clean


@pytest.mark.parametrize(
    "texts",
    [
        ['"opens alone', "plain", 'closes alone"'],
        ['"never closed', "plain"],
        ['"Quoted" at the start', '"whole"'],
        ['"whole"', 'an "inner" one'],
    ],
)
@pytest.mark.parametrize("order", [["text", "author"], ["author", "text"]])
def test_an_unquoted_tsv_keeps_its_rows_and_quotes(tmp_path, texts, order):
    rows = [order] + [[{"text": t, "author": "u"}[name] for name in order] for t in texts]
    (tmp_path / "posts.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    assert [post.text for post in read(tmp_path)[0].timelines] == texts


@pytest.mark.parametrize("separator", "\t,;|")
def test_whatever_csv_writes_is_read_back(tmp_path, separator):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list('ab ,;|"\n'), 12)).strip() for _ in range(300)]
    rows = [("id", "text", "author"), *((n, text, "u") for n, text in enumerate(texts))]
    (tmp_path / "posts.csv").write_bytes(as_text(rows, delimiter=separator).encode())
    assert [post.text for post in read(tmp_path)[0].timelines] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("posts.csv", b'text,label\n"a\nb",normal\nc, d,normal\n', "line 4: 3 values under 2"),
        ("posts.csv", b'text,label\n"a, b",normal\n"c,normal\n', "line 3: a quote does not"),
        ("posts.csv", b'"text","label"\n"a \\"b\\"","normal"\n', "line 2: .*--backslash_escapes"),
        ("posts.tsv", b"text\tlabel\nbroken\nline\tnormal\n", "line 2: no label: 1 values"),
        ("posts.csv", b"Title\nTweet;Label\na;normal\n", "line 2: no 'text' column, only: 'Tweet'"),
        ("posts.csv", b"text,label,Label\na,b,c\n", "line 1: two columns are named 'label'"),
        ("posts.csv", b"text,label\na,normal\ncaf\xe9,normal\n", "line 3: not UTF-8"),
        (
            "posts.csv",
            b"text,id\na,1234567890123450000\nb,1234567890123460000\nc,1234567890123470000\n",
            "has been rounded",
        ),
        ("posts.csv", b"text,label\n", "holds no posts"),
        ("posts.csv", b'text,label\n"a",normal\n"b "x" y",normal\n', "line 3: a quote does not"),
        ("posts.csv", b"text,label\na,normal\nid,text,label\n", "line 3: 3 values"),
        ("posts.xls", b"", "this format is not read"),
        ("posts.xlsx", b"text,label\n", "not a whole xlsx workbook"),
        ("posts.parquet", b"text,label\n", "not a whole Parquet file"),
        ("posts.csv.gz", gzip.compress(b"text\n" + b"a\n" * 99, mtime=0)[:-9], "cannot be read"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path)


def test_a_title_and_a_quote_that_spans_rows_are_noted(tmp_path):
    (tmp_path / "posts.csv").write_text('Title\ntext,author\n"open,a\nb,b\nc,c\n6 ft 2",d\n')
    notes = read(tmp_path)[1]
    assert "1 rows at its top" in notes and "begins on line 3 seems to hold rows" in notes


@pytest.mark.parametrize("table", [pd.DataFrame(), pd.Series(["a"]), {"text": 1}, 7, ["a"]])
def test_what_is_no_table_is_refused(table):
    with pytest.raises(InputError, match="the posts"):
        read(table)


def test_a_workbook_with_rounded_ids_or_two_candidate_sheets_is_refused(tmp_path):
    save_workbook(tmp_path / "posts.xlsx", [("text", "author"), ("a", 12), ("b", 12345 * 10**14)])
    with pytest.raises(InputError, match=r"sheet Data, row 3: the author .* has been rounded"):
        read(tmp_path)
    save_workbook(tmp_path / "posts.xlsx", [("text",), ("a",)], other=[("text",), ("b",)])
    with pytest.raises(InputError, match="exactly one of the sheets Sheet, Data"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("size", "message"), [(1_000_001, "a post of 1,000,001"), (10_000_001, "over the limit")]
)
def test_the_limits_on_a_post_and_a_row(tmp_path, size, message):
    (tmp_path / "posts.csv").write_text("text\n" + "a" * size)
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.zip", "xlsx", "parquet"])
def test_the_limit_on_what_a_file_unpacks_to(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(compression, "_ALWAYS_UNPACKED", 2**20)
    path, blank = tmp_path / f"posts.{suffix}", b"\n" * 2**21
    if suffix == "parquet":
        pd.DataFrame({"text": ["a" * 1000] * 3000}).to_parquet(path)
    elif suffix in ("csv.zip", "xlsx"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("posts.csv", blank)
    else:
        path.write_bytes((gzip if suffix == "csv.gz" else bz2).compress(blank))
    with pytest.raises(InputError, match="unpacks to over 1,"):
        read(tmp_path)


def test_the_published_instruments_table(real_data):
    corpus, notes = read(
        real_data / "native" / "Musical_instruments_reviews.csv.zip",
        "ratings",
        text_column="reviewText",
        label_column="overall",
        author_column="reviewerID",
    )
    assert (len(corpus.posts), len(corpus.graph.users)) == (10_261, 1429)
    assert "7 posts have no text" in notes
