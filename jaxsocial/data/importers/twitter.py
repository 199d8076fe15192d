"""Converts captured tweets, or an account's archive, to a corpus."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from jaxsocial.data.compression import format_of
from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers.activity import activities_in
from jaxsocial.data.importers.platform import Platform, convert, files_in
from jaxsocial.data.importers.tweets import parse_tweets
from jaxsocial.data.importers.x_archive import is_archive_file, read_archive
from jaxsocial.errors import InputError

_CAPTURE = Platform(
    "tweets",
    partial(activities_in, parse_tweets),
    "Hydrate the ids, as twarc does, into a file with one JSON object on each line.",
    edge_kinds={"retweet"},
)
_ARCHIVE = Platform("tweets", read_archive, "Name the archive's unzipped folder.", is_archive_file)


def convert_twitter(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    is_archive = any(map(is_archive_file, files_in(path)))
    return convert(_ARCHIVE if is_archive else _CAPTURE, path, output, config.platform)


def convert_founta(path: Path, output: Path, config: PrepareConfig) -> list[str]:
    """Converts Founta et al.'s tweets. As in paper A (§4.5), only hateful and normal are labels."""
    settings = config.platform
    tables = [file for file in files_in(path) if format_of(file) in ("csv", "tsv")]
    if not settings.labels and len(tables) != 1:
        raise InputError("--source=founta needs --labels, such as hatespeech_labels.csv.")
    renamed = {pair.rpartition("=")[0] for pair in settings.label_map or ()}
    unused = (label for label in ("abusive", "spam") if label not in renamed)
    settings = replace(
        settings,
        labels=settings.labels or str(tables[0]),
        skip_labels=(*unused, *(settings.skip_labels or ())),
    )
    return convert(_CAPTURE._replace(is_as_in_paper=True), path, output, settings, "hate")
