"""The settings of `reproduce`."""

from dataclasses import dataclass

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting


@dataclass(frozen=True)
class ReproduceConfig(Settings):
    paper: str | None = setting(
        None, "a is the GAT's paper, and b that of socialized embeddings.", choices=("a", "b")
    )
    corpora: str | None = setting(
        None, "A folder of corpus folders, named as in docs/papers.md.", is_place=True
    )
    output: str = setting(
        "runs/papers", "The folder for the studies, the tables and the figures.", is_place=True
    )
    word_vectors: str | None = setting(
        None, "English word vectors for paper A's text-only scores, such as glove-twitter-200."
    )
    cache: str | None = setting(None, "The cache, as for run.", is_place=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.paper and self.corpora):
            raise InputError("give --paper=a or --paper=b, and --corpora=FOLDER.")
