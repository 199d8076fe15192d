"""Paper A's tokenisation (§4.3): lower case, with placeholders for links, mentions and hashtags."""

from typing import NamedTuple

import regex

from jaxsocial.data.characters import UNSPACED, folded, normalized, unescaped

_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"
# Placeholders are spelled, and contractions split, as in the GloVe Twitter vectors.
_TOKEN = r"""
      (?P<url> (?:https?://|www\.)[^\s{ends}]+ )
    | (?P<user> (?<![\w--[\s{ends}]])@(?:[\w--[\s{ends}]]+|\w+) )
    | (?P<hashtag> (?<![\w--[\s{ends}]])\#\w+ )
    | <(?:url|user|hashtag)>
    | [{ideographs}]  # written without spaces: a token for each character
    | n't\b | (?<=\w)'(?:s|m|d|re|ve|ll)\b
    | \d+(?:[.,:]\d+)+
    | (?:(?!n't\b)[\w--[{ideographs}{ends}]])+
    | (?<!\S)[:;=]['-]?[()dp/](?!\w) | <3
    | \.\.\.
    | \p{{RI}}\p{{RI}}?[\p{{GCB=Extend}}\p{{GCB=SpacingMark}}\u200d]*  # \X is slow on many flags
    | (?=\S)\X
"""
_TOKENS_OF_0_2, _TOKENS = (
    regex.compile(_TOKEN.format(ideographs=_IDEOGRAPHS, ends=ends), regex.VERBOSE | regex.VERSION1)
    for ends in ("", UNSPACED)
)
_NAME = regex.compile(
    rf"(?:https?://(?:www\.)?|www\.)(?P<host>[\w.-]+)[^\s{UNSPACED}]*|(?<!\w)[@#]\w+(?:[.@-]\w+)*"
)
_PUNCTUATION = regex.compile(r"\p{P}")
_JOINS_A_SPACE = regex.compile(r"\p{Grapheme_Cluster_Break=Prepend} ")


class Tokenizer(NamedTuple):
    keep_hashtags: bool = False
    as_in_0_2: bool = False  # a model of release 0.2.0 needs the tokens that it was trained with

    def plain(self, text: str) -> str:
        return normalized("NFC", text).lower() if self.as_in_0_2 else folded(text)

    def pieces(self, text: str) -> list[str]:
        """Normalises the text and cuts it into pieces that no token spans, for caching."""
        text = self.plain(unescaped(text)).replace("’", "'")
        return text.split(" ") if text.isascii() or not _JOINS_A_SPACE.search(text) else [text]

    def tokens_of(self, piece: str) -> list[str]:
        tokens = []
        for match in (_TOKENS_OF_0_2 if self.as_in_0_2 else _TOKENS).finditer(piece):
            kind = match.lastgroup
            tokens.append(f"<{kind}>" if kind else match[0])
            if self.keep_hashtags and kind == "hashtag":
                tokens.append(match[0][1:])
        return tokens


def names_in(text: str) -> list[str]:
    """Lists the hashtags, handles and link hosts, which tokenising replaces by placeholders."""
    return [match["host"] or match[0] for match in _NAME.finditer(folded(unescaped(text)))]


def word_spans(text: str) -> dict[str, list[tuple[int, int]]]:
    """Maps each distinct token, apart from punctuation, to its spans in the original text."""
    spans: dict[str, list[tuple[int, int]]] = {}
    for match in _TOKENS.finditer(text):
        if not _PUNCTUATION.fullmatch(match[0]):
            spans.setdefault(match[0].lower(), []).append(match.span())
    return spans
