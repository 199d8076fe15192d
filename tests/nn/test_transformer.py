import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxsocial.embeddings.encoder_features import features_of, subwords_of
from jaxsocial.embeddings.pretrained import load_pretrained
from jaxsocial.errors import InputError
from jaxsocial.nn.mixed_precision import mixed_product
from tests.tiny_encoder import write_encoder

TEXTS, TOPICS = ["Café owners LOVE it 😀 #blessed", "No."], [None, "the topic"]
# For each text, its tokens and entries 0, 1, 100 and -1 of the last layer's mean, as computed by
# Hugging Face's transformers 5.27 on PyTorch.
REFERENCE = {
    "sentence-transformers/all-MiniLM-L6-v2": [
        (9, [0.02104, 0.45549, -0.45345, -0.41063]),
        (7, [-0.20431, 0.51602, 0.13134, 0.20675]),
    ],
    "FacebookAI/roberta-base": [
        (14, [-0.02718, 0.04926, 0.09025, -0.04183]),
        (8, [-0.01347, -0.03281, 0.08672, 0.02065]),
    ],
    "distilbert/distilbert-base-uncased": [
        (9, [0.27908, 0.12012, 0.04463, 0.0266]),
        (7, [0.02298, -0.34216, -0.03344, -0.13578]),
    ],
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": [
        (10, [0.23825, -0.08783, 0.2353, -0.02584]),
        (8, [0.13906, 0.09639, 0.13583, 0.22584]),
    ],
}


def encoded(pretrained, texts, topics=None):
    subwords = subwords_of(pretrained.tokenizer, pretrained.shape, texts, topics, 100)
    return subwords.lengths, features_of(pretrained, subwords)


@pytest.mark.skipif(not os.getenv("JAXSOCIAL_TEST_HUB"), reason="JAXSOCIAL_TEST_HUB is not set")
@pytest.mark.parametrize("name", REFERENCE)
def test_outputs_are_those_of_the_reference_implementation(name):
    pretrained = load_pretrained(name)
    lengths, features = encoded(pretrained, TEXTS, TOPICS)
    assert lengths.tolist() == [length for length, _ in REFERENCE[name]]
    found = features[:, [0, 1, 100, pretrained.shape.width - 1]]
    np.testing.assert_allclose(found, [values for _, values in REFERENCE[name]], atol=2e-5)


def test_a_posts_features_depend_on_no_other_post(tmp_path):
    pretrained, texts = load_pretrained(str(write_encoder(tmp_path))), ["w1 w2", "", "w3 " * 99]
    lengths, together = encoded(pretrained, texts)
    assert lengths.tolist() == [4, 2, 16]
    for text, row in zip(texts, together, strict=True):
        np.testing.assert_array_equal(encoded(pretrained, [text])[1][0], row)


@pytest.mark.parametrize("dtype", [np.float16, jnp.bfloat16])
def test_half_precision_files_are_read(tmp_path, dtype):
    whole = load_pretrained(str(write_encoder(tmp_path / "whole")))
    half = load_pretrained(str(write_encoder(tmp_path / "half", dtype)))
    assert half.embeddings.dtype == np.float32
    np.testing.assert_allclose(half.embeddings, whole.embeddings, rtol=0.01)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "gpt2"}, "architecture 'gpt2'"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"num_hidden_layers": 3}, "lacks 'encoder.layer.2"),
        ({"hidden_size": 4}, "not those of one model"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, config, message):
    with pytest.raises(InputError, match=message):
        load_pretrained(str(write_encoder(tmp_path, **config)))


def test_a_missing_or_damaged_file_is_named(tmp_path):
    (write_encoder(tmp_path) / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"model\.safetensors cannot be read"):
        load_pretrained(str(tmp_path))
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        load_pretrained(str(tmp_path))


def test_the_mixed_product_has_the_gradients_of_a_product():
    rng = np.random.default_rng(0)
    rows, kernel, gradients = (rng.random(shape, np.float32) for shape in ((5, 7), (7, 3), (5, 3)))
    product, backward = jax.vjp(mixed_product, rows, kernel)
    expected = rows @ kernel, gradients @ kernel.T, rows.T @ gradients
    for found, exact in zip((product, *backward(gradients)), expected, strict=True):
        np.testing.assert_allclose(found, exact, rtol=0.01)
