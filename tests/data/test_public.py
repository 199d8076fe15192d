import gzip
import hashlib
import io
import json
import tarfile

import pytest

from jaxsocial.cli.prepare import main as prepare
from jaxsocial.data.config import PUBLIC_CORPORA
from jaxsocial.data.importers import downloads, public
from jaxsocial.errors import InputError
from tests.helpers import read

COMMENTS = "".join(
    json.dumps(
        {"text": f"t{i}", "label": i % 2, "user": f"u{i % 9}", "mentions": "@u0", "prev": ""}
    )
    + "\n"
    for i in range(60)
).encode()
NAME = "fox-news-comments.json"


@pytest.fixture
def mirror(server, monkeypatch):
    monkeypatch.setenv(downloads.MIRROR, server.url)
    return server


@pytest.fixture
def fox(mirror, monkeypatch, tmp_path):
    """Reads generated comments under a public corpus's name."""
    real = public.CORPORA["fox_comments"]
    made = real.downloads[0]._replace(sha256=hashlib.sha256(COMMENTS).hexdigest())
    monkeypatch.setitem(public.CORPORA, "fox_comments", real._replace(downloads=[made]))
    mirror.files[NAME] = COMMENTS
    return lambda **settings: read("Fox_Comments", cache=tmp_path, **settings)


def test_a_corpus_is_downloaded_once_and_credited_every_time(fox, mirror):
    for corpus, notes in (fox(), fox()):
        assert (corpus.name, len(corpus.posts), corpus.graph.edge_count) == ("fox_comments", 60, 8)
        assert "Gao and Huang (2017). Licence: MIT" in notes
    assert mirror.requests == [NAME]


@pytest.mark.parametrize("fault", ["broken transfer", "wrong digest", "not found"])
def test_a_failed_download_leaves_nothing_and_can_be_repeated(fox, mirror, tmp_path, fault):
    mirror.cut = {NAME} if fault == "broken transfer" else set()
    mirror.files = (
        {} if fault == "not found" else {NAME: COMMENTS + b" " * (fault == "wrong digest")}
    )
    expected = "not the file that was published" if fault == "wrong digest" else "not be downloaded"
    with pytest.raises(InputError, match=expected):
        fox()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []
    mirror.cut, mirror.files = set(), {NAME: COMMENTS}
    assert len(fox()[0].posts) == 60


def test_the_wrong_task_is_refused_before_a_download(fox, mirror):
    with pytest.raises(InputError, match="needs --task=hate"):
        fox(task="stance")
    assert not mirror.requests


def test_an_archive_is_verified_by_its_content(tmp_path):
    def digest(top, **files):
        with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(f"{top}/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return downloads.content_digest(tmp_path / "a.tar.gz", "a|b")

    assert digest("x", a=b"1", b=b"2") == digest("y", b=b"2", readme=b"", a=b"1")
    assert digest("x", a=b"1", b=b"2") not in (digest("x", a=b"1", b=b"3"), digest("x", a=b"1"))


@pytest.mark.parametrize("name", PUBLIC_CORPORA)
def test_public_corpora_equal_the_reference(real_data, mirror, tmp_path, name):
    task, files = public.CORPORA[name].task, public.CORPORA[name].downloads
    sources = (real_data / "native" / "SOURCES.tsv").read_text().splitlines()
    addresses = {line.split("\t")[0]: line.split("\t")[2] for line in sources}
    assert all(one.url == addresses[one.name] for one in files)
    mirror.files = {one.name: (real_data / "native" / one.name).read_bytes() for one in files}
    corpus = read(name, task, cache=tmp_path)[0]
    assert corpus.digest == read(real_data / "corpora" / name, task)[0].digest
    if name == "convote_unseen":
        assert len({(post.author, post.split) for post in corpus.posts}) == 401


def test_semeval2017_equals_the_reference(real_data, tmp_path, capsys):
    source = real_data / "native" / "semeval2017"
    assert prepare(["--source=semeval2017", f"--input={source}", f"--output={tmp_path}"]) == 0
    assert "61,854 tweets (49,589 train" in capsys.readouterr().out
    with gzip.open(real_data / "corpora" / "semeval2017" / "posts.jsonl.gz") as file:
        expected = {p["id"]: p | {"text": p["text"].strip()} for p in map(json.loads, file)}
    with (tmp_path / "posts.jsonl").open("rb") as file:
        assert {post["id"]: post for post in map(json.loads, file)} == expected
