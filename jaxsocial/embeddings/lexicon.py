"""All the word vectors of a file: parsed once, and from then on read row by row from the disk."""

import json
import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.characters import folded
from jaxsocial.embeddings.vector_files import EXPECTED, read_vectors
from jaxsocial.errors import Damaged, InputError
from jaxsocial.runtime.progress import log, progress_bar
from jaxsocial.store.checksums import is_whole
from jaxsocial.store.files import made_once
from jaxsocial.store.steps import digest_of

FORMAT = 1
_MOST_SPELLINGS = 1000
_INDEX, _VECTORS = "words.json", "vectors.f32"


@dataclass(frozen=True)
class Lexicon:
    folder: Path
    as_in_0_2: bool = False  # that release's tokens are lower-cased, and not folded
    source: Path | None = None  # for messages; set only if the checksums have just been verified

    @classmethod
    def of(cls, path: Path, cache: Path) -> "Lexicon":
        """Parses a file, or finds it in the cache by path, size and times, as hashing is slow."""
        status = path.stat()
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        folder = cache / "lexicons" / digest_of(FORMAT, str(path.resolve()), stamp)[:32]
        return cls(made_once(folder, lambda partial: _parse(path, partial)), source=path)

    def vectors_of(self, wanted: Collection[str], strict: bool = False) -> dict[str, np.ndarray]:
        """Returns the `wanted` tokens' vectors. Without an exact match, another casing serves.

        With `strict`, finding none of them or a broken one is an error.
        """
        found = [(row, token) for token in wanted for row in self._rows.get(token, ())]
        exact: dict[str, int] = {}
        cased: dict[str, int] = {}
        for row, token in sorted(found):
            if (line := self._index["broken"].get(str(row))) is None:
                (exact if self._index["words"][row] == token else cased).setdefault(token, row)
            elif strict:
                raise InputError(
                    f"{self.source}, line {line}: expected a word and "
                    f"{self._index['dimensions']} numbers. {EXPECTED}"
                )
        if not (rows := cased | exact):
            if strict:
                raise InputError(
                    f"{self.source} has a vector for no word of the corpus. {EXPECTED}"
                )
            return {}
        table = np.memmap(self.folder / _VECTORS, "<f4", "r").reshape(-1, self._index["dimensions"])
        return dict(zip(rows, np.asarray(table[list(rows.values())]), strict=True))

    def keep_in(self, folder: Path) -> None:
        """Copies the lexicon into `folder`, by hard links where the disk allows."""

        def fill(partial: Path) -> None:
            for name in (_INDEX, _VECTORS):
                try:
                    os.link(self.folder / name, partial / name)
                except OSError:
                    shutil.copyfile(self.folder / name, partial / name)

        _ = self._index  # raises if the original is damaged
        made_once(folder, fill)

    @cached_property
    def _rows(self) -> dict[str, tuple[int, ...]]:
        """The rows of each token's spellings."""
        rows: dict[str, tuple[int, ...]] = {}
        token_of = str.lower if self.as_in_0_2 else folded
        for row, token in enumerate(map(token_of, self._index["words"])):
            rows[token] = (*rows.get(token, ())[:_MOST_SPELLINGS], row)
        return rows

    @cached_property
    def _index(self) -> dict[str, Any]:
        try:
            if not (self.source or is_whole(self.folder)):
                raise ValueError(self.folder)
            index = json.loads((self.folder / _INDEX).read_bytes())
            if index["format"] > FORMAT:
                raise InputError(f"{self.folder} is from a later jaxsocial. Please upgrade.")
            size = 4 * index["dimensions"] * len(index["words"])
            if (self.folder / _VECTORS).stat().st_size != size:
                raise ValueError(size)
        except (OSError, ValueError, KeyError) as error:
            raise Damaged(f"{self.folder} is missing or damaged.") from error
        return index


def _parse(path: Path, folder: Path) -> None:
    log.info("Reading %s, once: the cache keeps its vectors.", path)
    words: list[str] = []
    broken, dimensions = {}, 0
    with (folder / _VECTORS).open("wb") as file, progress_bar("word vectors", None, "word") as bar:
        for part in read_vectors(path):
            for row in np.flatnonzero(~np.isfinite(part.vectors).all(axis=1)).tolist():
                broken[len(words) + row] = part.lines[row]
            file.write(part.vectors.astype("<f4").tobytes())
            words += part.words
            dimensions = part.vectors.shape[1]
            bar.update(len(part.words))
    index = {"format": FORMAT, "dimensions": dimensions, "words": words, "broken": broken}
    (folder / _INDEX).write_text(json.dumps(index), encoding="utf-8")
