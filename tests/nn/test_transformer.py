import json
import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from jaxsocial.data.corpus import Posts
from jaxsocial.embeddings.encoder_features import features_of, subwords_of
from jaxsocial.embeddings.pretrained import load_pretrained
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.text_encoders import FrozenEncoder, load_encoder
from jaxsocial.nn.mixed_precision import mixed_product
from jaxsocial.runtime.sizes import SIZES
from tests.helpers import data_of
from tests.jobs import POSTS
from tests.tiny_encoder import WORDS, write_encoder

TEXTS = ["Café owners LOVE it 😀 #blessed", "No.", "far apart, " * 30]
TOPICS = [None, "the topic", None]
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
    "sentence-transformers/all-mpnet-base-v2": [
        (9, [-0.16215, 0.14935, -0.07387, -0.01212]),
        (8, [0.1012, 0.12565, 0.01628, 0.06612]),
        (92, [-0.02474, -0.09664, 0.02003, 0.00311]),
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
def test_outputs_are_those_of_the_reference_implementation(name, monkeypatch):
    monkeypatch.setitem(SIZES, "cpu", SIZES["cpu"]._replace(encoder_tokens=32))  # pads less
    pretrained, count = load_pretrained(name), len(REFERENCE[name])
    lengths, features = encoded(pretrained, TEXTS[:count], TOPICS[:count])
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
    with pytest.raises(InputError, match=r"has no tokenizer\.json.*--baseline"):
        load_pretrained(str(tmp_path))


def test_shards_and_a_vocabulary_file_give_the_same_model(tmp_path):
    whole = encoded(load_pretrained(str(write_encoder(tmp_path))), ["W1 cats, w2"])
    weights = load_file(tmp_path / "model.safetensors")
    places = {name: f"part-{number % 2}.safetensors" for number, name in enumerate(weights)}
    for shard in {*places.values()}:
        save_file(
            {name: weights[name] for name in weights if places[name] == shard}, tmp_path / shard
        )
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    (tmp_path / "vocab.txt").write_text("\n".join(WORDS))
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).unlink()
    np.testing.assert_equal(encoded(load_pretrained(str(tmp_path)), ["W1 cats, w2"]), whole)


def test_a_model_gets_its_own_pooling_and_prefix_and_text_without_entities(tmp_path):
    def features(text):
        settings = ModelsConfig().replacing({"text_encoder": str(tmp_path)})
        frozen = FrozenEncoder(*load_encoder(settings, data.corpus, data.split))
        return frozen.features(Posts(None, [None], [text]))[0]

    write_encoder(tmp_path)
    data, pooling = data_of(POSTS), tmp_path / "1_Pooling" / "config.json"
    plain = features("cats w1")
    np.testing.assert_array_equal(features("&#99;ats w1"), plain)
    (tmp_path / "config_sentence_transformers.json").write_text('{"prompts": {"query": "cats "}}')
    np.testing.assert_array_equal(features("w1"), plain)
    pooling.parent.mkdir()
    pooling.write_text('{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}')
    last, of_all_layers = np.split(features("w1") == plain, 2)
    assert of_all_layers.all() and not last.any()
    pooling.write_text('{"pooling_mode_max_tokens": true}')
    with pytest.raises(InputError, match=r"pools by max_tokens.*--baseline"):
        features("w1")


def test_the_mixed_product_has_the_gradients_of_a_product():
    rng = np.random.default_rng(0)
    rows, kernel, gradients = (rng.random(shape, np.float32) for shape in ((5, 7), (7, 3), (5, 3)))
    product, backward = jax.vjp(mixed_product, rows, kernel)
    expected = rows @ kernel, gradients @ kernel.T, rows.T @ gradients
    for found, exact in zip((product, *backward(gradients)), expected, strict=True):
        np.testing.assert_allclose(found, exact, rtol=0.01)
