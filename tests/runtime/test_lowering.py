"""Every jitted step lowers for the accelerators, at their sizes, though none is at hand."""

import re
from functools import partial

import jax
import numpy as np
import pytest

from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings import encoder_features, node2vec, socialized_step
from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.embeddings.embedder import trial_of
from jaxsocial.embeddings.pretrained import load_pretrained
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import Trainer, epoch_chunks
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.estimators.table import estimator_of
from jaxsocial.nn import fused_bilstm, transformer
from jaxsocial.nn.hierarchical import HierarchicalClassifier
from jaxsocial.nn.skipgram import SkipGramTables
from jaxsocial.runtime import devices
from jaxsocial.runtime.sizes import SIZES_VARIABLE, sizes
from jaxsocial.training import step
from jaxsocial.training.batches import plan_chunks
from jaxsocial.training.context import Context
from jaxsocial.training.problem import Batches, EmbeddingTable, Problem
from jaxsocial.training.sentences import sentence_collate
from tests.helpers import data_of, graph_of
from tests.jobs import EDGES, POSTS, settings_of
from tests.tiny_encoder import write_encoder

DOCUMENTS = Documents.from_texts(["a b . c", "b c d", "d . a a b"] * 2, Tokenizer())
AUTHORS, GRAPH = np.arange(6, dtype=np.int32) % 4, graph_of([(0, 1), (1, 2), (2, 3), (0, 2)])
TRIAL = step.Trial(0, 0.1, 0.5, 0.1, 0.0)


@pytest.fixture(autouse=True)
def as_on_an_accelerator(monkeypatch):
    monkeypatch.setenv(SIZES_VARIABLE, "accelerator")
    monkeypatch.setattr(fused_bilstm, "is_cpu", lambda: False)
    monkeypatch.setattr(transformer, "multiplies_bfloat16", lambda: True)


def lowered(function, *arguments, loops=True):
    exported = jax.export.export(function, platforms=["tpu", "cuda"])(*arguments)
    text = exported.mlir_module()
    assert "callback" not in text and ("stablehlo.while" in text) == loops
    # JAX numbers random draws with a ui64 iota, which it splits into 32-bit halves at once.
    values = re.sub(r"(padding|window_\w+) = dense<[^>]*> : tensor<[^>]*>", "", text)
    assert not re.findall(r"tensor<(?:\d+x)*(?:f64|i64|complex<f64>)>", values)
    assert not re.findall(r"[fiu]64\[", str(function.trace(*arguments).jaxpr))
    return text


def lowered_sweep(start, train, trial, start_from, shared):
    mesh = devices.mesh_for(2)
    trials = devices.shard(devices.stack_trials([trial] * 10), mesh)
    state = jax.eval_shape(devices.over_runs(mesh, start), trials, start_from)
    return lowered(devices.over_runs(mesh, train), state, shared)


def problem_of(name, *flags):
    if name in ("hcnn", "hlstm"):
        collate = sentence_collate(DOCUMENTS, DOCUMENTS.words, AUTHORS)
        split = Batches(plan_chunks(DOCUMENTS.lengths, collate, 6, 0), AUTHORS % 2)
        values = np.ones((8, 4), np.float32)
        tables = {"words": EmbeddingTable(values, trains=True), "users": EmbeddingTable(values)}
        return Problem(HierarchicalClassifier(2, name, attends=True), tables, split, split, None, 0)
    estimator = estimator_of(name, settings_of("--gat_vectors=pv", "--pv_epochs=1", *flags))
    data = data_of(POSTS, EDGES, estimator.reads)
    return estimator.set_up(data.corpus, data.split, Context()).problem(estimator.settings)


def lowered_classifier(problem):
    start = partial(step.initial_state, problem.model)
    train = partial(step.train_chunk, problem.model, problem.recipe)
    shared = problem.frozen, problem.train.labels, problem.train.chunks[0]
    return lowered_sweep(start, train, TRIAL, problem.start, shared)


@pytest.mark.parametrize(
    ("name", "precision"),
    [("gat", "BF16_BF16_F32"), ("random", "float32"), ("hcnn", "float32"), ("hlstm", "float32")],
)
def test_classifiers(name, precision):
    problem = problem_of(name)
    with jax.default_matmul_precision(precision):
        text = lowered_classifier(problem)
    products = [line for line in text.splitlines() if "stablehlo.dot_general" in line]
    assert {"lhs_precision_type = bf16" in line for line in products} == {name == "gat"}


