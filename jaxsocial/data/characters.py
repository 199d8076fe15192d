"""Unicode normalisation and case folding, in time linear in the text's length."""

import html
import unicodedata
from typing import Literal

import regex

# Ranges of the scripts written without spaces: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
# An HTML character reference with more digits than Python's int() accepts.
_HUGE_REFERENCE = regex.compile("&(?=#[0-9]{4000})")
# Unicode's stream-safe format allows 30 combining marks. Normalising more takes quadratic time.
_EXCESS_MARKS = regex.compile(r"([\p{M}\p{GCB=Extend}\u200d]{30})[\p{M}\p{GCB=Extend}\u200d]+")
# Joiners stay after an emoji or a script that needs them, and so do the tags that spell a flag.
_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}--[\u200c\u200d\U000e0020-\U000e007f]]"
    r"|(?<![^\p{Latin}\p{Greek}\p{Cyrillic}\p{ASCII}\s])[\u200c\u200d]+",
    regex.VERSION1,
)
# Hebrew's and Arabic's vowel marks, the tatweel, and the dot that case folding leaves of İ.
_OPTIONAL_MARKS = regex.compile(r"[\p{Mn}&&[\u0591-\u06ed]]|\u0640|(?<=i)\u0307", regex.VERSION1)
_FINAL_SIGMA = regex.compile(r"(?<=\w)σ\b")


def escape_huge_references(text: str) -> str:
    return _HUGE_REFERENCE.sub("&amp;", text) if "&#" in text else text


def unescaped(text: str) -> str:
    """Decodes the text's HTML entities."""
    return html.unescape(escape_huge_references(text))


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    return text if text.isascii() else unicodedata.normalize(form, _EXCESS_MARKS.sub(r"\1", text))


def folded(text: str) -> str:
    """Removes case, styling, invisible marks and optional vowels, and keeps accents."""
    if text.isascii():
        return text.lower()
    text = normalized("NFKC", _INVISIBLE.sub("", text.replace("´", "'"))).casefold()
    # Turkish ı and i are merged, since I may be the capital of either.
    return _FINAL_SIGMA.sub("ς", _OPTIONAL_MARKS.sub("", text)).replace("ı", "i")
