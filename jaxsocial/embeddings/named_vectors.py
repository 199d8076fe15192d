"""Finds the file that --word_vectors means, and has gensim download one that it knows by name."""

import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

from gensim import downloader

from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log
from jaxsocial.store.files import locked

NAMES = (
    *(f"glove-twitter-{size}" for size in (25, 50, 100, 200)),
    *(f"glove-wiki-gigaword-{size}" for size in (50, 100, 200, 300)),
    *("word2vec-google-news-300", "fasttext-wiki-news-subwords-300"),
)


def find_word_vectors(written: str) -> Path:
    if (path := Path(written).expanduser()).is_file():
        return path
    if (name := written.lower()) not in NAMES:
        raise InputError(f"--word_vectors={written}: no such file, and none of {', '.join(NAMES)}.")
    # gensim would ask the network even for a file that it has.
    if not (path := Path(downloader.BASE_DIR, name, f"{name}.gz")).is_file():
        path.parents[1].mkdir(parents=True, exist_ok=True)
        with locked(path.parents[1] / f".{name}.lock"):
            if not path.is_file():
                _download(name, path)
    return path


def _download(name: str, path: Path) -> None:
    log.info("Downloading %s from gensim-data into %s", name, path.parent)
    # If an earlier download has left these folders behind, gensim would always fail.
    shutil.rmtree(f"{path.parent}_tmp", ignore_errors=True)
    if path.parent.is_dir() and {file.name for file in path.parent.iterdir()} <= {"__init__.py"}:
        shutil.rmtree(path.parent)
    own_log = downloader.logger
    was_disabled, own_log.disabled = own_log.disabled, True  # it logs tracebacks
    try:
        with redirect_stdout(sys.stderr):
            downloader.load(name, return_path=True)
    except Exception as error:  # gensim raises a bare Exception for a wrong checksum
        raise InputError(
            f"--word_vectors={name} could not be downloaded. Try again, or give a file. ({error})"
        ) from error
    finally:
        own_log.disabled = was_disabled
