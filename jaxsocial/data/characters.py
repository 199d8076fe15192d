"""One spelling for all the ways in which a text can be typed, in time that follows its length."""

import html
import unicodedata
from typing import Literal

import regex

# Thai, Lao, Burmese, Khmer, Japanese and Chinese, for a class of characters.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
# Python refuses to make a number of so many digits.
_ENDLESS_REFERENCE = regex.compile("&(?=#[0-9]{4000})")
# Unicode's limit for safe streaming. Normalising a longer run takes quadratic time.
_PILE = regex.compile(r"([\p{M}\p{GCB=Extend}\u200d]{30})[\p{M}\p{GCB=Extend}\u200d]+")
# Joiners stay after an emoji or a script that needs them, and so do the tags that spell a flag.
_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}--[\u200c\u200d\U000e0020-\U000e007f]]"
    r"|(?<![^\p{Latin}\p{Greek}\p{Cyrillic}\p{ASCII}\s])[\u200c\u200d]+",
    regex.VERSION1,
)
# Hebrew's and Arabic's vowel marks, the tatweel, and the dot that folding leaves of İ.
_OPTIONAL = regex.compile(r"[\p{Mn}&&[\u0591-\u06ed]]|\u0640|(?<=i)\u0307", regex.VERSION1)
_FINAL_SIGMA = regex.compile(r"(?<=\w)σ\b")


def without_endless_references(text: str) -> str:
    return _ENDLESS_REFERENCE.sub("&amp;", text) if "&#" in text else text


def unescaped(text: str) -> str:
    """With its HTML entities decoded."""
    return html.unescape(without_endless_references(text))


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    return text if text.isascii() else unicodedata.normalize(form, _PILE.sub(r"\1", text))


def folded(text: str) -> str:
    """Without case, styling, invisible marks and optional vowels. Accents stay."""
    if text.isascii():
        return text.lower()
    text = normalized("NFKC", _INVISIBLE.sub("", text.replace("´", "'"))).casefold()
    # In capitals, Turkish ı is I.
    return _FINAL_SIGMA.sub("ς", _OPTIONAL.sub("", text)).replace("ı", "i")
