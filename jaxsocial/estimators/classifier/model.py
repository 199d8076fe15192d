"""A trained classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.estimators.classifier.attention import attention_on_neighbours
from jaxsocial.estimators.classifier.inputs import ClassifierInputs
from jaxsocial.estimators.classifier.text import Words
from jaxsocial.estimators.model import Attention, Contents, Explains, Model
from jaxsocial.graph.sampling import ABSENT
from jaxsocial.nn.classifier import SocialClassifier
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.batches import RESERVED_ROWS
from jaxsocial.training.inference import TrainedRuns
from jaxsocial.training.optimiser import Params
from jaxsocial.training.problem import take_runs
from jaxsocial.training.step import attend_chunk
from jaxsocial.users.newcomers import NewEdges

# SocialClassifier's options that are stored, each under its name.
_ARCHITECTURE = (
    *("classes", "lstm_units", "hidden_units", "gat_units", "gat_heads"),
    *("topics", "dynamic", "post_query", "fallback", "edge_types", "hides_authors"),
)


@dataclass(frozen=True)
class ClassifierModel(Model):
    kind = "classifier"

    network: SocialClassifier
    inputs: ClassifierInputs
    params: Params  # each array has a leading axis of seeds

    @property
    def reads(self) -> Reads:
        return self.inputs.reads | Reads.where(types=self.network.edge_types)

    def probabilities(self, posts: Posts) -> np.ndarray:
        inputs = self.inputs
        if posts.removals is not None and inputs.authors and inputs.authors.attends:
            authors, frozen = inputs.authors.with_stand_ins(posts, inputs.frozen)
            inputs = replace(inputs, authors=authors, frozen=frozen)
            posts = posts._replace(authors=authors.graph.users[-len(posts.authors) :])
        return self._runs.probabilities(inputs.frozen, inputs.large_chunks(posts))

    def covers(self, posts: Posts) -> np.ndarray:
        authors = self.inputs.authors
        return authors.covers(posts, self.inputs.frozen) if authors else super().covers(posts)

    def of_seed(self, seed: int) -> Self:
        run = self.seeds.index(seed)
        return replace(self, seeds=[seed], params=take_runs(self.params, slice(run, run + 1)))

    def with_words(self, documents: Documents, lexicon: Lexicon) -> Self:
        text = self.inputs.text
        if not (isinstance(text, Words) and text.scaling):
            return self
        entries = dict(zip(documents.words, text.entries(documents.words), strict=True))
        unknown = {word for word, entry in entries.items() if entry not in text.positions}
        if not (found := lexicon.vectors_of(unknown)):
            return self
        known = [entry for word, entry in entries.items() if word not in unknown]
        rows = [*range(RESERVED_ROWS), *(text.positions[word] + RESERVED_ROWS for word in known)]
        narrow = replace(text, vocabulary=known, borrowed=0)
        return self._with_table(narrow, lambda table: table[..., rows, :])._borrowing(
            text.entries([*found]), text.scaling.apply(np.stack([*found.values()]))
        )

    def with_words_of_file(self, table: np.ndarray) -> Self:
        """Resets the borrowed words' rows to those of `table`, which a restored model will use."""
        text = self.inputs.text
        if not (isinstance(text, Words) and text.borrowed) or "words" in self.inputs.frozen:
            return self
        borrowed = slice(-text.borrowed, None)
        return self._without_borrowed()._borrowing(text.vocabulary[borrowed], table[borrowed])

    def share_cut(self, posts: Posts) -> float:
        return self.inputs.text.share_cut(posts)

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        if not self.inputs.authors or Reads.GRAPH not in self.reads:
            return self, 0
        authors, frozen = self.inputs.authors.with_edges(edges, self.inputs.frozen)
        before = self.inputs.frozen["users"].any(axis=1).sum()
        after = frozen["users"].any(axis=1).sum()
        inputs = replace(self.inputs, authors=authors, frozen=frozen)
        return replace(self, inputs=inputs), int(after - before)

    @property
    def explains(self) -> Explains:
        attends = self.inputs.authors and self.inputs.authors.attends
        return Explains.ATTENTION if attends else Explains.NOTHING

    def attention(self, posts: Posts, most: int) -> list[Attention]:
        authors, frozen = self.inputs.authors, self.inputs.frozen
        if not (authors and authors.attends):
            return super().attention(posts, most)
        graph, nodes = authors.graph, authors.graph.nodes_of(posts.authors)
        if not authors.sampling:
            vectors = self.params["layers"]["gat"]["attention"]
            return attention_on_neighbours(graph, frozen["users"], vectors, nodes, most)
        chunks = self.inputs.chunks(posts)
        alpha = self._runs.apply(attend_chunk, frozen, chunks)
        contacts = authors.sampler(frozen).around(nodes, authors.sampling.fanout[0])
        sizes = np.sum(contacts.kinds != ABSENT, axis=1)
        rows = zip(contacts.users, alpha.mean(axis=0, dtype=float), sizes, strict=True)
        return [Attention.ranked(graph, users[:n], weights[:n], most) for users, weights, n in rows]

    @property
    def user_vectors(self) -> np.ndarray | None:
        table = self.inputs.frozen.get("users")
        return table[RESERVED_ROWS:] if table is not None and table.any() else None

    @property
    def contents(self) -> Contents:
        contents, authors = self.inputs.text.contents, self.inputs.authors
        if not authors:
            return contents
        return contents._replace(
            users=authors.graph.users,
            graph=authors.graph if authors.attends else None,
            has_history=bool(authors.sampling and authors.sampling.labels),
        )

    def state(self) -> Checkpoint:
        architecture = {key: getattr(self.network, key) for key in _ARCHITECTURE}
        own = self._without_borrowed()
        return own.inputs.state() | Checkpoint(
            {"architecture": architecture}, {"params": own.params}
        )

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        options = state.description["architecture"]
        inputs = ClassifierInputs.restore(state, options["classes"])
        network = SocialClassifier(**options, transformer=inputs.text.transformer)
        return cls(state.description["seeds"], network, inputs, state.arrays["params"])

    @cached_property
    def _runs(self) -> TrainedRuns:
        if shape := self.network.transformer:
            return TrainedRuns(self.network, self.params, shape.positions)
        return TrainedRuns(self.network, self.params)

    def _without_borrowed(self) -> Self:
        text = self.inputs.text
        if not (isinstance(text, Words) and (borrowed := text.borrowed)):
            return self
        text = replace(text, vocabulary=text.vocabulary[:-borrowed], borrowed=0)
        return self._with_table(text, lambda table: table[..., :-borrowed, :])

    def _borrowing(self, words: Sequence[str], rows: np.ndarray) -> Self:
        def longer(table: np.ndarray) -> np.ndarray:
            new = np.broadcast_to(rows.astype(table.dtype), (*table.shape[:-2], *rows.shape))
            return np.concatenate([table, new], axis=-2)

        text = cast(Words, self.inputs.text)
        text = replace(
            text, vocabulary=[*text.vocabulary, *words], borrowed=text.borrowed + len(words)
        )
        return self._with_table(text, longer)

    def _with_table(self, text: Words, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        """Applies `change` to the word table, which has a leading axis of seeds if it trained."""
        frozen, params = self.inputs.frozen, self.params
        if "words" in frozen:
            frozen = {**frozen, "words": change(frozen["words"])}
        else:
            tables = params["tables"]
            params = params | {"tables": {**tables, "words": change(tables["words"])}}
        return replace(self, inputs=replace(self.inputs, text=text, frozen=frozen), params=params)
