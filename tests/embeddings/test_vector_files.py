import pytest

from jaxsocial.embeddings.vector_files import read_word_vectors
from jaxsocial.errors import InputError

GLOVE = "the 1 2\n\u0085 3 4\nCat 5 6\ncat 7 8\nDog -1e-1 0\n. . . 9 9\nunused 0 0\n"


def read(tmp_path, content):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    vectors = read_word_vectors(path, {"the", "\u0085", "cat", "dog", ".", "absent"})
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
        (b"1 2\nthe \x00\x00\x80?\x00\x00\x00@\n", "line 2"),
    ],
)
def test_broken_files_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
