import bz2
import gzip
import hashlib
import json
import zipfile

import numpy as np
import pytest
from gensim import downloader
from gensim.models import KeyedVectors

from jaxsocial.embeddings import lexicon, vector_files
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.embeddings.named_vectors import find_word_vectors
from jaxsocial.errors import InputError

GLOVE = "the 1 2\n\u0085 3 4\nCat 5 6\ncat 7 8\nDog -1e-1 0\n. . . 9 9\nunused 0 0\n"


def read(tmp_path, content):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    vectors = Lexicon.of(path, tmp_path).vectors_of(
        {"the", "\u0085", "cat", "dog", ".", "absent"}, True
    )
    return {word: vector.tolist() for word, vector in vectors.items()}


@pytest.mark.parametrize(
    "content",
    [GLOVE, "7 2\n" + GLOVE, "\ufeff" + GLOVE.replace("\n", " \r\n\r\n"), GLOVE.replace(" ", "\t")],
)
def test_glove_and_word2vec_text(tmp_path, content):
    expected = {"the": [1, 2], "\u0085": [3, 4], "cat": [7, 8], "dog": pytest.approx([-0.1, 0])}
    assert read(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("the 1 2\ncat 1\n", "line 2: expected a word and 2 numbers"),
        ("the 1 2\ncat 1 2 3\n", "line 2"),
        ("the 1 2\ncat nan 2\n", "line 2"),
        ("9 2\n" + GLOVE, "announces 9 words, but holds 7"),
        ("other 1 2\n", "no word of the corpus"),
        (b"2 2\nthe \x00\x00\x80?\x00\x00\x00@\ncat \x00", "announces 2 words, but holds 1"),
        (b"\x80\x04 pickled", "line 1"),
        ("", "line 1"),
    ],
)
def test_broken_files_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("suffix", ["bin", "txt", "bin.gz", "txt.bz2", "txt.zip"])
def test_what_gensim_writes(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(vector_files, "_BYTES_AT_ONCE", 1000)
    keyed, words = KeyedVectors(5), ["é", "\u0085", *(f"w{n}" for n in range(1500))]
    keyed.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 5)))
    keyed.allocate_vecattrs(["count"], [int])
    keyed.save_word2vec_format(str(tmp_path / "plain"), binary="bin" in suffix)
    path, content = tmp_path / f"v.{suffix}", (tmp_path / "plain").read_bytes()
    if suffix.endswith("zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("v.txt", content)
    else:
        path.write_bytes(
            {".gz": gzip.compress, ".bz2": bz2.compress}.get(path.suffix, bytes)(content)
        )
    found = Lexicon.of(path, tmp_path).vectors_of(set(words))
    np.testing.assert_array_equal([found[word] for word in words], keyed[words])


def test_a_file_is_parsed_again_only_when_it_has_changed(tmp_path, monkeypatch):
    before = read(tmp_path, GLOVE)
    with monkeypatch.context() as patched:
        patched.setattr(lexicon, "read_vectors", None)
        kept = Lexicon.of(tmp_path / "vectors.txt", tmp_path).vectors_of({"the"})
    assert kept["the"].tolist() == before["the"]
    assert read(tmp_path, "the 9 9\n") == {"the": [9, 9]}


def test_a_gensim_data_name_is_downloaded_verified_and_kept(tmp_path, server, monkeypatch, capsys):
    name, packed = "glove-twitter-25", gzip.compress(GLOVE.encode())
    entry = {"checksum": hashlib.md5(packed).hexdigest(), "file_name": f"{name}.gz", "parts": 1}
    server.files = {
        "list.json": json.dumps({"corpora": {}, "models": {name: entry}}).encode(),
        f"{name}/__init__.py": b"",
        f"{name}/{name}.gz": packed + b"tampered",
    }
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", server.url)
    monkeypatch.setattr(downloader._load_info, "__defaults__", (f"{server.url}/list.json", "utf-8"))
    with pytest.raises(InputError, match=r"could not be downloaded.*Checksum"):
        find_word_vectors(name)
    server.files[f"{name}/{name}.gz"] = packed
    assert find_word_vectors(name).read_bytes() == packed and capsys.readouterr().out == ""
    server.requests.clear()
    assert find_word_vectors(name.upper()).is_file() and not server.requests
