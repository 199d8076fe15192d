import numpy as np
import pytest

from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("RT @Some_One: See https://t.co/x #Now!", "rt <user> : see <url> <hashtag> !"),
        ("I don’t think it's 3.5... :)", "i do n't think it 's 3.5 ... :)"),
        ("me@example.org &amp; C#", "me @ example . org & c #"),
        ("Größe cafe\u0301 नमस्ते", "größe café नमस्ते"),
        ("你好ok👍🏽👨‍👩‍👧", "你 好 ok 👍🏽 👨‍👩‍👧"),
        ("<USER> <url>", "<user> <url>"),
        (" \t\n", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


def test_hashtags_can_be_kept():
    assert tokenize("#VoteNo now", keep_hashtags=True) == ["<hashtag>", "voteno", "now"]


def test_documents_select_truncate_and_renumber():
    documents = Documents.from_texts(["a b a c", "", "c a"], keep_hashtags=False)
    assert documents.frequent_words(2) == ["a", "c"]
    chosen = documents.select(np.array([2, 1, 0]), max_tokens=3).in_vocabulary(["c", "a"])
    assert [chosen[i].tolist() for i in range(3)] == [[0, 1], [], [1, -1, 1]]
