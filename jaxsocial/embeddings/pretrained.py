"""Reads a BERT- or RoBERTa-family model in Hugging Face's format, from the hub or a folder."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from jaxsocial.embeddings.hub import hub_file
from jaxsocial.errors import InputError
from jaxsocial.nn.transformer import TransformerShape

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
ARCHITECTURES = ("bert", "distilbert", *_ROBERTAS)
_IS_APPROXIMATE = {"gelu": False, "gelu_new": True, "gelu_pytorch_tanh": True}
_DISTILBERT_SETTINGS = {
    "hidden_size": "dim",
    "num_hidden_layers": "n_layers",
    "num_attention_heads": "n_heads",
    "intermediate_size": "hidden_dim",
    "hidden_act": "activation",
}
# A layer's parts, as BERT and as DistilBERT name them.
_PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "merge": ("attention.output.dense", "attention.out_lin"),
    "attention_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "inner": ("intermediate.dense", "ffn.lin1"),
    "outer": ("output.dense", "ffn.lin2"),
    "outer_norm": ("output.LayerNorm", "output_layer_norm"),
}
_PREFIX = re.compile(r"^(bert|distilbert|roberta)\.")


class Pretrained(NamedTuple):
    shape: TransformerShape
    tokenizer: str  # the content of tokenizer.json
    embeddings: np.ndarray  # [vocabulary, width]
    params: dict[str, Any]  # of a Transformer


def outline_of(name: str) -> tuple[TransformerShape, str]:
    """The shape and the tokenizer, without fetching the weights."""
    return _settings(name)[1], _tokenizer(name)


def load_pretrained(name: str) -> Pretrained:
    (config, shape), tokenizer = _settings(name), _tokenizer(name)
    weights = {
        _PREFIX.sub("", key).replace(".gamma", ".weight").replace(".beta", ".bias"): array
        for key, array in _read(name, "model.safetensors", load_file).items()
    }
    try:
        embeddings = weights["embeddings.word_embeddings.weight"]
        params = _params(weights, shape, config["model_type"] == "distilbert")
    except KeyError as error:
        raise InputError(f"--text_encoder={name}: model.safetensors lacks {error}.") from error
    words = Tokenizer.from_str(tokenizer).get_vocab_size()
    if words > len(embeddings) or embeddings.shape[1] != shape.width:
        raise InputError(f"--text_encoder={name}: its files are not those of one model.")
    return Pretrained(shape, tokenizer, *jax.tree.map(np.float32, (embeddings, params)))


def _tokenizer(name: str) -> str:
    return _read(name, "tokenizer.json", lambda file: Tokenizer.from_file(str(file)).to_str())


def _read(name: str, file: str, parse: Callable[[Path], Any]) -> Any:
    folder = Path(name).expanduser()
    if folder.is_dir() and not (folder / file).is_file():
        raise InputError(
            f"--text_encoder={name}: the folder has no {file}. The transformers library writes "
            "one with save_pretrained."
        )
    if folder.is_dir():
        return _parsed(folder / file, parse)
    path = hub_file(name, file)
    with suppress(InputError):
        return _parsed(path, parse)
    return _parsed(hub_file(name, file, again=True), parse)


def _parsed(path: Path, parse: Callable[[Path], Any]) -> Any:
    try:
        return parse(path)
    except Exception as error:  # tokenizers raises a bare Exception
        raise InputError(f"{path} cannot be read: {error}.") from error


def _settings(name: str) -> tuple[dict[str, Any], TransformerShape]:
    config = _read(name, "config.json", lambda file: dict(json.loads(file.read_bytes())))
    kind = config.get("model_type")
    if kind not in ARCHITECTURES:
        raise InputError(
            f"--text_encoder={name} has the architecture {kind!r}. Those that can be read are "
            f"{', '.join(ARCHITECTURES)}."
        )
    config |= {ours: config[its] for ours, its in _DISTILBERT_SETTINGS.items() if its in config}
    usual = {
        "hidden_act": tuple(_IS_APPROXIMATE),
        "position_embedding_type": ("absolute",),
        "is_decoder": (False,),
    }
    for setting, values in usual.items():
        if config.setdefault(setting, values[0]) not in values:
            raise InputError(
                f"--text_encoder={name} has {setting}={config[setting]!r}, which is not supported."
            )
    # RoBERTa counts positions from after its padding token's number.
    unused = config.get("pad_token_id", 1) + 1 if kind in _ROBERTAS else 0
    try:
        return config, TransformerShape(
            width=config["hidden_size"],
            layers=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            inner_width=config["intermediate_size"],
            positions=config["max_position_embeddings"] - unused,
            segments=config.get("type_vocab_size", 1 if kind == "distilbert" else 2),
            epsilon=config.get("layer_norm_eps", 1e-12),
            approximate_gelu=_IS_APPROXIMATE[config["hidden_act"]],
        )
    except KeyError as error:
        raise InputError(f"--text_encoder={name}: config.json lacks {error}.") from error


def _params(
    weights: Mapping[str, np.ndarray], shape: TransformerShape, is_distilled: bool
) -> dict[str, Any]:
    def read(part: str) -> dict[str, np.ndarray]:
        weight = weights[f"{part}.weight"]
        return {
            "scale" if weight.ndim == 1 else "kernel": weight.T,
            "bias": weights[f"{part}.bias"],
        }

    def layer(number: int) -> dict[str, Any]:
        place = f"{'transformer' if is_distilled else 'encoder'}.layer.{number}"
        parts = {ours: read(f"{place}.{names[is_distilled]}") for ours, names in _PARTS.items()}
        projections = [parts.pop(part) for part in ("query", "key", "value")]
        return parts | {"heads": jax.tree.map(lambda *three: np.hstack(three), *projections)}

    return {
        "positions": weights["embeddings.position_embeddings.weight"][-shape.positions :],
        "segments": np.zeros((1, shape.width))
        if is_distilled
        else weights["embeddings.token_type_embeddings.weight"],
        "norm": read("embeddings.LayerNorm"),
        "layers": jax.tree.map(lambda *each: np.stack(each), *map(layer, range(shape.layers))),
    }
