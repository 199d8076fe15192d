import jax
import numpy as np
import pytest
from scipy.special import softmax

from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.nn.hierarchical import HierarchicalClassifier
from jaxsocial.training.batches import RESERVED_ROWS
from jaxsocial.training.sentences import sentence_collate, split_sentences

TEXTS = ["a b c . d ! ! e a", "", "b " * 40, "c d ."]
DOCUMENTS = Documents.from_texts(TEXTS, Tokenizer())
RNG = np.random.default_rng(0)
TABLES = {"words": RNG.normal(size=(12, 6)), "users": RNG.normal(size=(6, 6))}
AUTHORS = np.array([2, 0, 3, 1])


def batch(posts, authors=AUTHORS):
    rows, inputs, _ = sentence_collate(DOCUMENTS, DOCUMENTS.words, authors)(np.array(posts))
    return {name: TABLES[name][used] for name, used in rows.items()}, inputs


def dense(layer, x):
    return x @ layer["kernel"] + layer.get("bias", 0)


def convolve_and_pool(level, x, user):
    ahead = np.vstack([x[1:], np.zeros_like(x[:1])])
    h = np.tanh(dense(level["layer"]["own"], x) + dense(level["layer"]["ahead"], ahead))
    if user is None:
        return h.mean(axis=0)
    scores = dense(level["v"], np.tanh(dense(level["V"], h) + dense(level["W"], user)))
    return softmax(scores[:, 0]) @ h


def test_sentences_end_at_their_marks_and_long_ones_are_cut():
    sentences, offsets = split_sentences(DOCUMENTS)
    assert sentences.lengths.tolist() == [4, 3, 2, 32, 8, 3]
    assert offsets.tolist() == [0, 3, 3, 5, 6]


@pytest.mark.parametrize("attention", ["none", "shared", "author"])
def test_hcnn_equals_a_numpy_one(attention):
    model = HierarchicalClassifier(3, "hcnn", attention != "none")
    inputs = batch(range(4), AUTHORS if attention == "author" else None)
    output, variables = jax.jit(model.init_with_output)(jax.random.key(0), *inputs)
    params = jax.tree.map(np.asarray, variables["params"])
    user = {"shared": params.get("u", [0])[0], "author": TABLES["users"][2 + RESERVED_ROWS]}
    words = TABLES["words"][DOCUMENTS[0] + RESERVED_ROWS]
    sentences = [
        convolve_and_pool(params["words"], part, user.get(attention))
        for part in np.split(words, [4, 7])
    ]
    pooled = convolve_and_pool(params["post"], np.array(sentences), user.get(attention))
    np.testing.assert_allclose(output.logits[0], dense(params["output"], pooled), atol=1e-5)


def test_hlstm_reads_a_post_the_same_in_any_batch():
    model = HierarchicalClassifier(3, "hlstm", attends=True)
    together, variables = jax.jit(model.init_with_output)(jax.random.key(0), *batch(range(4)))
    alone = jax.jit(model.apply)(variables, *batch([3]))
    assert np.isfinite(together.logits).all()
    np.testing.assert_allclose(alone.logits[0], together.logits[3], atol=1e-5)
