"""Extracts a post's text from its cell, which may hold HTML, escapes or fragments."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any

import ftfy
import numpy as np

from jaxsocial.data.characters import escape_huge_references
from jaxsocial.data.tables.records import Record
from jaxsocial.data.user_ids import PLACEHOLDERS
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.results import FIRST_RULES_OF_0_3, READING_VERSION

LONGEST_POST = 1_000_000
_SHARE_OF_HTML = 0.02
_DELETED = re.compile(r"(?i)[\[<] ?(?:deleted|removed|unavailable)\b[^\]>\n]{0,200}[\]>]")
_TAG = re.compile(r"(?i)</(?:p|a|b|i|em|strong|span|div|li|blockquote|code)>|<(?:p|br ?/?)>")
# A < that opens no tag, as in `a < b` or `<3`. For each, the parser would scan to the text's end.
_NO_TAG = re.compile(r"""<(?!/?[a-zA-Z][\w:-]*+(?:\s(?:[^<>"']|"[^<"]*+"|'[^<']*+')*+)?/?>)""")
_COMMENT = re.compile(r"<!--[^<>]*-->")
_INLINE = {"a", "b", "i", "u", "s", "em", "strong", "span", "code", "font", "mark", "small", "wbr"}
_WINDOWS_PATH, _LINE_BREAK = re.compile(r"\b[C-F]:\\"), re.compile(r"(?<!\\)(?:\\r\\n|\\n)")
_CODE_POINT = re.compile(
    r"<U\+([0-9A-F]{4}|000[0-9A-F]{5})>|\\u([0-9a-fA-F]{4})|\\U(000[0-9a-fA-F]{5})"
)
_BYTES = re.compile(
    r"(?:<[c-f][0-9a-f]>(?:<[89ab][0-9a-f]>)+|\\x[c-f][0-9a-f](?:\\x[89ab][0-9a-f])+)"
)
_ESCAPE = r"""\\[\\'nrt]|\\x[0-9a-f]{2}"""
_BYTES_LITERAL = re.compile(
    rf"""b'(?:[ -&(-\[\]-~]|{_ESCAPE})*+'|b"(?:[ !#-\[\]-~]|{_ESCAPE})*+\""""
)


@dataclass
class Texts:
    """Reads the texts of one table, and counts those that are blank, decoded or tagged."""

    is_html: bool | None = False  # with None, a table that looks like HTML is refused
    rules: int = READING_VERSION  # an older model needs its texts read as they were then
    count: int = 0
    blank: int = 0
    decoded: int = 0
    tagged: int = 0
    first_tagged: Record | None = None

    def of(self, record: Record) -> str:
        cell = _joined_fragments(record.fields.get("text"))
        text = record.holding("text", cell).text("text") or ""
        if len(text) > LONGEST_POST:
            raise record.error(
                f"a post of {len(text):,} characters. The limit is {LONGEST_POST:,}."
            )
        if self.rules >= FIRST_RULES_OF_0_3:
            if text.startswith(("b'", 'b"')) and _BYTES_LITERAL.fullmatch(text):
                text = ast.literal_eval(text).decode(errors="replace").strip()
                self.decoded += 1
            elif self.rules > FIRST_RULES_OF_0_3 and (repaired := _repaired(text)) != text:
                text, self.decoded = repaired, self.decoded + 1
            if self.is_html is None and "<" in text and _TAG.search(text):
                self.tagged, self.first_tagged = self.tagged + 1, self.first_tagged or record
        text = text_of_html(text) if self.is_html else text
        self.count, self.blank = self.count + 1, self.blank + (not text)
        return text

    def check(self, table: str, notes: Notes, may_refuse: bool = True) -> None:
        """Reports on the texts read. With `may_refuse`, HTML tags in many of them are an error.

        A few posts may well be about HTML, and so may all the posts of one request.
        """
        advice = "--html reads them as HTML, and --nohtml as they stand."
        if may_refuse and self.first_tagged and self.tagged > _SHARE_OF_HTML * self.count:
            raise self.first_tagged.error(
                f"this and {self.tagged - 1:,} other texts hold tags such as <p>. {advice}"
            )
        if self.tagged:
            notes.add(f"{table}: {self.tagged:,} texts hold tags, which count as words. {advice}")
        if self.decoded:
            notes.add(f"{table}: {self.decoded:,} texts were escaped or garbled, and are restored.")


def _repaired(text: str) -> str:
    """Undoes escapes such as \\n and R's <U+00F6>, and UTF-8 that was read as another encoding."""
    if "\\" in text and "\n" not in text and not _WINDOWS_PATH.search(text):
        text = _LINE_BREAK.sub("\n", text)
    if "\\" in text or "<" in text:
        text = _CODE_POINT.sub(lambda found: chr(int(found[found.lastindex or 0], 16)), text)
        text = _BYTES.sub(
            lambda found: bytes.fromhex(re.sub(r"[<>\\x]", "", found[0])).decode(errors="replace"),
            text,
        )
        text = ftfy.fixes.fix_surrogates(text)
    return (text if text.isascii() else ftfy.fix_encoding(text)).strip()


def is_deleted(text: str) -> bool:
    """Says whether a text is empty, or only says that the post or its cell is."""
    return not text or text in PLACEHOLDERS or says_deleted(text)


def says_deleted(text: str) -> bool:
    return bool(_DELETED.fullmatch(text))


def text_of_html(markup: str) -> str:
    parser = _TextExtractor()
    parser.feed(_NO_TAG.sub("&lt;", escape_huge_references(_COMMENT.sub("", markup))))
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.parts).split("\n"))))


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, _: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self.parts += ["\n"] * (tag not in _INLINE)

    def handle_data(self, data: str) -> None:
        self.parts += [data] * (self.cdata_elem not in ("script", "style"))


def _joined_fragments(cell: Any) -> Any:
    """Joins the formatted fragments of a Telegram text. A plain list of words is left as it is."""
    if not (isinstance(cell, list) or (isinstance(cell, np.ndarray) and cell.ndim)):
        return cell
    parts = [item.get("text") if isinstance(item, Mapping) else item for item in cell]
    has_formats = any(isinstance(item, Mapping) for item in cell) or not parts
    is_text = all(isinstance(item, str) for item in parts)
    return "".join(map(str, parts)) if has_formats and is_text else cell
