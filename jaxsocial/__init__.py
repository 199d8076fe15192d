"""Classify short posts with their authors' social network.

The names here and in `jaxsocial.nn`, the commands and their stored formats are public. Every other
submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import jaxsocial.supported  # noqa: F401 (first, since other imports fail obscurely elsewhere)
from jaxsocial.api.embeddings import Embeddings, load_embeddings
from jaxsocial.api.jobs import Corpus, Study, embed, load_corpus, train, write_report
from jaxsocial.api.models import LoadedModel, Predictions, export, load_model, predict
from jaxsocial.api.shares import Measured, measure, sample
from jaxsocial.errors import InputError

if TYPE_CHECKING:
    from jaxsocial.evaluation.compare import compare

__version__ = "0.4.0"
__all__ = [
    "Corpus",
    "Embeddings",
    "InputError",
    "LoadedModel",
    "Measured",
    "Predictions",
    "Study",
    "__version__",
    "compare",
    "embed",
    "export",
    "load_corpus",
    "load_embeddings",
    "load_model",
    "measure",
    "predict",
    "sample",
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
