"""Converts the files of a BERT, RoBERTa or MPNet into the parameters of `Transformer`."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from tokenizers import Tokenizer

from jaxsocial.embeddings.model_files import ModelFiles
from jaxsocial.nn.transformer import TransformerShape
from jaxsocial.store.steps import digest_of

_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
ARCHITECTURES = ("bert", "distilbert", *_ROBERTAS, "mpnet")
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
_MPNET_PARTS = {
    "query": "attention.attn.q",
    "key": "attention.attn.k",
    "value": "attention.attn.v",
    "merge": "attention.attn.o",
    "attention_norm": "attention.LayerNorm",
}
_PREFIX = re.compile(r"^(bert|distilbert|roberta|mpnet)\.")
_SHAPE_FIELDS_IN_DIGEST = 8


class Pretrained(NamedTuple):
    shape: TransformerShape
    tokenizer: str  # the content of tokenizer.json
    embeddings: np.ndarray  # [vocabulary, width]
    params: dict[str, Any]  # of a Transformer

    @property
    def digest(self) -> str:
        """A digest that is stored, and so leaves out the fields that shapes have gained since."""
        return digest_of([self.shape[:_SHAPE_FIELDS_IN_DIGEST], *self[1:]])


def outline_of(name: str) -> tuple[TransformerShape, str]:
    """Returns a model's shape and tokenizer, without fetching its weights."""
    shape = _shape_of(files := ModelFiles(name))
    return shape, files.tokenizer(is_mpnet=bool(shape.distance_buckets))


def load_pretrained(name: str) -> Pretrained:
    """Loads a model with mean pooling. `ModelFiles.pools_first` tells its own pooling."""
    files, (shape, tokenizer) = ModelFiles(name), outline_of(name)
    weights = {
        _PREFIX.sub("", key).replace(".gamma", ".weight").replace(".beta", ".bias"): array
        for key, array in files.weights().items()
    }
    try:
        embeddings = weights["embeddings.word_embeddings.weight"]
        params = _params(weights, shape, files.settings("config.json")["model_type"])
    except KeyError as error:
        raise files.refusal(f"lacks {error} among its weights") from error
    words = Tokenizer.from_str(tokenizer).get_vocab_size()
    if words > len(embeddings) or embeddings.shape[1] != shape.width:
        raise files.refusal("has files that are not those of one model")
    as_floats = partial(np.asarray, dtype=np.float32)
    return Pretrained(shape, tokenizer, *jax.tree.map(as_floats, (embeddings, params)))


def _shape_of(files: ModelFiles) -> TransformerShape:
    if not (config := files.settings("config.json")):
        raise files.refusal("has no config.json, which save_pretrained writes")
    kind = config.get("model_type")
    if kind not in ARCHITECTURES:
        raise files.refusal(f"has the architecture {kind!r}, and not {', '.join(ARCHITECTURES)}")
    config |= {ours: config[its] for ours, its in _DISTILBERT_SETTINGS.items() if its in config}
    supported = {
        "hidden_act": tuple(_IS_APPROXIMATE),
        "position_embedding_type": ("absolute",),
        "is_decoder": (False,),
    }
    for setting, values in supported.items():
        if config.setdefault(setting, values[0]) not in values:
            raise files.refusal(f"has {setting}={config[setting]!r}, which is not supported")
    # RoBERTa and MPNet number their positions from after the padding token's id.
    unused = config.get("pad_token_id", 1) + 1 if kind in (*_ROBERTAS, "mpnet") else 0
    try:
        return TransformerShape(
            width=config["hidden_size"],
            layers=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            inner_width=config["intermediate_size"],
            positions=config["max_position_embeddings"] - unused,
            segments=config.get("type_vocab_size", 1 if kind in ("distilbert", "mpnet") else 2),
            epsilon=config.get("layer_norm_eps", 1e-12),
            approximate_gelu=_IS_APPROXIMATE[config["hidden_act"]],
            distance_buckets=config.get("relative_attention_num_buckets", 32) * (kind == "mpnet"),
        )
    except KeyError as error:
        raise files.refusal(f"has a config.json that lacks {error}") from error


def _params(
    weights: Mapping[str, np.ndarray], shape: TransformerShape, kind: str
) -> dict[str, Any]:
    is_distilled = kind == "distilbert"
    names = {ours: theirs[is_distilled] for ours, theirs in _PARTS.items()}
    names |= _MPNET_PARTS if kind == "mpnet" else {}

    def read(part: str) -> dict[str, np.ndarray]:
        weight = weights[f"{part}.weight"]
        return {
            "scale" if weight.ndim == 1 else "kernel": weight.T,
            "bias": weights[f"{part}.bias"],
        }

    def layer(number: int) -> dict[str, Any]:
        place = f"{'transformer' if is_distilled else 'encoder'}.layer.{number}"
        parts = {ours: read(f"{place}.{theirs}") for ours, theirs in names.items()}
        projections = [parts.pop(part) for part in ("query", "key", "value")]
        return parts | {"heads": jax.tree.map(lambda *three: np.hstack(three), *projections)}

    params = {
        "positions": weights["embeddings.position_embeddings.weight"][-shape.positions :],
        "segments": np.zeros((1, shape.width))
        if kind in ("distilbert", "mpnet")
        else weights["embeddings.token_type_embeddings.weight"],
        "norm": read("embeddings.LayerNorm"),
        "layers": jax.tree.map(lambda *each: np.stack(each), *map(layer, range(shape.layers))),
    }
    if shape.distance_buckets:
        params["distances"] = weights["encoder.relative_attention_bias.weight"]
    return params
