"""Tokenises texts for a pretrained transformer, and computes their features."""

import functools
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from tokenizers import Tokenizer

from jaxsocial.data.documents import share_cut
from jaxsocial.embeddings.pretrained import Pretrained
from jaxsocial.nn.transformer import Transformer, TransformerShape
from jaxsocial.runtime.cpu import compiler_options, multiplies_bfloat16
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.runtime.sizes import sizes
from jaxsocial.runtime.threads import in_same_precision

_TEXTS_AT_ONCE = 2000
_LEAST_TOKENS = 8
_LINK, _HANDLE = re.compile(r"https?://\S+"), re.compile(r"(?<!\w)@\w+")
# A text is cut to this many characters per token, or the tokenizer would process all of it.
_CHARACTERS_PER_TOKEN = 40


class Subwords(NamedTuple):
    tokens: np.ndarray  # [posts, most tokens]
    segments: np.ndarray
    lengths: np.ndarray


def subwords_of(
    tokenizer: str,
    shape: TransformerShape,
    texts: Sequence[str],
    topics: Sequence[str | None] | None,
    max_tokens: int,
    prefix: str = "",
) -> Subwords:
    """Tokenises texts. A topic is the first sentence of a pair, and `prefix` precedes both."""
    most = min(max(max_tokens, _LEAST_TOKENS), shape.positions)
    encoder, size = parsed_tokenizer(tokenizer, most), (len(texts), most)
    subwords = Subwords(
        np.zeros(size, np.int32), np.zeros(size, np.int8), np.zeros(size[0], np.int32)
    )
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        posts = range(first, min(first + _TEXTS_AT_ONCE, len(texts)))
        part: list[Any] = [_masked(texts[post][: most * _CHARACTERS_PER_TOKEN]) for post in posts]
        named = zip(topics[first : posts.stop] if topics else [None] * len(part), part, strict=True)
        part = [(prefix + topic, text) if topic else prefix + text for topic, text in named]
        for post, encoding in zip(posts, encoder.encode_batch_fast(part), strict=True):
            subwords.lengths[post] = length = len(encoding)
            subwords.tokens[post, :length] = encoding.ids
            subwords.segments[post, :length] = np.minimum(encoding.type_ids, shape.segments - 1)
    return subwords


@functools.lru_cache(maxsize=2)
def parsed_tokenizer(tokenizer: str, most_tokens: int) -> Tokenizer:
    """Parses a tokenizer, and caches it because a multilingual one takes over a second."""
    encoder = Tokenizer.from_str(tokenizer)
    encoder.no_padding()
    encoder.enable_truncation(most_tokens)
    return encoder


def _masked(text: str) -> str:
    """Replaces links and handles, which would split into many meaningless tokens."""
    return _HANDLE.sub("@user", _LINK.sub("http", text))


def features_of(pretrained: Pretrained, subwords: Subwords, is_mixed: bool = False) -> np.ndarray:
    """Encodes posts. A batch's shape follows from length alone, so no post affects another."""
    call, params = _compiled(pretrained.shape, is_mixed), pretrained.params
    if is_mixed and multiplies_bfloat16():  # or each call would round them again
        params = jax.tree.map_with_path(_rounded_if_kernel, params)
    is_resident = pretrained.embeddings.nbytes <= sizes().resident_bytes
    params, table = jax.device_put((params, pretrained.embeddings if is_resident else None))
    step = 2 ** np.ceil(np.log2(subwords.lengths.clip(min=32))).astype(int) // 4
    widths = np.minimum(-(-subwords.lengths.clip(min=1) // step) * step, subwords.tokens.shape[1])
    features, batches = np.zeros((len(widths), 2 * pretrained.shape.width), np.float32), []
    for width in np.unique(widths).tolist():
        group, size = np.flatnonzero(widths == width), max(sizes().encoder_tokens // width, 1)
        batches += [(part, width, size) for part in np.split(group, range(size, len(group), size))]

    def encode_batch(batch: tuple[np.ndarray, int, int]) -> int:
        posts, width, size = batch
        rows = np.resize(posts, size)
        tokens = subwords.tokens[rows, :width]
        tokens = tokens if is_resident else pretrained.embeddings[tokens]
        inputs = jax.device_put((tokens, subwords.segments[rows, :width], subwords.lengths[rows]))
        features[posts] = jax.device_get(call(params, table, *inputs))[: len(posts)]
        return len(posts)

    with (
        progress_bar("text encoder", len(widths), "post") as bar,
        ThreadPoolExecutor(sizes().encoder_calls) as threads,  # overlaps host and device work
    ):
        for done in threads.map(in_same_precision(encode_batch), batches):
            bar.update(done)
    return features


def _rounded_if_kernel(path: Any, array: np.ndarray) -> np.ndarray:
    return array.astype(jnp.bfloat16) if path[-1].key == "kernel" else array


def encode(
    shape: TransformerShape,
    is_mixed: bool,
    params: Any,
    table: Any,
    tokens: jax.Array,
    *inputs: Any,
) -> jax.Array:
    """Without a `table`, `tokens` holds their vectors in place of their ids."""
    vectors = tokens if table is None else table[tokens]
    encoded: Any = Transformer(shape, is_mixed).apply({"params": params}, vectors, *inputs)
    return encoded.features


@functools.lru_cache(maxsize=4)
def _compiled(shape: TransformerShape, is_mixed: bool) -> Any:
    function = functools.partial(encode, shape, is_mixed)
    return jax.jit(function, compiler_options=compiler_options(one_core=False))


def share_of_subwords_cut(tokenizer: str, texts: Sequence[str], most: int) -> float:
    """Estimates the share of subwords that truncation drops, from evenly spaced texts."""
    encoder = parsed_tokenizer(tokenizer, sys.maxsize)
    sample = [_masked(text) for text in texts[:: len(texts) // _TEXTS_AT_ONCE + 1]]
    return share_cut(np.array([len(tokens) for tokens in encoder.encode_batch_fast(sample)]), most)
