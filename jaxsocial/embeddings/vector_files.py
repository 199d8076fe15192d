"""Reads the wanted words out of a GloVe or word2vec text file, and writes word2vec text."""

import codecs
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np
from gensim.models import KeyedVectors

from jaxsocial.errors import InputError
from jaxsocial.runtime.files import replacing
from jaxsocial.runtime.progress import progress_bar

# A % that could pass for an escape is escaped too, so that no two names become one.
_NOT_IN_A_NAME = re.compile(r"\s|%(?=[0-9A-Fa-f]{2})")
_EXPECTED = "GloVe or word2vec text has a word and its numbers on each line, and is not compressed."


def write_vectors(path: Path, names: Sequence[str], vectors: np.ndarray) -> None:
    """The format has no room for a space in a name, so spaces are percent-encoded, as in a link."""
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors([_NOT_IN_A_NAME.sub(lambda c: quote(c[0]), name) for name in names], vectors)
    keyed.allocate_vecattrs(["count"], [int])  # without counts, gensim warns as it saves
    with replacing(path) as partial:
        keyed.save_word2vec_format(str(partial.resolve()))


def read_word_vectors(path: Path, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """Vectors of the lower-case `wanted` words. A cased entry serves if there is no exact one.

    Only those rows are parsed, which takes a second where loading a large file takes minutes.
    Lines are split as bytes, because some words are characters that Unicode counts as spaces.
    """
    if not path.is_file():
        raise InputError(f"--word_vectors={path}: no such file.")
    exact: dict[str, np.ndarray] = {}
    cased: dict[str, np.ndarray] = {}
    promised, dimensions, rows = None, 0, 0
    with path.open("rb") as file, progress_bar("word vectors", path.stat().st_size, "B") as bar:
        for number, line in enumerate(file, 1):
            bar.update(len(line))
            line = line.removeprefix(codecs.BOM_UTF8) if number == 1 else line
            if line.isspace() or not line:
                continue
            if not dimensions:
                fields = line.split()
                if len(fields) == 2 and all(field.isdigit() for field in fields):
                    promised, dimensions = map(int, fields)
                    continue
                dimensions = len(fields) - 1
            rows += 1
            word = line.split(maxsplit=1)[0].decode(errors="replace")
            is_wanted = word.lower() in wanted
            if is_wanted or rows == 1:
                vector = _vector(line, dimensions, f"{path}, line {number}")
                if is_wanted and vector is not None:
                    (exact if word in wanted else cased).setdefault(word.lower(), vector)
    if promised not in (None, rows):
        raise InputError(f"{path} announces {promised:,} words, but holds {rows:,}. Is it whole?")
    if not exact and not cased:
        raise InputError(f"{path} has a vector for no word of the corpus. {_EXPECTED}")
    return cased | exact


def _vector(line: bytes, dimensions: int, place: str) -> np.ndarray | None:
    """None for an entry of several words, such as `. . .`, which no token can match."""
    fields = line.split()[1:]
    phrase, numbers = fields[:-dimensions], fields[-dimensions:]
    vector = _numbers(numbers)
    too_many = bool(phrase) and _numbers(phrase) is not None
    if vector is None or not dimensions or len(vector) != dimensions or too_many:
        raise InputError(f"{place}: expected a word and {dimensions or 'its'} numbers. {_EXPECTED}")
    return None if phrase else vector


def _numbers(fields: list[bytes]) -> np.ndarray | None:
    try:
        numbers = np.array(fields, dtype=np.float32)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None
