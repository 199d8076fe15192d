"""Classify short posts with their authors' social network.

The names here and in `jaxsocial.nn`, the commands and their stored formats are public. Every other
submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from jaxsocial.evaluation.compare import compare

__version__ = "0.2.0"
__all__ = [
    "Corpus",
    "Embeddings",
    "InputError",
    "Predictions",
    "Study",
    "__version__",
    "compare",
    "embed",
    "export",
    "load_corpus",
    "predict",
    "train",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """`nn` loads JAX and `compare` SciPy, so they wait until they are asked for."""
    if name == "compare":
        return import_module("jaxsocial.evaluation.compare").compare
    if name == "nn":
        return import_module("jaxsocial.nn")
    raise AttributeError(f"module 'jaxsocial' has no attribute {name!r}")