def test_a_fine_tuned_transformer_with_two_hops_of_attention(tmp_path):
    flags = f"--text_encoder={write_encoder(tmp_path / 'tiny')}", "--finetune", "--hops=2"
    flags += "--gat_query=post", "--neighbour_labels", "--fallback", "--class_weights"
    assert "xbf16>" in lowered_classifier(problem_of("gat", *flags))


@pytest.mark.parametrize("method", METHODS)
def test_socialized_embeddings_and_their_walks(method):
    config = SocializedConfig(dimensions=4, subsampling=0, walk_length=4, q=2)
    stream = TokenStream(DOCUMENTS, DOCUMENTS.counts() * 10**8, 0)
    assert stream.shape[1] == sizes().cbow_blocks
    pairs = SocialPairs(METHODS[method], config, GRAPH, np.ones(4, bool), AUTHORS)
    trainer = Trainer(stream, pairs, 0, method, rejects=method == "brw")
    start = partial(socialized_step.initial_state, trainer.shape)
    train = partial(socialized_step.train_chunk, trainer.program)
    shared = trainer.fixed, next(epoch_chunks(stream, pairs, 0, 0))
    with devices.multiplying_in(bfloat16=True):
        lowered_sweep(start, train, trial_of(config, 0, 1.0), None, shared)


def test_node2vec_and_its_walks():
    table, shares = np.ones((4, 3), np.float32), np.ones(4, np.float32)
    copies, _, width = node2vec.shape_of_chunk(users=10**6)
    assert (copies, width) == (1, sizes().most_walks)
    work = np.int32(0), np.zeros((2, width), np.int32), np.ones((2, width), bool)
    draw = jax.jit(partial(node2vec.draw_chunk, Node2VecConfig(n2v_p=2, n2v_q=0.5)))
    lowered(draw, work, inputs := node2vec.WalkInputs.of(GRAPH, None, 0))
    walks, tables = jax.eval_shape(draw, work, inputs), SkipGramTables(table, table)
    with devices.multiplying_in(bfloat16=True):
        lowered(jax.jit(partial(node2vec.train_chunk, 9, 3)), (walks, shares[:2]), tables)
    lowered(
        jax.jit(node2vec.merge_copies),
        tables,
        SkipGramTables(table[None], table[None]),
        loops=False,
    )


def test_prediction_and_attention():
    problem, mesh = problem_of("gat"), devices.mesh_for(2)
    trials = devices.shard(devices.stack_trials([TRIAL] * 10), mesh)
    start = devices.over_runs(mesh, partial(step.initial_state, problem.model))
    params = start.eval_shape(trials, problem.start).params
    for function in (step.predict_chunk, step.validate_chunk, step.attend_chunk):
        call = devices.over_runs(mesh, partial(function, problem.model))
        with devices.multiplying_in(bfloat16=True):
            lowered(call, params, (problem.frozen, problem.validation.chunks[0]))


def test_a_frozen_transformer_with_its_table_on_the_device(tmp_path):
    encoder = load_pretrained(str(write_encoder(tmp_path / "tiny")))
    tokens = np.zeros((sizes().encoder_tokens // 16, 16), np.int32)
    inputs = encoder.params, encoder.embeddings, tokens, tokens.astype(np.int8), tokens[:, 0]
    with devices.multiplying_in(bfloat16=True):
        assert "xbf16>" in lowered(
            encoder_features._compiled.__wrapped__(encoder.shape, True), *inputs
        )


def test_the_memory_estimate_covers_what_xla_allocates(monkeypatch):
    monkeypatch.undo()
    problem = problem_of("gat")
    state = jax.eval_shape(partial(step.initial_state, problem.model), TRIAL, problem.start)
    shared = problem.frozen, problem.train.labels, problem.train.chunks[0]
    compiled = (
        jax.jit(partial(step.train_chunk, problem.model, problem.recipe))
        .lower(state, shared)
        .compile()
    )
    used = compiled.memory_analysis()
    assert problem.bytes_per_run() > used.argument_size_in_bytes + used.temp_size_in_bytes
