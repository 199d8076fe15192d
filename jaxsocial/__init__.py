"""Classify short posts with their authors' social network.

The names here and in `jaxsocial.nn`, the commands and their stored formats are public. Every other
submodule is internal.
"""

from importlib import import_module
from types import ModuleType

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


def __getattr__(name: str) -> ModuleType:
    """`jaxsocial.nn` loads JAX, and so waits until it is asked for."""
    if name == "nn":
        return import_module("jaxsocial.nn")
    raise AttributeError(f"module 'jaxsocial' has no attribute {name!r}")
