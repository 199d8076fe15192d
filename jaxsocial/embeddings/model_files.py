"""The files of a model in Hugging Face's format, on the hub or in a folder."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer
from tokenizers.processors import RobertaProcessing

from jaxsocial.embeddings.hub import hub_file
from jaxsocial.errors import InputError

_POOLINGS = {"mean": False, "mean_tokens": False, "cls": True, "cls_token": True}
# The models of this family are trained with a prefix, which their files do not name.
_E5 = re.compile(r"(^|[-_/])e5-(small|base|large)")


@dataclass(frozen=True)
class ModelFiles:
    name: str

    def refusal(self, why: str) -> InputError:
        return InputError(
            f"--text_encoder={self.name} {why}. A model that jaxsocial cannot load can still give "
            "its predictions as --baseline."
        )

    def read(self, file: str, parse: Callable[[Path], Any]) -> Any:
        """Parses a file, or returns None if there is none. A damaged download is fetched again."""
        if (folder := Path(self.name).expanduser()).is_dir():
            return _parsed(folder / file, parse) if (folder / file).is_file() else None
        if not (path := hub_file(self.name, file)):
            return None
        with suppress(InputError):
            return _parsed(path, parse)
        return _parsed(hub_file(self.name, file, again=True) or path, parse)

    def settings(self, file: str) -> dict[str, Any]:
        return self.read(file, lambda path: dict(json.loads(path.read_bytes()))) or {}

    def fetch(self) -> None:
        """Downloads whatever is still missing, and reads no weights."""
        self.settings("config.json")  # its failure says best why the hub gives nothing
        _ = self.weights(lambda _: {}), self.pools_first(), self.prefix(), self.longest_input()

    def weights(self, parse: Callable[[Path], dict] = load_file) -> dict[str, np.ndarray]:
        if (whole := self.read("model.safetensors", parse)) is not None:
            return whole
        shard_of = self.settings("model.safetensors.index.json").get("weight_map")
        if not shard_of:
            raise self.refusal("has no model.safetensors, which save_pretrained writes")
        weights: dict[str, np.ndarray] = {}
        for shard in sorted({*map(str, shard_of.values())}):
            if Path(shard).name != shard or (part := self.read(shard, parse)) is None:
                raise self.refusal(f"lacks its shard {shard}")
            weights |= part
        return weights

    def tokenizer(self, is_mpnet: bool) -> str:
        """Returns the tokenizer, as the content of a tokenizer.json."""
        return (
            self.read("tokenizer.json", lambda path: Tokenizer.from_file(str(path)).to_str())
            or self._word_pieces(is_mpnet)
            or self._byte_pairs()
        )

    def pools_first(self) -> bool:
        """Whether the model pools by its first token (CLS), and not by the mean of all."""

        def module_paths(path: Path) -> dict[str, str]:
            entries = json.loads(path.read_bytes())
            return {entry["type"].rpartition(".")[2]: entry["path"] for entry in entries}

        modules = self.read("modules.json", module_paths) or {"Pooling": "1_Pooling"}
        if others := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
            raise self.refusal(f"has a {min(others)} module, which is not supported")
        config = self.settings(f"{Path(modules.get('Pooling', '1_Pooling')).name}/config.json")
        enabled = [key[13:] for key, on in config.items() if key[:13] == "pooling_mode_" and on]
        mode = str(config.get("pooling_mode") or " and ".join(enabled) or "mean")
        if mode not in _POOLINGS:
            raise self.refusal(f"pools by {mode}, and only mean and cls are supported")
        return _POOLINGS[mode]

    def longest_input(self) -> int:
        """Returns the tokens that a sentence encoder was trained to read, if it says."""
        return int(self.settings("sentence_bert_config.json").get("max_seq_length") or sys.maxsize)

    def prefix(self) -> str:
        """Returns the prompt that the model expects before a text."""
        config = self.settings("config_sentence_transformers.json")
        prompts = {name: text for name, text in (config.get("prompts") or {}).items() if text}
        for name in (config.get("default_prompt_name"), "classification", "query"):
            if name in prompts:
                return str(prompts[name])
        origin = self.settings("config.json").get("_name_or_path")
        return "query: " if _E5.search(f"{Path(self.name).name}/{origin}".lower()) else ""

    def _word_pieces(self, is_mpnet: bool) -> str | None:
        config = self.settings("tokenizer_config.json")
        if "Japanese" in (kind := str(config.get("tokenizer_class"))) or "Phobert" in kind:
            raise self.refusal(f"has the tokenizer {kind}, which is not supported")
        options: dict[str, Any] = {
            "lowercase": config.get("do_lower_case", True),
            "strip_accents": config.get("strip_accents"),
            "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        }
        options |= {"cls_token": "<s>", "sep_token": "</s>"} if is_mpnet else {}
        return self.read(
            "vocab.txt", lambda path: BertWordPieceTokenizer(str(path), **options).to_str()
        )

    def _byte_pairs(self) -> str:
        if not (merges := self.read("merges.txt", str)) or not self.read("vocab.json", str):
            raise self.refusal("has no tokenizer.json, vocab.txt, or vocab.json with merges.txt")
        spaced = self.settings("tokenizer_config.json").get("add_prefix_space", False)

        def build(vocabulary: Path) -> str:
            tokenizer = ByteLevelBPETokenizer(str(vocabulary), merges, add_prefix_space=spaced)
            end, start = ((token, tokenizer.token_to_id(token)) for token in ("</s>", "<s>"))
            tokenizer.post_processor = RobertaProcessing(end, start, add_prefix_space=spaced)
            return tokenizer.to_str()

        return self.read("vocab.json", build)


def _parsed(path: Path, parse: Callable[[Path], Any]) -> Any:
    try:
        return parse(path)
    except Exception as error:  # tokenizers raises a bare Exception
        raise InputError(f"{path} cannot be read: {error}.") from error
