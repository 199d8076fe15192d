from collections import Counter

import numpy as np
import pytest

from jaxsocial.data import documents as module
from jaxsocial.data.documents import Documents, Excerpt
from jaxsocial.data.tokens import tokens_of


def tokenize(text, keep_hashtags=False):
    return next(Documents.from_texts([text], keep_hashtags).spelled())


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


def test_a_text_in_pieces_has_the_tokens_of_the_whole():
    parts = [*"  a1.:)@#'\n你", "n't", "'s", "www.", "<url>", "\u06dd", "\u200d", "👍"]
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(parts, 12)) for _ in range(3000)]
    found = Documents.from_texts(texts, keep_hashtags=True).spelled()
    assert list(found) == [tokens_of(text, keep_hashtags=True) for text in texts]


def test_an_excerpt_reads_as_a_copy_would_when_taken_in_parts(monkeypatch):
    monkeypatch.setattr(module, "_DOCUMENTS_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    texts = [rng.choice(list("abcdefg"), rng.integers(6)).tolist() for _ in range(20)]
    chosen, words = rng.permutation(20)[:11], ["g", "absent", "b", "a"]
    excerpt = Excerpt(Documents.from_texts(map(" ".join, texts), False), chosen, words)
    expected = [[word for word in texts[number] if word in words] for number in chosen]
    assert list(excerpt.select(np.arange(11)).spelled()) == expected
    counts = Counter(word for text in expected for word in text)
    vocabulary, counted = excerpt.source.vocabulary(1, chosen)
    assert {w: n for w, n in zip(vocabulary, counted, strict=True) if w in words} == counts
