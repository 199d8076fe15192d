"""A random BERT of a few hundred weights, in Hugging Face's format."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "hint0", "hint1", "cats", "dogs"]
WORDS += [f"w{number}" for number in range(30)]
CONFIG = {
    "model_type": "bert",
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "max_position_embeddings": 16,
}


def write_encoder(folder, dtype=np.float32, **config):
    rng, parts = np.random.default_rng(0), {"embeddings.LayerNorm": (8,)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{part}"] = (8, 8)
        parts |= {f"{layer}.intermediate.dense": (12, 8), f"{layer}.output.dense": (8, 12)}
        parts |= {f"{layer}.{part}.LayerNorm": (8,) for part in ("attention.output", "output")}
    weights = {
        f"embeddings.{table}_embeddings.weight": rng.normal(0, spread, (rows, 8))
        for table, rows, spread in (("word", 38, 1), ("position", 16, 0.1), ("token_type", 2, 0.1))
    }
    for part, shape in parts.items():
        weights[f"{part}.weight"] = rng.normal(len(shape) == 1, 0.1, shape)
        weights[f"{part}.bias"] = rng.normal(0, 0.1, shape[0])
    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {f"bert.{k}": v.astype(dtype) for k, v in weights.items()}, folder / "model.safetensors"
    )
    BertWordPieceTokenizer({w: i for i, w in enumerate(WORDS)}).save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    return folder
