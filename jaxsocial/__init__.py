"""Classify short posts with their authors' social network.

The names here, the commands and their stored formats are public. Every submodule is internal.
"""

from jaxsocial.api import Corpus, Embeddings, Study, embed, load_corpus, train
from jaxsocial.errors import InputError

__version__ = "0.2.0"
__all__ = [
    "Corpus",
    "Embeddings",
    "InputError",
    "Study",
    "__version__",
    "embed",
    "load_corpus",
    "train",
]
