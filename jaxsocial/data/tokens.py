"""Paper A's tokenisation (§4.3): lower case, with placeholders for links, mentions and hashtags."""

import html
import unicodedata

import regex

# Placeholders are spelled, and contractions split, as in the GloVe Twitter vectors.
_TOKEN = regex.compile(
    r"""
      (?P<url> (?:https?://|www\.)\S+ )
    | (?P<user> (?<!\w)@\w+ )
    | (?P<hashtag> (?<!\w)\#\w+ )
    | <(?:url|user|hashtag)>
    | [\p{Han}\p{Hiragana}\p{Katakana}]  # written without spaces: a token for each character
    | n't\b | (?<=\w)'(?:s|m|d|re|ve|ll)\b
    | \d+(?:[.,:]\d+)+
    | (?:(?!n't\b)[\w--[\p{Han}\p{Hiragana}\p{Katakana}]])+
    | (?<!\S)[:;=]['-]?[()dp/](?!\w) | <3
    | \.{3}
    | (?=\S)\X
    """,
    regex.VERBOSE | regex.VERSION1,
)
_NAME = regex.compile(
    r"(?:https?://(?:www\.)?|www\.)(?P<host>[\w.-]+)\S*|(?<!\w)[@#]\w+(?:[.@-]\w+)*"
)
_PUNCTUATION = regex.compile(r"\p{P}")
_JOINS_A_SPACE = regex.compile(r"\p{Grapheme_Cluster_Break=Prepend} ")


def pieces(text: str) -> list[str]:
    """The normalised text, cut where no token crosses. Pieces repeat, so their tokens are kept."""
    text = unicodedata.normalize("NFC", html.unescape(text)).lower().replace("’", "'")
    return text.split(" ") if text.isascii() or not _JOINS_A_SPACE.search(text) else [text]


def tokens_of(piece: str, keep_hashtags: bool) -> list[str]:
    tokens = []
    for match in _TOKEN.finditer(piece):
        kind = match.lastgroup
        tokens.append(f"<{kind}>" if kind else match[0])
        if keep_hashtags and kind == "hashtag":
            tokens.append(match[0][1:])
    return tokens


def names_in(text: str) -> list[str]:
    """The hashtags, handles and links' hosts, for which the tokens have only placeholders."""
    found = _NAME.finditer(unicodedata.normalize("NFC", html.unescape(text)).lower())
    return [match["host"] or match[0] for match in found]


def word_spans(text: str) -> dict[str, list[tuple[int, int]]]:
    """Where each distinct token stands in the text as it is written, apart from punctuation."""
    spans: dict[str, list[tuple[int, int]]] = {}
    for match in _TOKEN.finditer(text):
        if not _PUNCTUATION.fullmatch(match[0]):
            spans.setdefault(match[0].lower(), []).append(match.span())
    return spans
