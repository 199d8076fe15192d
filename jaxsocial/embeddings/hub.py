"""Fetches a model's files from the Hugging Face hub."""

from functools import partial
from pathlib import Path

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RepositoryNotFoundError

from jaxsocial.errors import InputError

# The encoders that jaxsocial chooses by itself, at the commits that it was measured with.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "intfloat/e5-base-v2": "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
}


def hub_file(name: str, file: str, again: bool = False) -> Path | None:
    """Downloads a file, or returns None if there is none. A token is sent only if it is needed."""
    download = partial(
        hf_hub_download, name, file, revision=REVISIONS.get(name), force_download=again
    )
    try:
        try:
            return Path(download(token=False))
        except Exception as error:
            if name in REVISIONS or not _wants_token(error):
                raise
        return Path(download())
    except Exception as error:  # the hub's client raises those of its HTTP library too
        if file != "config.json" and _is_absent(name, file, error):
            return None
        raise InputError(
            f"--text_encoder={name} is no folder, and the Hugging Face hub gave no {file} for it "
            f"({' '.join(str(error).split())[:200]})"
        ) from error


def _wants_token(error: BaseException) -> bool:
    """Whether a token may help. Without one, a private model seems not to exist."""
    return isinstance(error, RepositoryNotFoundError) or _status(error) in (401, 403)


def _is_absent(name: str, file: str, error: BaseException) -> bool:
    """Tells a missing file from a failed connection, which must not silently change the model."""
    remembered = try_to_load_from_cache(name, file, revision=REVISIONS.get(name))
    is_cached_as_absent = remembered is not None and not isinstance(remembered, str)
    return _status(error) == 404 or is_cached_as_absent or constants.HF_HUB_OFFLINE


def _status(error: BaseException) -> int | None:
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)
