"""List what the cache holds, or empty it."""

from dataclasses import dataclass

from jaxsocial.cli.command import Command
from jaxsocial.settings import Settings, setting


@dataclass(frozen=True)
class CacheConfig(Settings):
    cache: str | None = setting(None, "The folder. By default ~/.cache/jaxsocial.", is_place=True)
    empty: bool = setting(False, "Empty the cache. No workdir or export needs anything in it.")


def _cache(config: CacheConfig) -> None:
    from jaxsocial.data.importers.public import CORPORA
    from jaxsocial.report.text import table
    from jaxsocial.store.cache import cache_folder
    from jaxsocial.store.cache_entries import bytes_in, entries_in, remove

    folder = cache_folder(config.cache)
    downloads = [download.name for corpus in CORPORA.values() for download in corpus.downloads]
    entries = {kind: own for kind, own in entries_in(folder, downloads).items() if own}
    rows = [
        [kind, f"{len(own):,}", f"{sum(map(bytes_in, own)) / 1e6:,.1f}"]
        for kind, own in entries.items()
    ]
    if config.empty:
        remove([path for own in entries.values() for path in own], folder)
    title = f"Deleted from {folder}" if config.empty else f"In {folder}"
    print(table(title, rows, ("Kind", "Entries", "MB")) if rows else f"{folder} holds nothing.")


main = Command(__doc__, CacheConfig, _cache, ["jaxsocial cache", "jaxsocial cache --empty"])
