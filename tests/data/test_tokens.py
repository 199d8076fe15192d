from collections import Counter

import numpy as np
import pytest

from jaxsocial.data import documents as module
from jaxsocial.data.characters import folded
from jaxsocial.data.copies import TextDigests
from jaxsocial.data.dataset import Post
from jaxsocial.data.documents import Documents, Excerpt
from jaxsocial.data.tokens import Tokenizer


def tokenize(text, **manner):
    return next(Documents.from_texts([text], Tokenizer(**manner)).spelled())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("RT @Some_One: See https://t.co/x #Now!", "rt <user> : see <url> <hashtag> !"),
        ("https://t.co/xกิน@user你好", "<url> กิ น <user> 你 好"),
        ("a < b &#" + "9" * 5000 + " <3", "a < b & <hashtag> <3"),
        ("🇫🇷🇩🇪 می\u200cروم", "🇫🇷 🇩🇪 می\u200cروم"),
        ("I don’t think it's 3.5... :)", "i do n't think it 's 3.5 ... :)"),
        ("me@example.org &amp; C#", "me @ example . org & c #"),
        ("Größe cafe\u0301 नमस्ते", "grösse café नमस्ते"),
        ("你好ok👍🏽👨‍👩‍👧", "你 好 ok 👍🏽 👨‍👩‍👧"),
        ("<USER> <url>", "<user> <url>"),
        (" \t\n", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


@pytest.mark.parametrize(
    ("plain", "typed"),
    [
        ("unbelievable", "un\u00adbe\u200blie\u200dvable\u2069"),
        ("sun ☀", "\u202bsun\u200f ☀\ufe0f"),
        ("wide italic", "ｗｉｄｅ 𝑖𝑡𝑎𝑙𝑖𝑐"),
        ("için kırmızı fuß", "İÇİN KIRMIZI FUSS"),
        ("οδος", "ΟΔΟΣ"),
        ("مرحبا ספר", "مَرْحَـــبًا סֵפֶר"),
    ],
)
def test_ways_of_typing_give_the_same_tokens_but_not_to_a_stored_model(plain, typed):
    assert tokenize(typed) == tokenize(plain) and len(tokenize(plain)) == len(plain.split())
    stored = [tokenize(text, as_in_0_2=True) for text in (plain, typed)]
    assert stored[0] != stored[1] or plain == "οδος"


def test_accents_and_vowel_signs_stay():
    assert len({*tokenize("se sé कल काल أمل امل")}) == 6 and tokenize("กิ") != tokenize("กุ")


@pytest.mark.parametrize(
    "run", ["🇫🇷", "\u0301\u0323", "👩\u200d", "\u200d", "1.", "@a.", "rt ", "&#1"]
)
def test_the_longest_post_of_one_thing_repeated_is_got_through(run):
    """In quadratic time, each would take hours."""
    text = "a " + run * (1_000_000 // len(run))
    assert tokenize(text)[0] == "a" and TextDigests.of([Post("1", text)]).whole.size == 1


def test_hashtags_can_be_kept():
    assert tokenize("#VoteNo now", keep_hashtags=True) == ["<hashtag>", "voteno", "now"]


def test_documents_select_truncate_and_renumber():
    documents = Documents.from_texts(["a b a c", "", "c a"], Tokenizer())
    assert documents.frequent_words(2) == ["a", "c"]
    chosen = documents.select(np.array([2, 1, 0]), max_tokens=3).in_vocabulary(["c", "a"])
    assert [chosen[i].tolist() for i in range(3)] == [[0, 1], [], [1, -1, 1]]


def test_a_text_in_pieces_has_the_tokens_of_the_whole():
    parts = [*"  a1.:)@#'\n你", "n't", "'s", "www.", "<url>", "\u06dd", "\u200d", "👍"]
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(parts, 12)) for _ in range(3000)]
    found = Documents.from_texts(texts, Tokenizer(True)).spelled()
    assert list(found) == [Tokenizer(True).tokens_of(folded(text)) for text in texts]


def test_an_excerpt_reads_as_a_copy_would_when_taken_in_parts(monkeypatch):
    monkeypatch.setattr(module, "_DOCUMENTS_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    texts = [rng.choice(list("abcdefg"), rng.integers(6)).tolist() for _ in range(20)]
    chosen, words = rng.permutation(20)[:11], ["g", "absent", "b", "a"]
    excerpt = Excerpt(Documents.from_texts(map(" ".join, texts), Tokenizer()), chosen, words)
    expected = [[word for word in texts[number] if word in words] for number in chosen]
    assert list(excerpt.select(np.arange(11)).spelled()) == expected
    counts = Counter(word for text in expected for word in text)
    vocabulary, counted = excerpt.source.vocabulary(1, chosen)
    assert {w: n for w, n in zip(vocabulary, counted, strict=True) if w in words} == counts
