"""The importers that `prepare --source` can name. A new one is a file, and a line here."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Importer(NamedTuple):
    # As module:function, so that nothing is imported before it is needed. It takes the input, the
    # output and the PrepareConfig, and gives lines that say what it read and left out.
    converter: str
    task: str = "TASK"

    @property
    def convert(self) -> Callable[[Path, Path, Any], list[str]]:
        return resolve_name(self.converter)


IMPORTERS = {
    "twitter": Importer("jaxsocial.data.importers.twitter:convert_twitter"),
    "reddit": Importer("jaxsocial.data.importers.reddit:convert_reddit"),
    "bluesky": Importer("jaxsocial.data.importers.bluesky:convert_bluesky"),
    "mastodon": Importer("jaxsocial.data.importers.mastodon:convert_mastodon"),
    "yelp": Importer("jaxsocial.data.importers.yelp:convert_yelp", "ratings"),
    "semeval2016": Importer("jaxsocial.data.importers.semeval:convert_semeval2016", "stance"),
    "semeval2017": Importer("jaxsocial.data.importers.semeval:convert_semeval2017", "sentiment"),
    "founta": Importer("jaxsocial.data.importers.twitter:convert_founta", "hate"),
}
# These take --labels, and the other settings of PlatformConfig.
PLATFORMS = ("twitter", "reddit", "bluesky", "mastodon", "founta")
