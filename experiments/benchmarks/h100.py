"""Compiles every jitted step for an H100, on SIMULATED data of real sizes. Run it by .ci/h100.

XLA tunes nothing without the chip, so a real one may choose other kernels.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import jax
import numpy as np
from jax.experimental import topologies
from jax.sharding import Mesh
from sweeps import SETTINGS, random_setup
from workloads import MINILM, SUBWORD_COUNT, random_encoder, review_embedder

from jaxsocial.data.config import DataConfig
from jaxsocial.embeddings import encoder_features, node2vec, socialized_step
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.embedder import trial_of
from jaxsocial.embeddings.socialized import Trainer, epoch_chunks
from jaxsocial.estimators.classifier.setup import Setup, attending_side
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn import fused_bilstm, transformer
from jaxsocial.nn.classifier import SUBWORDS, PostInputs
from jaxsocial.nn.hierarchical import HierarchicalClassifier
from jaxsocial.nn.skipgram import SkipGramTables
from jaxsocial.report.text import table
from jaxsocial.runtime import devices
from jaxsocial.runtime.sizes import sizes
from jaxsocial.study.data import StudyData
from jaxsocial.training import step
from jaxsocial.training.batches import Batch, plan_chunks
from jaxsocial.training.optimiser import Finetuning
from jaxsocial.training.problem import Batches, EmbeddingTable, Problem, largest
from jaxsocial.training.sentences import sentence_collate

SEEDS = 10
# NVIDIA's figures for the H100 SXM, under the names of XLA's GpuDeviceInfoProto.
_CHIP = {
    "core_count": 132,
    "fpus_per_core": 128,
    "clock_rate_ghz": 1.98,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "shared_memory_per_block": 48 * 1024,
    "shared_memory_per_block_optin": 227 * 1024,
    "shared_memory_per_core": 228 * 1024,
    "l2_cache_size": 50 * 2**20,
    "device_memory_size": 79 * 2**30,
    "memory_bandwidth": 3_350_000_000_000,
    "cuda_compute_capability": "{ major: 9 feature_extension: ACCELERATED_FEATURES }",
}
_SOFTWARE = (
    'platform_name: "CUDA" dnn_version_info { major: 9 } runtime_version { major: 12 minor: 9 }'
)
_HEADER = (
    "Step",
    "Kernels",
    "In the innermost loop",
    "Loops that wait",
    "Scatters",
    "XLA, MB",
    "Our estimate",
)
_KERNEL = re.compile(r" (?:fusion|custom-call|sort|scatter|copy)\(")


class Step(NamedTuple):
    name: str
    function: Callable  # of one run and what all runs share, if `run` is not None
    run: Any
    shared: Any
    estimate: int = 0  # of one run's bytes


def h100() -> Mesh:
    chip = " ".join(f"{name}: {value}" for name, value in _CHIP.items())
    described = f"gpu_device_info {{ {chip} }} {_SOFTWARE}"
    topology = topologies.get_topology_desc("", "cuda", target_config=described, topology="1x1x1")
    return Mesh(np.array(topology.devices), devices.mesh_for(1).axis_names)


def of_problem(name: str, problem: Problem, everything: bool = False) -> Iterator[Step]:
    trial, start = (
        step.Trial(0, *np.zeros(4, np.float32)),
        partial(step.initial_state, problem.model),
    )
    state = jax.eval_shape(start, trial, problem.start)
    shared = problem.frozen, problem.train.labels, largest(problem.train.chunks)
    train = partial(step.train_chunk, problem.model, problem.recipe)
    yield Step(name, train, state, shared, problem.bytes_per_run())
    if everything:
        yield Step(f"{name}: start", start, trial, problem.start)
        yield Step(
            f"{name}: keep the best", step.keep_better, (np.True_, *[state.params] * 2), None
        )
        applied = problem.frozen, largest(problem.validation.chunks)
        for function in (step.predict_chunk, step.attend_chunk):
            own = partial(function, problem.model)
            yield Step(f"{name}: {function.__name__}", own, state.params, applied)


def classifiers(data: StudyData) -> Iterator[Step]:
    corpus, split = data.corpus, data.split
    setup = random_setup(corpus, split, trains_words=True)
    problem = setup.problem(SETTINGS)
    yield from of_problem("GAT", problem, everything=True)
    wider = SETTINGS.replacing({"hops": 2, "gat_query": "post", "neighbour_labels": True})
    authors = attending_side(wider, problem.tables["users"], corpus, split, seed=0)
    sampled = Setup(corpus, split, setup.text, authors).problem(wider)
    yield from of_problem("GAT of two hops", sampled)
    for posts, tokens in ((32, 64), (16, 256)):
        blank = np.zeros((1, posts, tokens), np.int32)
        inputs = PostInputs(blank, blank[..., 0], segments=blank)
        rows = {SUBWORDS: np.zeros((1, posts * tokens // 2), np.int32)}
        tuned = Batches([Batch(blank[..., 0], blank[..., 0], rows, inputs)], problem.train.labels)
        tables = {SUBWORDS: EmbeddingTable(np.zeros((SUBWORD_COUNT, MINILM.width), np.float32))}
        model, recipe = (
            problem.model.clone(transformer=MINILM),
            step.Recipe(finetuning=Finetuning(1e-4, 1000)),
        )
        own = problem._replace(model=model, tables=tables, train=tuned, recipe=recipe)
        yield from of_problem(f"Fine-tuning, {posts} × {tokens} tokens", own)
    documents = corpus.documents.select(split.train.rows)
    collate = sentence_collate(documents, documents.words, corpus.authors[split.train.rows])
    batches = Batches(plan_chunks(documents.lengths, collate, 32, 0), split.train.labels)
    for name in ("hcnn", "hlstm"):
        hierarchical = HierarchicalClassifier(2, name, attends=True)
        own = problem._replace(model=hierarchical, train=batches, recipe=step.Recipe())
        yield from of_problem(name.upper(), own)


def embeddings() -> Iterator[Step]:
    embedder = review_embedder(0.01, epochs=5)
    for method in ("w2v", "swe", "brw"):
        pairs, trial = embedder.pairs(method, embedder.config), trial_of(embedder.config, 0, 0.01)
        trainer = Trainer(embedder.stream, pairs, 0, method, rejects=False)
        state = jax.eval_shape(partial(socialized_step.initial_state, trainer.shape), trial, None)
        shared = trainer.fixed, next(epoch_chunks(embedder.stream, pairs, 0, 0))
        train = partial(socialized_step.train_chunk, trainer.program)
        yield Step(method, train, state, shared, trainer.bytes_per_run(trial))


def walks(users: int = 50_000) -> Iterator[Step]:
    pairs = np.random.default_rng(0).integers(users, size=(20 * users, 2))
    graph = UserGraph.from_pairs([f"{user:06}" for user in range(users)], pairs)
    shape = node2vec.shape_of_chunk(users)[1:]
    work = np.int32(0), np.zeros(shape, np.int32), np.ones(shape, bool)
    draw = partial(node2vec.draw_chunk, Node2VecConfig())
    inputs = node2vec.WalkInputs.of(graph, None, 0)
    yield Step("node2vec: walks", draw, None, (work, inputs))
    tables = SkipGramTables(*np.zeros((2, users, 200), np.float32))
    drawn = jax.eval_shape(draw, work, inputs), np.ones(shape[0], np.float32)
    yield Step("node2vec", partial(node2vec.train_chunk, 80, 10), None, (drawn, tables))


def encoder() -> Iterator[Step]:
    pretrained, tokens = random_encoder(), np.zeros((sizes().encoder_tokens // 64, 64), np.int32)
    inputs = pretrained.params, pretrained.embeddings, tokens, tokens.astype(np.int8), tokens[:, 0]
    yield Step("Frozen MiniLM", partial(encoder_features.encode, MINILM, True), None, inputs)


def row_of(own: Step, mesh: Mesh) -> list[str]:
    shared = devices.outline(own.shared, mesh)
    if own.run is None:
        compiled = jax.jit(own.function).lower(*shared).compile()
    else:
        runs = jax.tree.map(
            lambda one: jax.ShapeDtypeStruct((1, *np.shape(one)), jax.typeof(one).dtype), own.run
        )
        call = devices.over_runs(mesh, own.function, donate=bool(own.estimate))
        compiled = call.lower(devices.outline(runs, mesh, SEEDS), shared).compile()
    text, used = compiled.as_text() or "", compiled.memory_analysis()
    assert used
    total = used.argument_size_in_bytes + used.output_size_in_bytes + used.temp_size_in_bytes
    total -= used.alias_size_in_bytes
    bodies = dict(re.findall(r"(?ms)^(?:ENTRY )?%(\S+) [^\n]*\{$(.*?)^\}", text))
    loops = [line for line in text.splitlines() if " while(" in line]
    inner = [bodies[re.findall(r"body=%([\w.-]+)", line)[0]] for line in loops]
    unfused = [body for name, body in bodies.items() if f"calls=%{name}," not in text]
    figures = [
        sum(len(_KERNEL.findall(body)) for body in unfused),
        max((len(_KERNEL.findall(body)) for body in inner if " while(" not in body), default=0),
        sum("known_trip_count" not in line for line in loops) + text.count(" conditional("),
        text.count(" scatter("),
        round(total / 1e6),
    ]
    estimate = f"{SEEDS * own.estimate / total:.1f} times that" if own.estimate else ""
    return [own.name, *(f"{figure:,}" for figure in figures), estimate]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the steps' names")
    pattern, mesh, rows = parser.parse_args().only, h100(), []
    with (
        mock.patch.object(fused_bilstm, "is_cpu", lambda: False),
        mock.patch.object(transformer, "multiplies_bfloat16", lambda: True),
        mock.patch.object(devices, "compiler_options", lambda *_: None),
        devices.multiplying_in(bfloat16=True),
    ):
        for steps in (classifiers(StudyData.load(DataConfig())), embeddings(), walks(), encoder()):
            for own in (one for one in steps if re.search(pattern, one.name)):
                rows.append(row_of(own, mesh))
                print(*rows[-1], file=sys.stderr)
    print(table(f"Compiled for an H100, with {SEEDS} seeds, on SIMULATED DATA", rows, _HEADER))


if __name__ == "__main__":
    main()
