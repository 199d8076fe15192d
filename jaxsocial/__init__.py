"""Classify short posts with their authors' social network.

The names here, the commands and their stored formats are public. Every submodule is internal.
"""

from jaxsocial.api import (
    Corpus,
    Embeddings,
    Predictions,
    Study,
    embed,
    export,
    load_corpus,
    predict,
    train,
    write_report,
)
from jaxsocial.errors import InputError

__version__ = "0.2.0"
__all__ = [
    "Corpus",
    "Embeddings",
    "InputError",
    "Predictions",
    "Study",
    "__version__",
    "embed",
    "export",
    "load_corpus",
    "predict",
    "train",
    "write_report",
]
