"""Reads GloVe text and word2vec text or binary, and writes word2vec text."""

import codecs
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from gensim.models import KeyedVectors

from jaxsocial.data.compression import LONGEST_LINE, opened
from jaxsocial.errors import InputError
from jaxsocial.store.outputs import writing_output

MOST_DIMENSIONS = 16_384
EXPECTED = "GloVe or word2vec text has a word and its numbers on each line."
# A % that could pass for an escape is escaped too, so that no two names become one.
_NOT_IN_A_NAME = re.compile(r"\s|%(?=[0-9A-Fa-f]{2})")
_NOT_TEXT = re.compile(rb"[^\t\n\r -~]")
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 1024, 2**20


class Part(NamedTuple):
    words: list[str]
    vectors: np.ndarray  # a row that cannot be read has NaN or infinity
    lines: Sequence[int]


def write_vectors(path: Path, names: Sequence[str], vectors: np.ndarray) -> None:
    """Writes word2vec text. The format allows no spaces in names, so they are percent-encoded."""
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors([_NOT_IN_A_NAME.sub(lambda c: quote(c[0]), name) for name in names], vectors)
    keyed.allocate_vecattrs(["count"], [int])  # without counts, gensim warns as it saves
    with writing_output(path) as partial:
        keyed.save_word2vec_format(str(partial.resolve()))


def read_vectors(path: Path) -> Iterator[Part]:
    """Yields a file's vectors in parts. Lines split as bytes, as a word may be a Unicode space."""
    with opened(path) as file:
        lines = _non_blank_lines(file, path)
        top = list(itertools.islice(lines, 1))
        fields = top[0][1].split() if top else []
        announced, dimensions, rows = None, len(fields) - 1, 0
        if len(fields) == 2 and all(field.isdigit() for field in fields):
            (announced, dimensions), top = map(int, fields), []
        if not 0 < dimensions <= MOST_DIMENSIONS or (top and _numbers(fields[1:]) is None):
            raise InputError(
                f"{path}, line 1: expected a word and 1 to {MOST_DIMENSIONS:,} numbers. {EXPECTED} "
                "word2vec's binary format is read too, but not fastText's or gensim's own."
            )
        if announced is not None and _is_binary(file, dimensions):
            parts = _binary_parts(file, dimensions)
        else:
            parts = _text_parts(itertools.chain(top, lines), dimensions)
        for part in parts:
            rows += len(part.words)
            yield part
    if announced not in (None, rows):
        raise InputError(f"{path} announces {announced:,} words, but holds {rows:,}. Is it whole?")


def _non_blank_lines(file: io.BufferedReader, path: Path) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), b""), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"{path}, line {number}: over {LONGEST_LINE:,} bytes. {EXPECTED}")
        if line := (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line).strip():
            yield number, line


def _is_binary(file: io.BufferedReader, dimensions: int) -> bool:
    start = file.tell()
    ahead = file.read(_BYTES_AT_ONCE).lstrip()
    file.seek(start)
    numbers = ahead.partition(b"\n")[0].split()[1:]
    is_text = len(numbers) == dimensions and _numbers(numbers) is not None
    return not is_text and bool(_NOT_TEXT.search(ahead.partition(b" ")[2][: 4 * dimensions]))


def _binary_parts(file: io.BufferedReader, dimensions: int) -> Iterator[Part]:
    entry = re.compile(rb"\n?([^ ]{0,4096}) (.{%d})" % (4 * dimensions), re.DOTALL)
    waiting, rows = b"", 0
    while len(waiting) < _BYTES_AT_ONCE and (read := file.read(_BYTES_AT_ONCE)):
        waiting, entries, position = waiting + read, [], 0
        while match := entry.match(waiting, position):
            entries.append(match)
            position = match.end()
        vectors = np.frombuffer(b"".join(match[2] for match in entries), "<f4")
        words = [match[1].decode(errors="replace") for match in entries]
        yield Part(words, vectors.reshape(-1, dimensions), range(rows + 2, rows + 2 + len(words)))
        waiting, rows = waiting[position:], rows + len(words)


def _text_parts(lines: Iterator[tuple[int, bytes]], dimensions: int) -> Iterator[Part]:
    while part := list(itertools.islice(lines, _ROWS_AT_ONCE)):
        entries = [[*line.split(maxsplit=1), b"?"][:2] for _, line in part]
        try:
            vectors = np.loadtxt([rest for _, rest in entries], np.float32, comments=None, ndmin=2)
            vectors = vectors.reshape(len(entries), dimensions)
        except ValueError:
            parsed = (_parse_irregular_entry(word, rest, dimensions) for word, rest in entries)
            words, rows = zip(*parsed, strict=True)
            vectors = np.stack(rows)
        else:
            words = tuple(word for word, _ in entries)
        yield Part([word.decode(errors="replace") for word in words], vectors, [n for n, _ in part])


def _parse_irregular_entry(word: bytes, rest: bytes, dimensions: int) -> tuple[bytes, np.ndarray]:
    """Parses an entry whose name has several words, such as `. . .`. A broken one gives NaN."""
    fields = rest.split()
    phrase, vector = fields[:-dimensions], _numbers(fields[-dimensions:])
    if vector is None or len(vector) != dimensions or (phrase and _numbers(phrase) is not None):
        return word, np.full(dimensions, np.nan, np.float32)
    return b" ".join([word, *phrase]), vector


def _numbers(fields: list[bytes]) -> np.ndarray | None:
    try:
        numbers = np.array(fields, dtype=np.float32)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None
